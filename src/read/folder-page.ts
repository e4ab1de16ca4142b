import { firstBytes } from "../text/characters.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadResult } from "./result.ts";

/** One page of a folder's outline or conflicts. Each file is one entry, which `offset` and `limit` count as a line. */
export class FolderPage {
  /** The number of the first entry, from 1. */
  readonly first: number;
  isFull = false;
  readonly #entries: string[] = [];
  #room: number;

  constructor(
    private readonly located: LocatedFolder,
    private readonly request: { offset?: number; limit?: number },
    private readonly call: Call,
  ) {
    this.first = Math.max(1, request.offset ?? 1);
    this.#room = call.budget;
  }

  /** Returns whether the entry got in. The first always does, so that paging makes progress. */
  add(entry: string): boolean {
    if (this.isFull) return false;
    this.#room -= Buffer.byteLength(entry) + 1;
    const fits = this.#room >= 0 || this.#entries.length === 0;
    if (fits) this.#entries.push(entry);
    this.isFull = this.#room < 0 || this.#entries.length === this.request.limit;
    return fits;
  }

  result(kind: "outline" | "conflicts", total: number): ReadResult {
    const { folder, notes } = this.located;
    const { length } = this.#entries;
    const end = this.first + length - 1;
    const isPastTheEnd = length === 0 && total > 0;
    return {
      path: folder,
      kind,
      revision: null,
      start_line: length > 0 ? this.first : 0,
      end_line: length > 0 ? end : 0,
      total_lines: total,
      next_offset: end < total ? end + 1 : null,
      truncated: (end < total && this.#room < 0) || undefined,
      content: firstBytes(this.#entries.join("\n"), this.call.budget),
      notes: isPastTheEnd ? [...notes, `That is past the end: the list has ${counted(total, "file")}.`] : [...notes],
    };
  }
}
