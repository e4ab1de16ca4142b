import { ToolError } from "../../errors.ts";
import { splitLines, withoutEnding } from "../../text/newlines.ts";
import { quoted } from "../../text/wording.ts";
import type { Hunk, HunkLine } from "./types.ts";

const NUMBERED_HEADER = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?(?: @@(.*)|\s*$)/s;

/** The lines of a patch, and the hunk syntax that both kinds of patch share. */
export class PatchReader {
  readonly #lines: string[];
  #index = 0;
  #hunkName = "";

  constructor(patch: string) {
    // If even the headers end in CRLF, the CRs came from an editor or a clipboard, not from the file.
    const text = /(^|[^\r])\n/.test(patch) ? patch : patch.replaceAll("\r\n", "\n");
    this.#lines = splitLines(text.endsWith("\n") ? text : `${text}\n`);
  }

  /** A line ahead, without its ending. Undefined past the end. */
  peek(ahead = 0): string | undefined {
    const line = this.#lines[this.#index + ahead];
    return line === undefined ? undefined : withoutEnding(line);
  }

  skip(): void {
    this.#index++;
  }

  /** If the next line starts with `prefix`, takes it and gives the rest. */
  take(prefix: string): string | undefined {
    const line = this.peek();
    if (!line?.startsWith(prefix)) return undefined;
    this.skip();
    return line.slice(prefix.length);
  }

  startFile(): void {
    this.#hunkName = "";
  }

  malformed(problem: string): ToolError {
    const line = Math.min(this.#index + 1, this.#lines.length);
    const text = this.peek() === undefined ? "its end" : quoted(this.peek() ?? "");
    const message = `The patch is malformed at line ${line}${this.#hunkName && `, in ${this.#hunkName}`} (${text}): ${problem}`;
    return new ToolError("invalid_arguments", message, { line });
  }

  /** Reads a hunk with any `@@` lines before it. Its counts are only a hint, since models seldom get them right. */
  hunk(number: number, startsNextFile: (left: { old: number; new: number }) => boolean): Hunk {
    this.#hunkName = `hunk ${number}`;
    const name = `hunk ${number} (line ${this.#index + 1} of the patch)`;
    const hunk: Hunk = { name, lines: [], anchors: [], atEndOfFile: false };
    const left = { old: Number.NaN, new: Number.NaN };
    const [numbered, start, oldCount = "1", newCount = "1", heading = ""] =
      NUMBERED_HEADER.exec(this.peek() ?? "") ?? [];
    if (numbered) {
      this.skip();
      hunk.heading = heading.trim();
      Object.assign(left, { old: Number(oldCount), new: Number(newCount) });
    } else this.#anchors(hunk);

    let trailingBlanks = 0;
    while (this.peek() !== undefined && !startsNextFile(left) && this.#hunkLine(hunk)) {
      const sign = this.peek()?.[0] ?? " ";
      trailingBlanks = this.peek() === "" ? trailingBlanks + 1 : 0;
      if (sign === " " || sign === "-") left.old--;
      if (sign === " " || sign === "+") left.new--;
      this.skip();
    }
    // They may only separate files, and as context they change nothing.
    if (!this.peek()?.startsWith("*** End of File")) hunk.lines.length -= trailingBlanks;
    if (hunk.lines.length === 0) throw this.malformed("A hunk needs lines that start with a space, - or +.");
    if (numbered) hunk.expectedAt = Math.max(0, Number(start) - Number(oldCount !== "0"));
    return hunk;
  }

  #anchors(hunk: Hunk): void {
    while (this.peek()?.startsWith("@@") && !NUMBERED_HEADER.test(this.peek() ?? "")) {
      const anchor = (this.take("@@") ?? "").replace(/\s@@\s*$/, "").trim();
      if (!/^(\.{3}|@@|-\S* \+\S*|)$/.test(anchor)) hunk.anchors.push(anchor);
    }
  }

  /** Adds the next line to the hunk, if it belongs there. */
  #hunkLine(hunk: Hunk): boolean {
    const line = this.#lines[this.#index] ?? "";
    const sign = line[0];
    const previous = hunk.lines.at(-1);
    if (sign === "\\") {
      if (!previous?.text.endsWith("\n")) throw this.malformed("This marker must follow a line of the hunk.");
      previous.text = previous.text.slice(0, -1);
      hunk.atEndOfFile = true;
      return true;
    }
    // Editors strip the space from an empty context line.
    const added: HunkLine | undefined =
      sign === " " || sign === "-" || sign === "+"
        ? { sign, text: line.slice(1) }
        : this.peek() === ""
          ? { sign: " ", text: line }
          : undefined;
    if (!added) return false;
    const followsLastLine =
      hunk.atEndOfFile &&
      this.peek() !== "" &&
      hunk.lines.some(
        ({ sign, text }) => !text.endsWith("\n") && (sign === " " || added.sign === " " || sign === added.sign),
      );
    if (followsLastLine) throw this.malformed("No line can follow the one marked as having no newline.");
    hunk.lines.push(added);
    return true;
  }
}
