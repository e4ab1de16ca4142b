import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { ToolError } from "../errors.ts";

/** One `cd`, with no second command, substitution or redirection that could take time. */
const LONE_CD = /^cd(?:[ \t](?:"(?:[^"`$]|\$(?!\())*"|'[^']*'|[^"'`;&|(<>\n])*)?;?$/;

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The working directory that `bash` calls share. */
export class WorkingDirectory {
  #path: string;
  #previous: string | undefined;
  /** Settles when every lone `cd` so far has ended. */
  #pendingCds: Promise<unknown> = Promise.resolve();
  #lastSequence = 0;
  #lastMoveSequence = 0;

  constructor(private readonly home: string) {
    this.#path = home;
  }

  get path(): string {
    return this.#path;
  }

  /** Where `cd -` leads. */
  get previous(): string | undefined {
    return this.#previous;
  }

  /**
   * Runs `work` in the current directory. `work` calls `moveTo` with the directory that its command ended in.
   * - Commands run in parallel. Only a lone `cd` is waited for, because it ends at once.
   * - If two commands change the directory, the one sent later wins, whichever ends last.
   */
  use<T>(script: string, work: (cwd: string, moveTo: (path: string) => void) => Promise<T>): Promise<T> {
    const sequence = ++this.#lastSequence;
    const result = this.#pendingCds.then(() => {
      const cwd = this.#requireExisting();
      return work(cwd, (path) => {
        if (!isAbsolute(path) || resolve(path) === cwd || sequence < this.#lastMoveSequence) return;
        this.#previous = cwd;
        this.#path = resolve(path);
        this.#lastMoveSequence = sequence;
      });
    });
    if (LONE_CD.test(script.trim())) this.#pendingCds = result.catch(() => {});
    return result;
  }

  /** If the directory has been deleted, goes back to the first root and returns a note that says so. */
  recover(): string | undefined {
    const gone = this.#path;
    if (isFolder(gone)) return undefined;
    this.#path = this.home;
    return `The working directory ${gone} is gone${gone === this.home ? "" : `, so it is now ${this.home}`}.`;
  }

  /** Throws if the directory is gone: a command such as `rm -r *` must not run in a folder it was not meant for. */
  #requireExisting(): string {
    const change = this.recover();
    if (change) throw new ToolError("not_found", `${change} Nothing was run. Check the command and send it again.`);
    return this.#path;
  }
}
