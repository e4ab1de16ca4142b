import { ToolError } from "../../errors.ts";
import type { Pace } from "../../pace.ts";
import type { TextDocument } from "../document.ts";
import { asWholeLines, type Replacement } from "../replacement.ts";
import type { FilePatch, Hunk, Target } from "./file-patch.ts";
import { differenceFromGit, HunkSide, lineOf, requireEdges } from "./hunk-side.ts";
import { type CheckLineNumber, HunkLocator } from "./locate.ts";

/** Consecutive - and + lines of a hunk: `added` replaces `removed` lines, starting at the line index `at`. */
interface ChangedRun {
  at: number;
  removed: number;
  added: string;
}

function changedRuns({ lines }: Hunk, start: number): ChangedRun[] {
  const runs: ChangedRun[] = [];
  let at = start;
  let run: ChangedRun | undefined;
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

function hasExactOldLines({ lines }: Hunk, document: TextDocument, at: number): boolean {
  return lines.filter(({ sign }) => sign !== "+").every(({ text }, index) => text === lineOf(document, at + index));
}

/**
 * Whether the hunk's new lines keep their own line endings. They do if its old lines have exactly the file's endings,
 * which shows that its author took care over them. A hunk with no old lines shows nothing, so only a program's are trusted.
 */
function keepsOwnEndings(hunk: Hunk, document: TextDocument, at: number, { generated = false }: FilePatch): boolean {
  const old = hunk.lines.filter(({ sign }) => sign !== "+");
  if (old.length === 0) return generated && (at === 0 ? document.start === 0 : lineOf(document, at - 1).endsWith("\n"));
  return hasExactOldLines(hunk, document, at) && (generated || old.some(({ text }) => text.endsWith("\n")));
}

function replacementsFor(hunk: Hunk, document: TextDocument, start: number, section: FilePatch): Replacement[] {
  const verbatim = keepsOwnEndings(hunk, document, start, section);
  const unterminated = hunk.lines.filter(({ text }) => !text.endsWith("\n"));
  const finalNewline = unterminated.length > 0 ? unterminated.every(({ sign }) => sign === "-") : undefined;
  const startOf = (index: number): number => (verbatim && index === 0 ? 0 : document.startOfLine(index + 1));
  return changedRuns(hunk, start).map(({ at, removed, added }) => {
    const span = { start: startOf(at), end: startOf(at + removed), quoted: true };
    if (verbatim) return { ...span, text: added, verbatim };
    return { ...span, text: asWholeLines(added), wholeLines: true, finalNewline, endingFrom: startOf(at - 1) };
  });
}

const OTHER_ENDINGS =
  "The patch's line endings or BOM are not the file's, which git would refuse. The file's were kept.";
const ONLY_CONTEXT = "Its hunks have no - or + lines, so they change nothing.";

interface AppliedHunks {
  replacements: Replacement[];
  /** Where the result is not what `git apply` gives. Only the first hunk that git would place otherwise is named. */
  notes: string[];
}

/** The replacements that a file's hunks ask for. Context lines are matched and never rewritten. */
export async function applyHunks(
  section: FilePatch,
  document: TextDocument,
  checkLineNumber: CheckLineNumber,
  pace: Pace,
  replaceTarget?: (target: Target, hunk: Hunk) => Promise<Replacement[]>,
): Promise<AppliedHunks> {
  const { hunks, fromGit, generated = false } = section;
  const locator = new HunkLocator(document, checkLineNumber, generated, pace);
  const replacements: Replacement[] = [];
  let placeNote: string | undefined;
  let endingsNote: string | undefined;
  for (const [index, hunk] of hunks.entries()) {
    await pace(index, hunks.length);
    try {
      if (hunk.target && replaceTarget) {
        replacements.push(...(await replaceTarget(hunk.target, hunk)));
        continue;
      }
      const old = new HunkSide(document, hunk, pace);
      await requireEdges(hunk, old, section, document);
      // Git's line numbers are reliable, but it only guesses the heading, so the heading is ignored.
      const at = await locator.locate(fromGit ? { ...hunk, heading: undefined } : hunk, old);
      await pace(index, hunks.length);
      for (const replacement of replacementsFor(hunk, document, at, section)) replacements.push(replacement);
      placeNote ??= await differenceFromGit(hunk, old, at, document);
      if (generated && !hasExactOldLines(hunk, document, at)) endingsNote = OTHER_ENDINGS;
    } catch (error) {
      throw error instanceof ToolError ? error.within(hunk.name, { hunk: index + 1 }) : error;
    }
  }
  const notes = replacements.length > 0 ? [placeNote, endingsNote] : [ONLY_CONTEXT];
  return { replacements, notes: notes.filter((note) => note !== undefined) };
}

/** The content of a file that the patch adds. */
export function addedContent({ hunks }: FilePatch): string {
  const stray = hunks.find(({ lines }) => lines.some(({ sign, text }) => sign !== "+" && text.trim() !== ""));
  if (stray) throw new ToolError("invalid_arguments", `In ${stray.name}, every line of a new file must start with +.`);
  return hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join("");
}
