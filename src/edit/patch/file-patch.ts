// A parsed patch, whichever format it came in.
import type { LineRange } from "../../text/ranges.ts";

/** A part of a file: some lines, or the symbol of a declaration. */
export type Target = LineRange | string;

export interface HunkLine {
  sign: " " | "-" | "+";
  /** Includes the line ending, except on a line marked `\ No newline at end of file`. */
  text: string;
  /** The address after a `*** Copy from:`, on the `+` line that stands for it. Its `text` is empty until they are fetched. */
  source?: string;
}

export interface Hunk {
  /** For messages: "hunk 2 (line 14 of the patch)". */
  name: string;
  lines: HunkLine[];
  /** The index of its first old line, if its header has numbers. */
  expectedAt?: number;
  /** Whether the header counts more context than the hunk has, as when blank lines were trimmed off the patch. */
  lostContext?: boolean;
  /** The text after those numbers, which is usually the first line of the enclosing declaration. */
  heading?: string;
  /** Lines that come before the hunk in the file, from headers such as `@@ class A`, outermost first. */
  anchors: string[];
  atEndOfFile: boolean;
  /** What the hunk replaces, if it starts with `*** Replace:`. It then has only `+` lines. */
  target?: Target;
}

/** The section of a patch that changes one file. */
export interface FilePatch {
  action: "add" | "update" | "delete" | "copy";
  /** Undefined if the hunks have no file header. */
  path: string | undefined;
  /** Where an update moves the file, or a copy goes. */
  destination?: string;
  executable?: boolean;
  /** Whether git wrote the section, in which case its line numbers and line endings are reliable. */
  fromGit?: boolean;
  /** Whether git or another diff program wrote the section, in which case no context was left out. */
  generated?: boolean;
  /** Whether git's `index` line says that the file was empty. */
  wasEmpty?: boolean;
  /** Which mail or commit of a series the section is in. Later ones have higher numbers. */
  commit?: number;
  /** For the caller, once the section has been applied. */
  note?: string;
  hunks: Hunk[];
}

export interface Patch {
  sections: FilePatch[];
  /** Names the changes that the patch mentions but does not hold. */
  notes: string[];
}

/** Whether the hunks are those of a diff from an empty or missing file. */
export function startsFromNothing({ hunks: [hunk, another] }: FilePatch): boolean {
  return !another && hunk?.expectedAt === 0 && hunk.lines.every(({ sign }) => sign === "+");
}
