import { firstBytes } from "../text/characters.ts";
import type { Codec } from "../text/encoding.ts";
import { countNewlines, lineEndAt, lineStartAt } from "../text/newlines.ts";
import { byteLines, type ChangedBlock, changedBlocks, lengthOf } from "./changed-blocks.ts";
import { quoteName } from "./patch/file-names.ts";
import { type Splice, spliceBetween } from "./splice.ts";

const CONTEXT_LINES = 2;
const HUNK_HEADER_BYTES = 48;
const CUT_LINE_BYTES = 400;
const EMPTY = Buffer.alloc(0);

interface DiffLine {
  sign: " " | "-" | "+";
  /** With its ending, unless it has none or was cut. */
  text: string;
}

export interface DiffHunk {
  /** The number of its first line in the new file. */
  newStart: number;
  lines: DiffLine[];
}

export interface Diff {
  diff: string;
  diff_truncated: boolean;
  hunks: DiffHunk[];
}

export const NO_DIFF: Diff = { diff: "", diff_truncated: false, hunks: [] };

export interface DiffSide {
  name: string;
  bytes: Buffer;
  executable?: boolean;
  /** `bytes` is then its target. */
  symlink?: boolean;
}

interface DiffRequest {
  /** Undefined where the file does not exist. */
  before: DiffSide | undefined;
  after: DiffSide | undefined;
  /** Where the change is, if known. */
  splices?: readonly Splice[];
  codec: Codec;
  maxBytes: number;
  /** Whether to start with `diff --git` even if `---` and `+++` would say it all. */
  withGitHeader?: boolean;
  /** Whether to give the lines even of what looks binary. */
  asText?: boolean;
}

/** Git's extended header, for what `---` and `+++` cannot say. */
function gitHeader({ before, after, withGitHeader }: DiffRequest): string[] {
  const mode = (side: DiffSide): string => (side.symlink ? "120000" : side.executable ? "100755" : "100644");
  const only = before && after ? undefined : (before ?? after);
  const lines: string[] = [];
  if (only && (withGitHeader || only.bytes.length === 0 || only.executable || only.symlink))
    lines.push(`${after ? "new" : "deleted"} file mode ${mode(only)}`);
  if (before && after && mode(before) !== mode(after))
    lines.push(`old mode ${mode(before)}`, `new mode ${mode(after)}`);
  if (before && after && before.name !== after.name) {
    lines.push(`rename from ${quoteName(before.name)}`, `rename to ${quoteName(after.name)}`);
  }
  const names = `${quoteName(`a/${(before ?? after)?.name}`)} ${quoteName(`b/${(after ?? before)?.name}`)}`;
  return lines.length > 0 || (withGitHeader && (before || after)) ? [`diff --git ${names}`, ...lines] : [];
}

function nameLine(marker: string, prefix: string, side: DiffSide | undefined): string {
  if (!side) return `${marker} /dev/null`;
  return `${marker} ${quoteName(prefix + side.name)}${side.name.includes(" ") ? "\t" : ""}`;
}

/** Writes hunks until the room runs out. */
class HunkWriter {
  text = "";
  readonly hunks: DiffHunk[] = [];
  isFull = false;
  #body = "";
  #lines: DiffLine[] = [];
  #counts = { old: 0, new: 0 };
  /** The old lines that the text so far has passed, and where they end. */
  #passed = { lines: 0, position: 0 };
  #linesGained = 0;

  constructor(
    private readonly before: Buffer,
    private readonly codec: Codec,
    private room: number,
  ) {}

  add({ start, removed, added }: ChangedBlock): void {
    let contextStart = start;
    for (let line = 0; line < CONTEXT_LINES && contextStart > this.#passed.position; line++) {
      contextStart = lineStartAt(this.before, contextStart - this.codec.newline.length, this.codec);
    }
    if (!this.#body || contextStart > this.#contextEnd()) {
      this.close();
      this.#passed.lines += countNewlines(this.before.subarray(this.#passed.position, contextStart), this.codec);
      this.#passed.position = contextStart;
      this.room -= HUNK_HEADER_BYTES;
    }
    this.#context(start);
    this.#write("-", removed);
    this.#write("+", added);
    this.#passed.position += lengthOf(removed);
  }

  close(): void {
    if (!this.#body) return;
    this.#context(this.#contextEnd());
    const { old, new: fresh } = this.#counts;
    const range = (passed: number, count: number): string => `${passed + Number(count > 0)},${count}`;
    const { lines } = this.#passed;
    this.text += `@@ -${range(lines, old)} +${range(lines + this.#linesGained, fresh)} @@\n${this.#body}`;
    this.hunks.push({ newStart: lines + this.#linesGained + 1, lines: this.#lines });
    this.#lines = [];
    this.#passed.lines += old;
    this.#linesGained += fresh - old;
    this.#body = "";
    this.#counts = { old: 0, new: 0 };
  }

  #contextEnd(): number {
    let end = this.#passed.position;
    for (let line = 0; line < CONTEXT_LINES && end < this.before.length; line++)
      end = lineEndAt(this.before, end, this.codec);
    return end;
  }

  #context(upTo: number): void {
    this.#write(" ", byteLines(this.before.subarray(this.#passed.position, upTo), this.codec));
    this.#passed.position = upTo;
  }

  #write(sign: DiffLine["sign"], lines: string[]): void {
    for (const line of lines) {
      if (this.isFull) return;
      let text = this.codec.decode(Buffer.from(line.slice(0, 4 * Math.max(0, this.room) + 8), "latin1"));
      let row = sign + text + (text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
      const size = Buffer.byteLength(row);
      if (size > this.room) {
        this.isFull = true;
        // The start of a very long line says more than nothing.
        if (size <= CUT_LINE_BYTES || this.room < CUT_LINE_BYTES) return;
        text = `${firstBytes(text, CUT_LINE_BYTES - 5).split("\n")[0]}…`;
        row = `${sign}${text}\n`;
      }
      this.room -= size;
      this.#body += row;
      this.#lines.push({ sign, text });
      this.#counts.old += Number(sign !== "+");
      this.#counts.new += Number(sign !== "-");
    }
  }
}

/** A unified diff with two lines of context. For UTF-8 text, `git apply` takes it unless it is truncated. */
export function unifiedDiff(request: DiffRequest): Diff {
  const { codec, maxBytes } = request;
  const [before, after] = [request.before?.bytes ?? EMPTY, request.after?.bytes ?? EMPTY];
  const asText = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
  const extended = asText(gitHeader(request));
  const header = extended + asText([nameLine("---", "a/", request.before), nameLine("+++", "b/", request.after)]);
  const same = before.equals(after);
  const room = maxBytes - Buffer.byteLength(same ? extended : header);
  if (room < 0) return { ...NO_DIFF, diff_truncated: true };
  if (same) return { ...NO_DIFF, diff: extended };
  if (!request.asText && (codec.isBinary(before) || codec.isBinary(after)))
    return { ...NO_DIFF, diff: extended, diff_truncated: true };

  const writer = new HunkWriter(before, codec, room);
  const splices = request.splices ?? [spliceBetween(before, after, codec.newline.length)];
  for (const block of changedBlocks(before, after, splices, codec)) {
    writer.add(block);
    if (writer.isFull) break;
  }
  writer.close();
  return { diff: header + writer.text, diff_truncated: writer.isFull, hunks: writer.hunks };
}
