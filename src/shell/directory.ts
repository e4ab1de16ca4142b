import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { ToolError } from "../errors.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

const MAY_MOVE = /(?<![\w./-])(cd|pushd)(?![\w./-])/;
const LONGEST_WAIT_MS = 1000;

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
  /** Settles when the commands so far that may change it have had their chance. */
  #moves: Promise<unknown> = Promise.resolve();
  #arrivals = 0;
  #lastMover = 0;

  constructor(private readonly home: string) {
    this.#path = home;
  }

  get path(): string {
    return this.#path;
  }

  /**
   * Runs `work` in the directory. Commands run side by side, but `cd sub` and `make` sent together must not race: so a
   * command with a `cd` in it holds later ones until it ends, or for a second if it is a long one.
   */
  use<T>(script: string, work: (cwd: string, moveTo: (path: string) => void) => Promise<T>): Promise<T> {
    const arrival = ++this.#arrivals;
    const turn = this.#moves;
    const result = turn.then(() => {
      const cwd = this.#existing();
      return work(cwd, (path) => {
        if (!isAbsolute(path) || resolve(path) === cwd || arrival < this.#lastMover) return;
        this.#path = resolve(path);
        this.#lastMover = arrival;
      });
    });
    if (MAY_MOVE.test(script)) {
      const longest = turn.then(() => new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS)));
      this.#moves = Promise.race([result.catch(() => {}), longest]);
    }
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
