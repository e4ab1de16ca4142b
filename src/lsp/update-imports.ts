// Asks the servers which imports must change when a file or folder moves.
import { relative, sep } from "node:path";
import { ToolError, toToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import type { Call } from "../workspace/call.ts";
import { importersOf } from "./dependents.ts";
import { filesUnder, readDocuments, uriOf } from "./document.ts";
import { moduleNames } from "./imports.ts";
import { hasKnownLanguage } from "./languages.ts";
import { ANSWER_WAIT_MS } from "./server.ts";
import { noServerFor, serverFor } from "./servers.ts";
import type { Turn } from "./turn.ts";
import { type FileEdit, fileEditsOf, moving } from "./workspace-edit.ts";

/** The edits are to the files where they are before the move. A server that gives none has a note, and stops nothing. */
export async function importEdits(
  from: string,
  to: string,
  call: Call,
): Promise<{ edits: FileEdit[]; notes: string[] }> {
  const isFolder = lstatIfPresent(from)?.isDirectory();
  const byServer = Map.groupBy(isFolder ? filesUnder(from) : [from], (path) => serverFor(path, call.workspace));
  const unserved = (byServer.get(undefined) ?? []).filter((path) => !isFolder || hasKnownLanguage(path));
  const reasons = new Set(unserved.map(noServerFor));
  const edits: FileEdit[] = [];
  for (const [server, paths] of byServer) {
    if (!server) continue;
    let hasAnswered = false;
    const ask = async (turn: Turn): Promise<FileEdit[]> => {
      if (!turn.connection.capabilities.workspace?.fileOperations?.willRename)
        throw new ToolError("unsupported", `${server.name} cannot do that.`);
      const files = [{ oldUri: uriOf(from), newUri: uriOf(to) }];
      const related = [...paths, ...(await importersOf(paths, turn))];
      const answer = await turn.ask("workspace/willRenameFiles", { files }, readDocuments(paths.slice(0, 1)), related);
      hasAnswered = true;
      return fileEditsOf(answer, moving([...moduleNames(from), ...relative(server.root, from).split(sep)]), turn);
    };
    try {
      edits.push(...(await server.use(call, ANSWER_WAIT_MS, ask)));
    } catch (error) {
      if (hasAnswered || call.signal.aborted) throw error;
      reasons.add(toToolError(error).message);
    }
  }
  return { edits, notes: [...reasons].map((reason) => `Imports were not updated. ${reason}`) };
}
