// Checks the language servers that the project's files need, and those that `--lsp` names.
import { join } from "node:path";
import { isTooWideForRoot } from "../../files/lookup.ts";
import { extensionOf, languageFor } from "../../lsp/languages.ts";
import { ANSWER_WAIT_MS } from "../../lsp/server.ts";
import { noServerFor, serverFor } from "../../lsp/servers.ts";
import { ripgrep, splitRecords } from "../../search/ripgrep.ts";
import { backgroundCall, type Call } from "../../workspace/call.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { check, type Diagnosis, type DoctorCheck, failed, messageOf, off, ok, warning } from "./check.ts";

/** So many files tell a project's languages. */
const MAX_FILES = 100_000;

/** One file for each server: the nearest to the top, or else a name that `--lsp` would serve. */
async function filesToServe({ workspace, signal }: Call): Promise<string[]> {
  const { roots, settings } = workspace;
  const byServer = new Map<unknown, string>();
  let count = 0;
  const receive = splitRecords("\0", (name) => {
    count++;
    const [path, extension] = [join(roots.first, name), extensionOf(name)];
    const server = settings.lspCommands.get(extension) ?? languageFor(extension);
    const known = byServer.get(server);
    const isBetter = !known || (path.length - known.length || (path < known ? -1 : 1)) < 0;
    if (server && isBetter && !roots.denies(path, false)) byServer.set(server, path);
  });
  const onOutput = (chunk: Buffer): boolean => receive(chunk) ?? count > MAX_FILES;
  if (!isTooWideForRoot(roots.first))
    await ripgrep(workspace, ["--files", "--no-hidden", "--no-require-git"], { cwd: roots.first, signal, onOutput });
  for (const [extension, command] of settings.lspCommands)
    byServer.getOrInsert(command, join(roots.first, `file.${extension}`));
  return [...byServer.values()].sort((a, b) => (extensionOf(a) < extensionOf(b) ? -1 : 1));
}

/** A server can run the project's code, so it is started only with `--enable lsp`. */
async function serverOf(path: string, call: Call): Promise<Diagnosis> {
  const isEnabled = call.workspace.settings.groups.includes("lsp");
  const server = serverFor(path, call.workspace);
  if (!server) return (isEnabled ? warning : off)(noServerFor(path));
  const files = `.${extensionOf(path)} files`;
  if (!isEnabled) return off(`${server.name} is installed for ${files}. Add --enable lsp to try it, and to use it.`);
  try {
    await server.use(call, ANSWER_WAIT_MS, async () => {});
    return ok(`${server.name} starts, for ${files}.`);
  } catch (error) {
    return failed(`For ${files}: ${messageOf(error)}`);
  } finally {
    await server.stop();
  }
}

export function checkLanguageServers(workspace: Workspace): Promise<DoctorCheck[]> {
  const call = backgroundCall("doctor", workspace);
  return check("lsp", async () => Promise.all((await filesToServe(call)).map((path) => serverOf(path, call))));
}
