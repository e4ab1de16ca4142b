import { ToolError } from "../../errors.ts";
import type { Pace } from "../../pace.ts";
import { splitLines, withoutEnding } from "../../text/newlines.ts";
import type { LineRange } from "../../text/ranges.ts";
import { quoted } from "../../text/wording.ts";
import type { Hunk, HunkLine, Target } from "./file-patch.ts";

export const REPLACE = "*** Replace:";
const REFERENCE = /^\s*\*\*\* (?:(replace)|copy from):(.*)$/is;
const NUMBERED_HEADER = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?(?: @@(.*)|\s*$)/s;
const LINES_PER_STEP = 1024;

/** A line without the blanks and the closing stars that models put around a marker. */
export function asMarker(line = ""): string {
  const trimmed = line.trim();
  return trimmed.endsWith(" ***") ? trimmed.slice(0, -4).trimEnd() : trimmed;
}

/** One line or one range, as `*** Replace:` and `*** Copy from:` name them. Unlike a read's :50, this is line 50 alone. */
export function parsePatchRange(text: string): LineRange | undefined {
  const [, start, end = start] = /^:?(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  return Number(start) >= 1 && Number(start) <= Number(end) ? { start: Number(start), end: Number(end) } : undefined;
}

/** Says whether an indented marker is a context line that quotes one. */
export type IsContext = (marker: string) => boolean;

/** A cursor over the lines of a patch. It also parses hunks, whose syntax is the same in both patch formats. */
export class PatchReader {
  readonly #lines: string[];
  #index = 0;
  #hunkName = "";
  #nextPace = LINES_PER_STEP;
  #isContext: IsContext = () => true;
  /** The number of the first `+` line that holds a `*** Replace:` or a `*** Copy from:`. */
  lineWithAddedMarker: number | undefined;

  constructor(
    patch: string,
    private readonly onPace: Pace,
  ) {
    // If even the headers end in CRLF, the CRs came from an editor or a clipboard, not from the file.
    const text = /(^|[^\r])\n/.test(patch) ? patch : patch.replaceAll("\r\n", "\n");
    this.#lines = splitLines(text.endsWith("\n") ? text : `${text}\n`);
  }

  /** Returns the next line, or one further ahead, without its ending. Returns undefined past the end. */
  peek(ahead = 0): string | undefined {
    const line = this.#lines[this.#index + ahead];
    return line === undefined ? undefined : withoutEnding(line);
  }

  skip(count = 1): void {
    this.#index += count;
  }

  /** If the next line starts with `prefix`, consumes it and returns the rest. */
  take(prefix: string): string | undefined {
    const line = this.peek();
    if (!line?.startsWith(prefix)) return undefined;
    this.skip();
    return line.slice(prefix.length);
  }

  /** How many lines ahead the first line that passes `test` is, from `ahead` on. Undefined if there is none. */
  distanceTo(test: (line: string) => boolean, ahead = 0): number | undefined {
    for (let line = this.peek(ahead); line !== undefined; line = this.peek(++ahead)) if (test(line)) return ahead;
    return undefined;
  }

  /** Removes the next line's indentation from it and the `count` lines after it, provided that they all have it. */
  dedent(count: number): void {
    const indent = /^[ \t]*/.exec(this.peek() ?? "")?.[0];
    if (!indent) return;
    const lines = this.#lines.slice(this.#index, this.#index + count + 1);
    if (!lines.every((line) => line.startsWith(indent) || line.trim() === "")) return;
    for (const [ahead, line] of lines.entries()) {
      if (line.startsWith(indent)) this.#lines[this.#index + ahead] = line.slice(indent.length);
    }
  }

  get isPaceDue(): boolean {
    return this.#index >= this.#nextPace;
  }

  async pace(): Promise<void> {
    this.#nextPace = this.#index + LINES_PER_STEP;
    await this.onPace(this.#index, this.#lines.length);
  }

  startFile(isContext = this.#isContext): void {
    this.#hunkName = "";
    this.#isContext = isContext;
  }

  /** The next line's marker and the text after it, if it is a `*** Replace:` or a `*** Copy from:`. */
  peekReference(): { kind: "replace" | "copy"; text: string } | undefined {
    const line = this.#lines[this.#index] ?? "";
    if (!REFERENCE.test(line) || (!line.startsWith("*") && this.#isContext(asMarker(line)))) return undefined;
    const [, replace, text = ""] = REFERENCE.exec(asMarker(line)) ?? [];
    return { kind: replace ? "replace" : "copy", text: text.trim() };
  }

  malformed(problem: string): ToolError {
    const line = Math.min(this.#index + 1, this.#lines.length);
    const text = this.peek() === undefined ? "its end" : quoted(this.peek() ?? "");
    const message = `The patch is malformed at line ${line}${this.#hunkName && `, in ${this.#hunkName}`} (${text}): ${problem}`;
    return new ToolError("invalid_arguments", message, { line });
  }

  /**
   * Reads a hunk with any `@@` lines before it. Its counts are only a hint, since models seldom get them right. Returns
   * undefined for a bare `@@` with no lines, which models write to close the hunk before it.
   */
  async readHunk(
    number: number,
    startsNextFile: (remaining: { old: number; new: number }) => boolean,
  ): Promise<Hunk | undefined> {
    const hunk = this.#startHunk(number);
    const remaining = { old: Number.NaN, new: Number.NaN };
    const hasHeader = this.peek()?.startsWith("@@");
    const [numbered, start, oldCount = "1", newCount = "1", heading = ""] =
      NUMBERED_HEADER.exec(this.peek() ?? "") ?? [];
    if (numbered) {
      this.skip();
      hunk.heading = heading.trim();
      Object.assign(remaining, { old: Number(oldCount), new: Number(newCount) });
    } else this.#readAnchors(hunk);

    let trailingBlanks = 0;
    while (this.peek() !== undefined && !startsNextFile(remaining) && this.#addHunkLine(hunk)) {
      const sign = this.peek()?.[0] ?? " ";
      trailingBlanks = this.peek() === "" ? trailingBlanks + 1 : 0;
      if (sign === " " || sign === "-") remaining.old--;
      if (sign === " " || sign === "+") remaining.new--;
      this.skip();
      if (this.isPaceDue) await this.pace();
    }
    // Trailing blank lines may just separate two files. If they are context, dropping them changes nothing.
    if (!this.peek()?.trimStart().startsWith("*** End of File")) hunk.lines.length -= trailingBlanks;
    if (hunk.lines.length === 0 && hasHeader && !numbered && hunk.anchors.length === 0) return undefined;
    if (hunk.lines.length === 0) throw this.malformed("A hunk needs lines that start with a space, - or +.");
    if (!numbered) return hunk;
    hunk.expectedAt = Math.max(0, Number(start) - Number(oldCount !== "0"));
    hunk.lostContext = remaining.old === remaining.new && remaining.old + trailingBlanks > 0;
    return hunk;
  }

  /** Reads a `*** Replace:` line, and the new lines after it. */
  async readReplacement(number: number): Promise<Hunk> {
    const hunk = this.#startHunk(number);
    hunk.target = this.#parseTarget(this.peekReference()?.text ?? "");
    this.skip();
    while ((this.peek()?.startsWith("+") || this.peekReference()?.kind === "copy") && this.#addHunkLine(hunk)) {
      this.skip();
      if (this.isPaceDue) await this.pace();
    }
    return hunk;
  }

  #startHunk(number: number): Hunk {
    this.#hunkName = `hunk ${number}`;
    return {
      name: `hunk ${number} (line ${this.#index + 1} of the patch)`,
      lines: [],
      anchors: [],
      atEndOfFile: false,
    };
  }

  #parseTarget(text: string): Target {
    const target = /^[^\d:]/.test(text) ? text : parsePatchRange(text);
    if (target) return target;
    throw this.malformed("Name one range of lines, such as 50-80, or a symbol.");
  }

  #readAnchors(hunk: Hunk): void {
    while (this.peek()?.startsWith("@@") && !NUMBERED_HEADER.test(this.peek() ?? "")) {
      const anchor = (this.take("@@") ?? "").replace(/\s@@\s*$/, "").trim();
      if (!/^(\.{3}|@@|-\S* \+\S*|)$/.test(anchor)) hunk.anchors.push(anchor);
    }
  }

  /** Adds the next line to the hunk, if it belongs there. */
  #addHunkLine(hunk: Hunk): boolean {
    const line = this.#lines[this.#index] ?? "";
    const sign = line[0];
    const previous = hunk.lines.at(-1);
    if (sign === "\\") {
      if (!previous?.text.endsWith("\n")) throw this.malformed("This marker must follow a line of the hunk.");
      previous.text = previous.text.slice(0, -1);
      hunk.atEndOfFile = true;
      return true;
    }
    const reference = this.peekReference();
    if (reference?.kind === "copy" && !reference.text)
      throw this.malformed("Name what to copy, as in a.ts:50-80 or a.ts#name.");
    if (reference?.kind === "copy") hunk.lines.push({ sign: "+", text: "", source: reference.text });
    if (reference) return reference.kind === "copy";
    if (sign === "+" && REFERENCE.test(line.slice(1))) this.lineWithAddedMarker ??= this.#index + 1;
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
