import { ToolError } from "../../errors.ts";
import type { TextDocument } from "../document.ts";
import { asWholeLines, type Replacement } from "../replacement.ts";
import { type Distrust, HunkLocator } from "./locate.ts";
import type { FilePatch, Hunk, HunkLine } from "./types.ts";

/** A stretch of - and + lines: `removed` old lines from the index `at`. */
interface Run {
  at: number;
  removed: number;
  added: string;
}

function runsOf({ lines }: Hunk, start: number): Run[] {
  const runs: Run[] = [];
  let at = start;
  let run: Run | undefined;
  for (const { sign, text } of lines) {
    if (sign === " ") run = undefined;
    else if (!run) {
      run = { at, removed: 0, added: "" };
      runs.push(run);
    }
    if (run && sign === "+") run.added += text;
    else at++;
    if (run && sign === "-") run.removed++;
  }
  return runs;
}

/** A hunk whose old lines have the file's very endings knows about endings, so those of its new lines are meant. */
function knowsEndings(old: HunkLine[], lines: string[], at: number, fromGit: boolean): boolean {
  if (old.length === 0)
    return fromGit && (lines[at - 1] ?? "\n").endsWith("\n") && !(at === 0 && lines[0]?.startsWith("\ufeff"));
  const exact = old.every(({ text }, index) => text === lines[at + index]);
  return exact && (fromGit || old.some(({ text }) => text.endsWith("\n")));
}

function replacementsFor(hunk: Hunk, document: TextDocument, locator: HunkLocator, fromGit: boolean): Replacement[] {
  // Git's numbers are right, and its heading is only a guess.
  const start = locator.locate(fromGit ? { ...hunk, heading: undefined } : hunk);
  const old = hunk.lines.filter(({ sign }) => sign !== "+");
  const verbatim = knowsEndings(old, locator.lines, start, fromGit);
  const unterminated = hunk.lines.filter(({ text }) => !text.endsWith("\n"));
  const finalNewline = unterminated.length > 0 ? unterminated.every(({ sign }) => sign === "-") : undefined;
  const startOf = (index: number): number => (verbatim && index === 0 ? 0 : document.startOfLine(index + 1));
  return runsOf(hunk, start).map(({ at, removed, added }) => {
    const span = { start: startOf(at), end: startOf(at + removed) };
    if (verbatim) return { ...span, text: added, verbatim };
    return { ...span, text: asWholeLines(added), wholeLines: true, finalNewline, landing: startOf(at - 1) };
  });
}

/** The replacements that a file's hunks ask for. Context lines are matched and never rewritten. */
export function applyHunks(
  { hunks, fromGit = false }: FilePatch,
  document: TextDocument,
  distrust: Distrust,
): Replacement[] {
  const locator = new HunkLocator(document, distrust);
  return hunks.flatMap((hunk, index) => {
    try {
      return replacementsFor(hunk, document, locator, fromGit);
    } catch (error) {
      throw error instanceof ToolError ? error.within(hunk.name, { hunk: index + 1 }) : error;
    }
  });
}

/** The content of a file that the patch adds. */
export function addedContent({ hunks }: FilePatch): string {
  const stray = hunks.find(({ lines }) => lines.some(({ sign, text }) => sign !== "+" && text.trim() !== ""));
  if (stray) throw new ToolError("invalid_arguments", `In ${stray.name}, every line of a new file must start with +.`);
  return hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join("");
}
