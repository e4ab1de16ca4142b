// The commands that may serve a project's files, in the order in which they are tried.
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { realPath } from "../files/lookup.ts";
import { peekAt } from "../files/peek.ts";
import { canExecute } from "../platform/executable.ts";
import type { Settings } from "../workspace/settings.ts";
import { type KnownServer, LANGUAGES, languageFor } from "./languages.ts";
import { foldersAround, type Place } from "./projects.ts";

export interface ServerCommand extends Omit<KnownServer, "program" | "args"> {
  /** What messages call it. */
  name: string;
  /** For bash, with `searchPath` as its PATH. */
  command: string;
}

function packagePrograms(place: Place): string[] {
  return foldersAround(place).map((folder) => join(folder, "node_modules", ".bin"));
}

/** The project's own packages come first, so that it is checked by the version that it uses. */
export function searchPath(place: Place): string[] {
  return [...packagePrograms(place), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)];
}

/** `tsc` is a language server only from version 7 on. Its package is beside the folder of a shim, or above a link. */
function isOldTypeScript(program: string): boolean {
  const places = [join(dirname(program), "../typescript"), join(dirname(realPath(program)), "..")];
  const manifest = places.map((folder) => peekAt(join(folder, "package.json"))).find(Boolean);
  return basename(program) === "tsc" && /"version":\s*"[0-6]\./.test(manifest?.toString() ?? "");
}

function installedCommands(servers: KnownServer[], place: Place): ServerCommand[] {
  const ownTsc = packagePrograms(place)
    .map((folder) => join(folder, "tsc"))
    .find(canExecute);
  // Only a server that runs the project's older TypeScript reports the errors that its build does.
  const first = ownTsc && isOldTypeScript(ownTsc) ? servers.filter(({ wrapsTsserver }) => wrapsTsserver) : [];
  return [...new Set([...first, ...servers])].flatMap(({ program, args = "", ...known }) =>
    [...new Set(searchPath(place))]
      .map((folder) => join(folder, program))
      .filter((path) => canExecute(path) && !isOldTypeScript(path))
      .map((path) => ({ ...known, name: program, command: `'${path.replaceAll("'", "'\\''")}' ${args}` })),
  );
}

/** The command that --lsp names, or else every known server that is installed. */
export function commandsFor(extension: string, place: Place, { lspCommands }: Settings): ServerCommand[] {
  const command = lspCommands.get(extension);
  if (!command) return installedCommands(languageFor(extension)?.servers ?? [], place);
  const words = command.split(/\s+/).filter((word) => /^[^=]+$/.test(word));
  const programs = words.map((word) => basename(word.replace(/["']/g, "")));
  const known = LANGUAGES.flatMap(({ servers }) => servers).filter(({ program }) => programs.includes(program));
  if (known.length === 0) return [{ name: programs[0] ?? command, command }];
  return known.map((server) => ({ ...server, name: server.program, command }));
}

/** The extensions that share a server with this one. */
export function extensionsWith(extension: string, { lspCommands }: Settings): string[] {
  const command = lspCommands.get(extension);
  if (command) return [...lspCommands.keys()].filter((each) => lspCommands.get(each) === command);
  return Object.keys(languageFor(extension)?.ids ?? {}).filter((each) => !lspCommands.has(each));
}
