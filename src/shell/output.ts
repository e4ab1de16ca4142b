import { MIB } from "../limits.ts";
import { countLf } from "../text/count-lf.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Artifact } from "./artifacts.ts";
import { headAndTail, tailOf } from "./head-and-tail.ts";
import { TerminalCleaner } from "./terminal-cleaner.ts";

/** No result shows more than this, whatever its budget. */
const MAX_SHOWN_BYTES = 16 * MIB;

export interface Excerpt {
  output: string;
  truncated?: true;
  artifact?: string;
  notes: string[];
}

/**
 * One output stream of a command, as plain text. The first and last `bufferBytes` stay in memory. Longer output is also
 * saved whole to an artifact, unless `onlyTail` is set.
 */
export class Output {
  readonly #cleaner = new TerminalCleaner();
  readonly #bufferBytes: number;
  readonly #start: Buffer[] = [];
  readonly #end: Buffer[] = [];
  #endSize = 0;
  #size = 0;
  #newlines = 0;
  #artifact: Artifact | undefined;
  #ended = false;

  constructor(
    private readonly workspace: Workspace,
    bufferBytes: number,
    private readonly options: { onlyTail?: boolean } = {},
  ) {
    this.#bufferBytes = Math.min(bufferBytes, MAX_SHOWN_BYTES);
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

  /** Starts saving to an artifact now, without waiting for the output to outgrow the buffer. */
  save(): Artifact {
    if (this.#artifact) return this.#artifact;
    this.#artifact = new Artifact(this.workspace);
    this.#artifact.write(Buffer.concat(this.#start));
    if (this.#ended) this.#artifact.close();
    return this.#artifact;
  }

  /** The output so far, or its head and tail if it is over `budget`. */
  excerpt(budget: number): Excerpt {
    const maxBytes = Math.min(budget, this.#bufferBytes);
    const start = Buffer.concat(this.#start);
    const truncated = this.#size > maxBytes || undefined;
    const { address, warning } = (truncated ? this.save() : this.#artifact) ?? {};
    const output = truncated
      ? headAndTail(
          { start, end: Buffer.concat(this.#end), size: this.#size, newlines: this.#newlines },
          maxBytes,
          address,
        )
      : start.toString();
    return { output, truncated, artifact: address, notes: warning ? [warning] : [] };
  }

  tail(maxBytes: number): string {
    return tailOf(Buffer.concat(this.#end), Math.min(maxBytes, this.#bufferBytes)).toString();
  }

  #add(text: string): void {
    if (text === "") return;
    const bytes = Buffer.from(text);
    if (this.#size + bytes.length > this.#bufferBytes && !this.options.onlyTail) this.save();
    this.#artifact?.write(bytes);
    if (this.#size <= this.#bufferBytes) this.#start.push(bytes);
    this.#size += bytes.length;
    this.#newlines += countLf(bytes);
    this.#end.push(bytes);
    this.#endSize += bytes.length;
    while (this.#endSize - (this.#end[0]?.length ?? 0) > this.#bufferBytes)
      this.#endSize -= this.#end.shift()?.length ?? 0;
  }
}
