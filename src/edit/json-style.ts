import type { Node } from "jsonc-parser";
import { isAscii } from "../text/characters.ts";

/** Writes JSON the way that a notebook's own writer did, so that a changed cell looks like its neighbours. */
export class JsonStyle {
  /** Empty in a file that is all on one line. */
  readonly #newline: string;
  readonly #indent: string;
  readonly #colon: string;
  readonly #escapesUnicode: boolean;

  constructor(text: string, root: Node) {
    const [key, value] = root.children?.[0]?.children ?? [];
    const [, newline = "", indent = ""] = /(\r?\n)([ \t]*)$/.exec(text.slice(root.offset, key?.offset)) ?? [];
    this.#newline = newline;
    this.#indent = indent;
    this.#colon = key && value ? text.slice(key.offset + key.length, value.offset) : ": ";
    this.#escapesUnicode = isAscii(text) && /(^|[^\\])\\u(?!00[0-7])[0-9a-f]{4}/i.test(text);
  }

  string(text: string): string {
    const json = JSON.stringify(text);
    if (!this.#escapesUnicode) return json;
    return json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }

  /** The comma and whitespace between two items at this depth. */
  separator(depth: number): string {
    return `,${this.#lineAt(depth) || (this.#colon.endsWith(" ") ? " " : "")}`;
  }

  /** `items` are JSON already, and `depth` is that of the array itself. */
  array(items: string[], depth: number): string {
    return `[${this.#inside(items, depth)}]`;
  }

  object(fields: [key: string, json: string][], depth: number): string {
    return `{${this.#inside(
      fields.map(([key, json]) => this.string(key) + this.#colon + json),
      depth,
    )}}`;
  }

  #inside(items: string[], depth: number): string {
    if (items.length === 0) return "";
    return this.#lineAt(depth + 1) + items.join(this.separator(depth + 1)) + this.#lineAt(depth);
  }

  #lineAt(depth: number): string {
    return this.#newline && this.#newline + this.#indent.repeat(depth);
  }
}
