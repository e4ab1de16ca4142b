// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file finds
// Not `util.stripVTControlCharacters`, which leaves parts of window titles and of colours written with colons.
import { forTerminal } from "../text/styles.ts";

const ESC = "\x1b";
/** The escape sequences of ECMA-48. Their lengths are capped, so that a stray escape cannot swallow the output. */
const CONTROL_SEQUENCE = String.raw`\[[0-?]{0,256}[ -/]{0,8}`;
const CONTROL_STRING = String.raw`[\]PX^_][^\x07\x1b\r\n]{0,4096}`;
const INTERMEDIATES = "[ -/]{0,8}";
const MAX_CODE_LENGTH = 4100;

const CODE = new RegExp(
  String.raw`${ESC}(?:${CONTROL_SEQUENCE}[@-~]|${CONTROL_STRING}(?:\x07|${ESC}\\)|${INTERMEDIATES}[0-~])?|[\x07\x08\x0e\x0f]`,
  "g",
);
const UNFINISHED_CODE = new RegExp(`${ESC}(?:${CONTROL_SEQUENCE}|${CONTROL_STRING}${ESC}?|${INTERMEDIATES})$`);
const NEEDS_CLEANING = /[\0-\x08\x0b-\x1f\x7f-\x9f]/;

/** Turns what a program wrote for a terminal into plain text, however the bytes are cut into chunks. */
export class TerminalCleaner {
  readonly #decoder = new TextDecoder();
  #unfinished = "";
  #afterReturn = false;

  push(chunk: Uint8Array): string {
    const text = this.#unfinished + this.#decoder.decode(chunk, { stream: true });
    this.#unfinished = UNFINISHED_CODE.exec(text.slice(-MAX_CODE_LENGTH))?.[0] ?? "";
    return this.#clean(text.slice(0, text.length - this.#unfinished.length));
  }

  end(): string {
    return this.#clean(this.#unfinished + this.#decoder.decode());
  }

  #clean(written: string): string {
    if (!this.#afterReturn && !NEEDS_CLEANING.test(written)) return written;
    // A CR becomes a newline, so each redraw of a progress bar is a line. A CR that ended the last chunk is put back in
    // front, so that a CR LF split across chunks counts once.
    const carried = this.#afterReturn ? "\r" : "";
    const text = carried + written.replace(CODE, "");
    this.#afterReturn = text.endsWith("\r");
    return forTerminal(text.replace(/\r+\n?/g, "\n").slice(carried.length));
  }
}
