// The plain style has no marks, so a model is told in words what it cannot see, and must know to edit the lines.

import type { Line } from "../text/line-reader.ts";
import { CONTROL_EXCEPT_TAB } from "../text/styles.ts";
import { listed } from "../text/wording.ts";

const MAX_LINES_NAMED = 8;

/** Takes the lines of a read as they are shown. */
export class Whitespace {
  readonly #control: number[] = [];
  readonly #trailing: number[] = [];
  readonly #byEnding: Record<Line["ending"], number[]> = { "\n": [], "\r\n": [], "": [] };

  readonly add = ({ text, ending, omitted }: Line, number: number): void => {
    if (CONTROL_EXCEPT_TAB.test(text)) this.#control.push(number);
    if (omitted === 0 && (text.endsWith(" ") || text.endsWith("\t"))) this.#trailing.push(number);
    if (omitted === 0) this.#byEnding[ending].push(number);
  };

  /** `head` is the start of the file, which says what is usual in it. */
  describe(head: string, shownText: string): { traits: string[]; notes: string[] } {
    const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
    const isCrlf = 2 * count(head, /\r\n/g) > count(head, /\n/g);
    const hasTabs = /^\t/m.test(head) || /^-?\d+\t\t/m.test(shownText);
    const unusual: [string, number[]][] = [
      ["control characters", this.#control],
      ["trailing blanks", this.#trailing],
      [isCrlf ? "an LF ending" : "a CRLF ending", this.#byEnding[isCrlf ? "\n" : "\r\n"]],
      ["no final newline", this.#byEnding[""]],
    ];
    const parts = unusual
      .filter(([, lines]) => lines.length > 0)
      .map(([what, lines]) => `${what}: ${listed(lines, MAX_LINES_NAMED)}`);
    return {
      traits: [...(hasTabs ? ["indented with tabs"] : []), ...(isCrlf ? ["CRLF"] : [])],
      notes: parts.length > 0 ? [`Lines with ${parts.join("; ")}.`] : [],
    };
  }
}
