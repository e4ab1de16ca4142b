// The language servers of a workspace: one for each language of each project, of which only a few run at once.
import { ToolError } from "../errors.ts";
import { isWithin } from "../files/paths.ts";
import { limitedTo } from "../turns.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { commandsFor } from "./commands.ts";
import { extensionOf, languageFor } from "./languages.ts";
import { foldersUpTo } from "./projects.ts";
import { LanguageServer } from "./server.ts";

/** A server may take a gigabyte, and a root may have hundreds of projects. */
const MAX_RUNNING = 6;

export class ServerPool {
  /** By extension and project. The extensions of one server share it. */
  readonly byKey = new Map<string, LanguageServer>();
  readonly #turns = limitedTo(MAX_RUNNING);
  /** The servers that may be running and have no question, from the one that has waited longest. */
  readonly #idle = new Set<LanguageServer>();
  #busy = 0;

  /** Runs `work` once there is room for `server`, which idle servers are stopped to make. */
  withRoomFor<T>(server: LanguageServer, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return this.#turns(signal, async () => {
      this.#busy++;
      try {
        for (const each of this.#idle) if (each === server || !each.isRunning) this.#idle.delete(each);
        const surplus = [...this.#idle].slice(0, Math.max(0, this.#idle.size + this.#busy - MAX_RUNNING));
        await Promise.all(surplus.map((each) => each.stop()));
        return await work();
      } finally {
        this.#busy--;
        this.#idle.add(server);
      }
    });
  }

  closeOutside(roots: string[]): void {
    for (const [key, server] of this.byKey) {
      if (roots.includes(server.root)) continue;
      server.close();
      this.byKey.delete(key);
    }
  }
}

const poolOf = perWorkspace((workspace) => {
  const pool = new ServerPool();
  workspace.rootsListeners.push(() => pool.closeOutside(workspace.settings.roots));
  workspace.onClose(() => pool.closeOutside([]));
  return pool;
});

/** Those that have been needed so far. */
export function knownServers(workspace: Workspace): Set<LanguageServer> {
  return new Set(poolOf(workspace).byKey.values());
}

export function serverFor(path: string, workspace: Workspace): LanguageServer | undefined {
  const { settings } = workspace;
  // The outermost root has all the files that may use this one.
  const [root] = settings.roots.filter((each) => isWithin(each, path)).sort();
  if (!root || root === path) return undefined;
  const pool = poolOf(workspace);
  const extension = extensionOf(path);
  const place = { root, project: languageFor(extension)?.project?.(foldersUpTo(root, path)) ?? root };
  const keyOf = (each: string): string => JSON.stringify([each, place]);
  const [command] = pool.byKey.has(keyOf(extension)) ? [] : commandsFor(extension, place, settings);
  if (command) {
    const server = new LanguageServer(workspace, pool, place, extension, command.name);
    for (const each of server.extensions) pool.byKey.set(keyOf(each), server);
  }
  return pool.byKey.get(keyOf(extension));
}

/** Says that a file has no server, and how to get one. */
export function noServerFor(path: string): string {
  const extension = extensionOf(path);
  if (!extension) return "Language servers are chosen by file extension, and this file has none.";
  const install = languageFor(extension)?.install;
  const nextStep = install ? `Install ${install}.` : `Install one, and name it with --lsp ${extension}=COMMAND.`;
  return `There is no language server for .${extension} files. ${nextStep}`;
}

export function requireServer(path: string, workspace: Workspace): LanguageServer {
  const server = serverFor(path, workspace);
  if (server) return server;
  const isInRoot = workspace.settings.roots.some((root) => isWithin(root, path));
  throw new ToolError("unsupported", isInRoot ? noServerFor(path) : "Language servers run only in the roots.", {
    path,
  });
}
