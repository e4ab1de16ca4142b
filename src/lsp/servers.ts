// Finds the language server for a file, among those that the workspace keeps.
import { ToolError } from "../errors.ts";
import { isWithin } from "../files/paths.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { extensionOf, findServer, languageFor } from "./languages.ts";
import { LanguageServer } from "./server.ts";

/** By root and extension. The extensions of one server share it. */
const serversOf = perWorkspace((workspace) => {
  const servers = new Map<string, LanguageServer>();
  const closeOutside = (roots: string[]): void => {
    for (const [key, server] of servers) {
      if (roots.includes(server.root)) continue;
      server.close();
      servers.delete(key);
    }
  };
  workspace.rootsListeners.push(() => closeOutside(workspace.settings.roots));
  workspace.onClose(() => closeOutside([]));
  return servers;
});

export function serverFor(path: string, workspace: Workspace): LanguageServer | undefined {
  const { settings } = workspace;
  // The outermost root has all the files that may use this one.
  const [root] = settings.roots.filter((each) => isWithin(each, path)).sort();
  if (!root) return undefined;
  const servers = serversOf(workspace);
  const keyOf = (extension: string): string => `${extension} ${root}`;
  const extension = extensionOf(path);
  const choice = servers.has(keyOf(extension)) ? undefined : findServer(extension, root, settings);
  if (choice) {
    const server = new LanguageServer(workspace, root, choice);
    for (const each of choice.extensions) servers.set(keyOf(each), server);
  }
  return servers.get(keyOf(extension));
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
