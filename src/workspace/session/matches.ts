import { ToolError } from "../../errors.ts";
import { afterMove } from "../../files/paths.ts";
import { LIMITS } from "../../limits.ts";
import { randomHex } from "../../platform/hash.ts";
import { quoted } from "../../text/wording.ts";

/** A search hit. The search also puts the file's bytes in the history, so that the line can be followed if it moves. */
export interface Match {
  path: string;
  revision: string;
  line: number;
  /** The line's text, or its start if it is long: the fallback for when the old bytes are no longer held. */
  text: string;
  /** The `encoding` that the search was given. */
  encoding: string | undefined;
  /** For a hit in a document, the page and the mode of the read in which `line` counts. */
  page?: number;
  mode?: "document";
}

export class Matches {
  readonly #byId = new Map<string, Match>();

  add(match: Match): string {
    let id: string;
    do id = `match-${randomHex(8)}`;
    while (this.#byId.has(id));
    // The text is copied, because a slice keeps alive the whole string that it was cut from.
    this.#byId.set(id, { ...match, text: Buffer.from(match.text).toString() });
    const [oldest] = this.#byId.keys();
    if (oldest && this.#byId.size > LIMITS.match_ids) this.#byId.delete(oldest);
    return id;
  }

  get(id: string): Match {
    const match = this.#byId.get(id);
    if (match) return match;
    throw new ToolError(
      "unknown_match",
      `${quoted(id)} is not among the newest ${LIMITS.match_ids} match ids of this process. Run search_local again.`,
      { match_id: id },
    );
  }

  move(from: string, to: string): void {
    for (const match of this.#byId.values()) match.path = afterMove(match.path, from, to);
  }
}
