import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { ToolError } from "../errors.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

/** One `cd`, with no second command, substitution or redirection that could take time. */
const ONLY_MOVES = /^cd(?:[ \t](?:"(?:[^"`$]|\$(?!\())*"|'[^']*'|[^"'`;&|(<>\n])*)?;?$/;

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The working directory that `bash` calls share. */
class WorkingDirectory {
  #path: string;
  #previous: string | undefined;
  /** Settles when every lone `cd` so far has ended. */
  #moves: Promise<unknown> = Promise.resolve();
  #arrivals = 0;
  #lastMover = 0;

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

  /** Runs `work` in the directory. No command waits for another, but for a lone `cd`, which ends at once. */
  use<T>(script: string, work: (cwd: string, moveTo: (path: string) => void) => Promise<T>): Promise<T> {
    const arrival = ++this.#arrivals;
    const result = this.#moves.then(() => {
      const cwd = this.#existing();
      return work(cwd, (path) => {
        if (!isAbsolute(path) || resolve(path) === cwd || arrival < this.#lastMover) return;
        this.#previous = cwd;
        this.#path = resolve(path);
        this.#lastMover = arrival;
      });
    });
    if (ONLY_MOVES.test(script.trim())) this.#moves = result.catch(() => {});
    return result;
  }

  /** Goes back to the first root if the directory is gone, and says so. */
  recover(): string | undefined {
    const gone = this.#path;
    if (isFolder(gone)) return undefined;
    this.#path = this.home;
    return `The working directory ${gone} is gone${gone === this.home ? "" : `, so it is now ${this.home}`}.`;
  }

  /** A command that was meant for one folder, such as `rm -r *`, must not run in another unannounced. */
  #existing(): string {
    const change = this.recover();
    if (change) throw new ToolError("not_found", `${change} Nothing was run. Check the command and send it again.`);
    return this.#path;
  }
}

export const directoryOf: (workspace: Workspace) => WorkingDirectory = perWorkspace(
  ({ roots }) => new WorkingDirectory(roots.first),
);
