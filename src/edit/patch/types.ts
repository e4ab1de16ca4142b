export interface HunkLine {
  sign: " " | "-" | "+";
  /** With its ending, which is empty after `\ No newline at end of file`. */
  text: string;
}

export interface Hunk {
  /** For messages: "hunk 2 (line 14 of the patch)". */
  name: string;
  lines: HunkLine[];
  /** The index of its first old line, if its header has numbers. */
  expectedAt?: number;
  /** The text after those numbers: the start of the declaration that it lies in. */
  heading?: string;
  /** Lines that it follows, from headers such as `@@ class A`, outermost first. */
  anchors: string[];
  atEndOfFile: boolean;
}

/** One section of a patch. */
export interface FilePatch {
  action: "add" | "update" | "delete" | "copy";
  /** Undefined for bare hunks. */
  path: string | undefined;
  /** Where an update moves the file, or a copy goes. */
  destination?: string;
  executable?: boolean;
  /** Git wrote it, so the endings of its lines are meant. */
  fromGit?: boolean;
  hunks: Hunk[];
}
