// Chooses the command that serves a file: the one that --lsp names, or else a known server that is installed.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { canExecute } from "../platform/executable.ts";
import type { Settings } from "../workspace/settings.ts";
import { type KnownServer, LANGUAGES, type Language, languageFor } from "./languages.ts";

export interface ServerChoice extends Pick<KnownServer, "env" | "options" | "reportsStatus"> {
  /** What messages call it. */
  name: string;
  /** For bash, with `searchPath` as its PATH. */
  command: string;
  extensions: string[];
  language: Language | undefined;
}

/** The root's own packages come first, so that a project is checked by the version that it uses. */
export function searchPath(root: string): string[] {
  return [join(root, "node_modules", ".bin"), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)];
}

/** `tsc` is a language server only from version 7 on. Its package is beside the folder of a shim, or above a link. */
function isOldTypeScript(program: string): boolean {
  const places = [join(dirname(program), "../typescript"), join(dirname(realpathSync(program)), "..")];
  const manifest = places.map((folder) => join(folder, "package.json")).find(existsSync);
  return !!manifest && /"version":\s*"[0-6]\./.test(readFileSync(manifest, "utf8"));
}

function isInstalled({ program }: KnownServer, root: string): boolean {
  const found = searchPath(root)
    .map((folder) => join(folder, program))
    .find(canExecute);
  return !!found && !(program === "tsc" && isOldTypeScript(found));
}

export function findServer(extension: string, root: string, { lspCommands }: Settings): ServerChoice | undefined {
  const language = languageFor(extension);
  const command = lspCommands.get(extension);
  if (command) {
    const name = basename(command.split(/\s+/).find((word) => /^[^=]+$/.test(word)) ?? command);
    const known = LANGUAGES.flatMap(({ servers }) => servers).find(({ program }) => program === name);
    const extensions = [...lspCommands.keys()].filter((each) => lspCommands.get(each) === command);
    return { ...known, name, command, extensions, language };
  }
  const known = language?.servers.find((server) => isInstalled(server, root));
  if (!language || !known) return undefined;
  const extensions = Object.keys(language.ids).filter((each) => !lspCommands.has(each));
  return { ...known, name: known.program, command: `${known.program} ${known.args ?? ""}`, extensions, language };
}
