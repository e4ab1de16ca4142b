// The `diagnostics` tool.

import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { afterMove } from "../files/paths.ts";
import { COMMAND } from "../history/steps.ts";
import { Page } from "../text/page.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import { finishChecks, noteOnSilence, notesOnUnchecked } from "./check-change.ts";
import { filesUnder, requireDocument } from "./document.ts";
import type { Diagnostic, Finding } from "./findings.ts";
import { hasKnownLanguage } from "./languages.ts";
import { withoutProtectedValues } from "./quoted-values.ts";
import { ANSWER_WAIT_MS, type LanguageServer } from "./server.ts";
import { noServerFor, requireServer, serverFor } from "./servers.ts";

interface DiagnosticsResult {
  diagnostics: Diagnostic[];
  /** How many files were checked. */
  checked: number;
  truncated: boolean;
  notes: string[];
}

/** The rest of the budget is for the notes. */
const LIST_SHARE = 0.85;

/** Where the files that this session has changed are now, and where the deleted ones were. */
async function changedPaths({ workspace, session }: Call): Promise<string[]> {
  let paths: string[] = [];
  const parts = await workspace.history.use(({ steps }) =>
    [...steps.from(1, "ASC", [`session = ? AND tool != '${COMMAND}'`, session.name])].flatMap((step) =>
      steps.partsOf(step),
    ),
  );
  for (const { oldPath, path } of parts) {
    if (oldPath !== path) paths = paths.map((each) => afterMove(each, oldPath, path));
    paths.push(...(oldPath !== path && lstatIfPresent(path)?.isDirectory() ? filesUnder(path) : [path]));
  }
  return [...new Set(paths)];
}

/** The findings of each file that the server could check. A note names the others. */
function diagnose(server: LanguageServer, paths: string[], notes: string[], call: Call): Promise<Finding[][]> {
  return server.use(call, ANSWER_WAIT_MS, async (turn) => {
    const present = paths.filter((path) => server.handles(path) && lstatIfPresent(path)?.isFile());
    const found = new Map<string, Finding[]>();
    for (const batch of turn.inBatches(present))
      for (const [path, findings] of await turn.diagnose(batch)) found.set(path, findings);
    const unchecked = present.filter((path) => !found.has(path));
    notes.push(...notesOnUnchecked(unchecked, server, call));
    if (turn.endsBySilence && [...found.values()].flat().length === 0) notes.push(noteOnSilence(server));
    const inOrder = [...found.values()].flatMap((findings) =>
      findings.sort((a, b) => a.line - b.line || a.column - b.column),
    );
    const byPath = Map.groupBy(await withoutProtectedValues(inOrder, server, call), ({ path }) => path);
    return [...found.keys()].map((path) => byPath.get(path) ?? []);
  });
}

function resultOf(byFile: Finding[][], notes: string[], { budget }: Call): DiagnosticsResult {
  // Hints are an editor's faded text, such as unused names.
  const all = byFile
    .flat()
    .filter(({ severity }) => severity !== "hint")
    .sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"))
    .map(({ path, line, column, severity, message }) => ({ path, line, column, severity, message }));
  const cost = (each: Diagnostic): number => Buffer.byteLength(JSON.stringify(each));
  const diagnostics = new Page({ budget: budget * LIST_SHARE, cost }).fill(all).items;
  const left = all.length - diagnostics.length;
  if (left > 0) notes.push(`${counted(left, "more is", "more are")} over the budget. Mend these, or name one file.`);
  return { diagnostics, checked: byFile.length, truncated: left > 0, notes };
}

export async function findDiagnostics(input: string | undefined, call: Call): Promise<DiagnosticsResult> {
  const { workspace } = call;
  const notes: string[] = [];
  // An error may come from any file that this one imports.
  await saveFirst(call);
  if (input !== undefined) {
    const { path } = requireDocument(workspace.roots.forReading(input, call.session), workspace.roots);
    return resultOf(await diagnose(requireServer(path, workspace), [path], notes, call), notes, call);
  }
  const byServer = Map.groupBy(await changedPaths(call), (path) => serverFor(path, workspace));
  const unserved = byServer.get(undefined) ?? [];
  const code = unserved.filter(hasKnownLanguage);
  const [example] = [...code, ...unserved];
  if (example && byServer.size === 1) throw new ToolError("unsupported", noServerFor(example), { path: example });
  notes.push(...new Set(code.map((path) => `Some files were not checked. ${noServerFor(path)}`)));
  if (byServer.size === 0) notes.push("No file has been changed yet. Pass file_path.");
  const byFile: Finding[][] = [];
  for (const [server, paths] of byServer) {
    if (server) byFile.push(...(await diagnose(server, paths, notes, call)));
  }
  return resultOf(byFile, [...new Set([...notes, ...(await finishChecks(call))])], call);
}
