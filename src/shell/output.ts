import { MIB } from "../limits.ts";
import { countLf } from "../text/count-lf.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Artifact } from "./artifacts.ts";
import { Cleaner } from "./clean.ts";
import { headAndTail, tailOf } from "./excerpt.ts";

/** The most that one result shows, whatever its budget. */
const MOST_SHOWN_BYTES = 16 * MIB;

export interface Excerpt {
  output: string;
  truncated?: true;
  artifact?: string;
  notes: string[];
}

/** One stream of a command, as plain text. Memory holds `held` bytes of each end, and an artifact the whole. */
export class Output {
  readonly #cleaner = new Cleaner();
  readonly #held: number;
  readonly #start: Buffer[] = [];
  readonly #end: Buffer[] = [];
  #endSize = 0;
  #size = 0;
  #newlines = 0;
  #artifact: Artifact | undefined;
  #ended = false;

  constructor(
    private readonly workspace: Workspace,
    held: number,
    private readonly options: { onlyTail?: boolean } = {},
  ) {
    this.#held = Math.min(held, MOST_SHOWN_BYTES);
  }

  write(chunk: Buffer): void {
    this.#add(this.#cleaner.push(chunk));
  }

  end(): void {
    if (this.#ended) return;
    this.#add(this.#cleaner.end());
    this.#ended = true;
    this.#artifact?.close();
  }

  /** Starts the artifact now. It would otherwise start only when something would be lost without it. */
  save(): Artifact {
    if (this.#artifact) return this.#artifact;
    this.#artifact = new Artifact(this.workspace);
    this.#artifact.write(Buffer.concat(this.#start));
    if (this.#ended) this.#artifact.close();
    return this.#artifact;
  }

  /** All of it so far, or its head and tail if that is over `budget`. */
  excerpt(budget: number): Excerpt {
    const most = Math.min(budget, this.#held);
    const start = Buffer.concat(this.#start);
    const truncated = this.#size > most || undefined;
    const { address, shortfall } = (truncated ? this.save() : this.#artifact) ?? {};
    const output = truncated
      ? headAndTail({ start, end: Buffer.concat(this.#end), size: this.#size, newlines: this.#newlines }, most, address)
      : start.toString();
    return { output, truncated, artifact: address, notes: shortfall ? [shortfall] : [] };
  }

  tail(most: number): string {
    return tailOf(Buffer.concat(this.#end), Math.min(most, this.#held)).toString();
  }

  #add(text: string): void {
    if (text === "") return;
    const bytes = Buffer.from(text);
    if (this.#size + bytes.length > this.#held && !this.options.onlyTail) this.save();
    this.#artifact?.write(bytes);
    if (this.#size <= this.#held) this.#start.push(bytes);
    this.#size += bytes.length;
    this.#newlines += countLf(bytes);
    this.#end.push(bytes);
    this.#endSize += bytes.length;
    while (this.#endSize - (this.#end[0]?.length ?? 0) > this.#held) this.#endSize -= this.#end.shift()?.length ?? 0;
  }
}
