import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { History } from "./history.ts";
import { Matches } from "./matches.ts";
import { Roots } from "./roots.ts";
import { Session } from "./session.ts";
import type { Settings } from "./settings.ts";

/** Everything that outlives a call. */
export class Workspace {
  readonly roots: Roots;
  readonly session: Session;
  readonly history = new History();
  readonly matches = new Matches();

  constructor(readonly settings: Settings) {
    const { roots, allowRead, deny, stateDir } = settings;
    // A root may hold the state folder, and what is in these two is run or relied on.
    const sealed = [join(stateDir, "bin"), join(stateDir, "recovery")];
    this.roots = new Roots({ roots, allowRead, deny, sealed });
    this.session = new Session(settings.stateless);
  }

  /** A folder of our own under the state folder, made on first use. */
  stateFolder(...names: string[]): string {
    const folder = join(this.settings.stateDir, ...names);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  /** Carries what is remembered of a file, or of the files in a folder, to its new path. */
  moved(from: string, to: string): void {
    this.session.move(from, to);
    this.history.move(from, to);
    this.matches.move(from, to);
  }
}

/** State that belongs to a workspace but to a higher layer, such as an index or a job table. Made on first use. */
export function perWorkspace<T>(create: (workspace: Workspace) => T): (workspace: Workspace) => T {
  const made = new WeakMap<Workspace, T>();
  return (workspace) => {
    if (!made.has(workspace)) made.set(workspace, create(workspace));
    return made.get(workspace) as T;
  };
}
