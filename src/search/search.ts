import { sep } from "node:path";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { ProgramOptions } from "../platform/run-program.ts";
import { Slots } from "../platform/slots.ts";
import { isAscii } from "../text/characters.ts";
import { encodingName } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import { pathFrom } from "../workspace/paths.ts";
import { type FileFilter, fileFilter } from "./globs.ts";
import { ripgrep } from "./ripgrep.ts";
import { type Scope, scopesOf } from "./scope.ts";

/** The arguments that say which files to search, and how to decode them. */
export interface Selection {
  path?: string;
  glob?: string;
  type?: string;
  include_ignored?: boolean;
  encoding?: string;
}

/** ripgrep uses every core, so more at once would only take more memory. */
const slots = new Slots(4);
const PROGRESS_EVERY_MS = 250;

/** One search under way. Its signal fires on a cancel, at the time limit, or when it is over. */
export class Search {
  readonly notes: string[] = [];
  readonly scopes: Scope[];
  /** Undefined for UTF-8, which is searched as the bytes that it is. */
  readonly encoding: string | undefined;
  readonly #filters = new Map<Scope, FileFilter>();

  constructor(
    readonly selection: Selection,
    readonly call: Call,
    readonly signal: AbortSignal,
  ) {
    const { path, glob, type, encoding = "utf-8" } = selection;
    if (type && !/^[\w+-]{1,100}$/.test(type)) {
      throw new ToolError("invalid_arguments", "type takes one name, such as ts, py, go or rust. For more, pass glob.");
    }
    this.scopes = scopesOf(path, call.workspace, this.notes);
    this.encoding = encodingName(encoding) === "utf-8" ? undefined : encodingName(encoding);
    if (glob !== undefined) for (const scope of this.scopes) this.#filters.set(scope, fileFilter(glob, scope.root));
  }

  fitsGlob(scope: Scope, path: string): boolean {
    const filter = this.#filters.get(scope);
    if (!filter) return true;
    const inScope = pathFrom(scope.path, path);
    const spellings = [inScope, pathFrom(scope.root, path)];
    return filter(scope.link ? [...spellings, `${scope.link}/${inScope}`] : spellings);
  }

  get #cwd(): string {
    return this.scopes[0]?.root ?? "";
  }

  /** `path` from where ripgrep runs. It resolves each path that it prints, at one system call for each folder in it. */
  shortened(path: string): string {
    return path.startsWith(this.#cwd + sep) ? `.${path.slice(this.#cwd.length)}` : path;
  }

  ripgrep(args: string[], onOutput: ProgramOptions["onOutput"], cwd = this.#cwd): Promise<void> {
    const encoding = this.encoding ? [`--encoding=${this.encoding}`] : [];
    return ripgrep(this.call.workspace, [...encoding, ...args], { cwd, signal: this.signal, onOutput });
  }

  /** Why a search for `text` may have found nothing, though a file holds it. */
  noteWhatWasMissed(text: string): void {
    this.noteIgnoreRules();
    if (this.selection.encoding || isAscii(text)) return;
    this.notes.push("Files without a BOM were searched as UTF-8. For others, pass encoding.");
  }

  /** What an empty result has to say about the files that were not looked at. */
  noteIgnoreRules(): void {
    const nextStep = "Pass include_ignored: true, or name one as path.";
    if (this.selection.include_ignored || this.scopes.every(({ isFile }) => isFile)) return;
    this.notes.push(`Ignore rules such as .gitignore applied, so ignored files were left out. ${nextStep}`);
  }
}

function timeout(): ToolError {
  const nextStep = "Narrow it with path or glob.";
  return new ToolError("timeout", `The search took over ${LIMITS.work_ms / 1000} s and was stopped. ${nextStep}`);
}

export function runSearch<T>(selection: Selection, call: Call, work: (search: Search) => Promise<T>): Promise<T> {
  return slots.run(call.signal, async () => {
    const stop = new AbortController();
    const cancel = (): void => stop.abort(cancelled());
    call.signal.addEventListener("abort", cancel);
    const start = performance.now();
    // A walk does not know how much is left, so progress is the part of the time limit that is used.
    const ticker = setInterval(() => {
      const elapsed = Math.round(performance.now() - start);
      if (elapsed >= LIMITS.work_ms) stop.abort(timeout());
      else call.progress(elapsed, LIMITS.work_ms);
    }, PROGRESS_EVERY_MS);
    try {
      return await work(new Search(selection, call, stop.signal));
    } finally {
      clearInterval(ticker);
      call.signal.removeEventListener("abort", cancel);
      // Where one of two ripgreps has failed, the other is still running.
      cancel();
    }
  });
}
