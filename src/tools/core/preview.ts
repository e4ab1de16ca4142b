// Shows what a replacement or a patch would do: each changed line once, under its file's name, cut to the part around the change.

import type { TextDocument } from "../../edit/document.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { lineCost, Page } from "../../text/page.ts";
import { counted } from "../../text/wording.ts";

const CONTEXT_CHARACTERS = 24;
/** A shorter cut saves little, and makes a model read the line to see its end. */
const MIN_CUT_CHARACTERS = 12;
const MAX_CHANGE_CHARACTERS = 240;
const MAX_CHANGES_IN_LINE = 6;

/** `text`, with an ellipsis in place of all but its first `head` and last `tail` characters. It cuts between words. */
function shorten(text: string, head: number, tail: number): string {
  if (text.length <= head + tail + MIN_CUT_CHARACTERS) return text;
  const start = text.slice(0, head + 1).replace(/(?<=\W)\w+$|[\s\S]$/, "");
  const end = text.slice(text.length - tail - 1).replace(/^\w+(?=\W)|^[\s\S]/, "");
  return `${start}…${end}`.toWellFormed();
}

function onOneLine(text: string): string {
  return shorten(text.replace(/\r?\n\s*/g, "⏎"), MAX_CHANGE_CHARACTERS / 2, MAX_CHANGE_CHARACTERS / 2);
}

function marked(old: string, fresh: string): string {
  return `${old && `[-${old}-]`}${fresh && `{+${fresh}+}`}`;
}

/** Groups the replacements that touch one line. */
function* byLine(replacements: Replacement[], document: TextDocument): Generator<Replacement[]> {
  let [first, nextLine] = [0, 0];
  for (const [index, { start, end }] of replacements.entries()) {
    if (index > 0 && start >= nextLine) {
      yield replacements.slice(first, index);
      first = index;
    }
    const last = Math.max(start, end - 1);
    if (last >= nextLine) nextLine = document.lineSpanAt(last).end + 1;
  }
  if (first < replacements.length) yield replacements.slice(first);
}

/** A model reads the preview to judge the replacement, which it can do from this much. */
const MAX_PREVIEW_BYTES = 16_000;

export class Preview {
  readonly #page: Page<string>;
  #filesLeftOut = 0;

  constructor(
    /** Whether to show the old text too, as `git diff --word-diff` does. It is needless where it is always the pattern. */
    private readonly showsOld: boolean,
    budget: number,
    /** The folder that holds all of the files, which is then said only once. */
    private readonly folder: string,
    /** Where there is nothing to judge but the choice of files, a few rows of each show enough. */
    private readonly rowsInFile = Number.POSITIVE_INFINITY,
  ) {
    this.#page = new Page({ budget: Math.min(MAX_PREVIEW_BYTES, budget * 0.8), cost: lineCost });
  }

  add(shown: string, document: TextDocument, replacements: Replacement[]): void {
    const heading = `${shown.slice(this.folder.length)}\n`;
    const rows = byLine(replacements, document)
      .take(this.rowsInFile + 1)
      .map((group, index) => {
        if (index < this.rowsInFile) return (index > 0 ? "" : heading) + this.#rowOf(group, document);
        return `[and ${replacements.length - replacements.indexOf(group[0] as Replacement)} more]`;
      });
    if (this.#page.truncated || this.#page.fill(rows).truncated) this.#filesLeftOut++;
  }

  /** As `add`, but with all of the old text that a replacement does not quote. If that does not fit, it adds nothing. */
  addWhole(shown: string, document: TextDocument, replacements: Replacement[]): boolean {
    let rows = shown.slice(this.folder.length);
    for (const { start, end, text, quoted } of replacements) {
      const old = document.text.slice(start, end);
      rows += `\n${document.lineAt(start)}:${marked(quoted ? onOneLine(old) : old, onOneLine(text))}`;
      if (rows.length > this.#page.room) return false;
    }
    return lineCost(rows) <= this.#page.room && !this.#page.add(rows);
  }

  /** Adds a file that has no lines to show. */
  addHeading(shown: string): void {
    if (this.#page.add(shown.slice(this.folder.length))) this.#filesLeftOut++;
  }

  /** Adds text that stays as it is. */
  addExcerpt(shown: string, line: number, text: string): void {
    if (this.#page.add(`${shown.slice(this.folder.length)}\n${line}:${onOneLine(text)}`)) this.#filesLeftOut++;
  }

  toString(): string {
    const { items, truncated } = this.#page;
    const rest = truncated ? [`[more changes in ${counted(this.#filesLeftOut, "file")} are not shown]`] : [];
    return [...(this.folder ? [`in ${this.folder}`] : []), ...items, ...rest].join("\n");
  }

  #rowOf(group: Replacement[], document: TextDocument): string {
    const { text } = document;
    const line = document.lineAt(group[0]?.start ?? 0);
    let at = document.startOfLine(line);
    let row = "";
    for (const [index, { start, end, text: fresh }] of group.slice(0, MAX_CHANGES_IN_LINE).entries()) {
      const between = text.slice(at, start);
      row +=
        index === 0
          ? shorten(between.trimStart(), 0, CONTEXT_CHARACTERS)
          : shorten(between, CONTEXT_CHARACTERS, CONTEXT_CHARACTERS);
      const old = onOneLine(text.slice(start, end));
      row += this.showsOld || !fresh ? marked(old, onOneLine(fresh)) : onOneLine(fresh);
      at = end;
    }
    const rest = text[at - 1] === "\n" ? "" : text.slice(at, document.startOfLine(document.lineAt(at) + 1)).trimEnd();
    const more = group.length - MAX_CHANGES_IN_LINE;
    return `${line}:${row}${more > 0 ? `… [and ${more} more]` : shorten(rest, CONTEXT_CHARACTERS, 0)}`;
  }
}
