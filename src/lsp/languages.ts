// The languages whose servers are found without being named, what is particular to each, and which command serves a file.

import { basename, delimiter, dirname, extname, isAbsolute, join } from "node:path";
import { realPath } from "../files/lookup.ts";
import { peekAt } from "../files/peek.ts";
import { canExecute } from "../platform/executable.ts";
import type { Settings } from "../workspace/settings.ts";
import { C_IMPORTS, GO_IMPORTS, type ImportRules, PYTHON_IMPORTS, SCRIPT_IMPORTS } from "./imports.ts";

interface KnownServer {
  program: string;
  args?: string;
  env?: Record<string, string>;
  /** The `initializationOptions`, which also answer `workspace/configuration`. */
  options?: object;
  /** Whether it answers before it has loaded the project, and sends `experimental/serverStatus` once it has. */
  reportsStatus?: boolean;
}

interface ServedLanguage {
  /** The protocol's language id for each file extension. */
  ids: Record<string, string>;
  /** The first that is installed is used. */
  servers: KnownServer[];
  install: string;
  /** The names of other files that the server reads. */
  projectFiles: string[];
  /** When one of these changes, packages have been installed where no change is seen, so the server starts again. */
  lockFiles?: string[];
  /** Without these, any file may depend on any other. */
  imports?: ImportRules;
}

export interface ServerChoice extends Pick<KnownServer, "env" | "options" | "reportsStatus"> {
  /** What messages call it. */
  name: string;
  /** For bash, with `searchPath` as its PATH. */
  command: string;
  extensions: string[];
  language: ServedLanguage | undefined;
}

const LANGUAGES: ServedLanguage[] = [
  {
    ids: {
      ts: "typescript",
      mts: "typescript",
      cts: "typescript",
      tsx: "typescriptreact",
      js: "javascript",
      mjs: "javascript",
      cjs: "javascript",
      jsx: "javascriptreact",
    },
    servers: [
      // Left to itself, each of these fetches typings from the network.
      { program: "tsc", args: "--lsp --stdio", options: { disableAutomaticTypeAcquisition: true } },
      { program: "tsgo", args: "--lsp --stdio", options: { disableAutomaticTypeAcquisition: true } },
      { program: "typescript-language-server", args: "--stdio", options: { disableAutomaticTypingAcquisition: true } },
    ],
    install: "TypeScript 7 or typescript-language-server",
    projectFiles: ["tsconfig*.json", "jsconfig*.json", "package.json"],
    lockFiles: ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
    imports: SCRIPT_IMPORTS,
  },
  {
    ids: { py: "python", pyi: "python" },
    servers: [
      { program: "pyright-langserver", args: "--stdio" },
      { program: "basedpyright-langserver", args: "--stdio" },
    ],
    install: "pyright",
    projectFiles: ["pyrightconfig.json", "pyproject.toml"],
    lockFiles: ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"],
    imports: PYTHON_IMPORTS,
  },
  {
    ids: { go: "go" },
    servers: [{ program: "gopls", options: { pullDiagnostics: true } }],
    install: "gopls",
    projectFiles: ["go.mod", "go.sum", "go.work"],
    imports: GO_IMPORTS,
  },
  {
    ids: { rs: "rust" },
    servers: [
      {
        program: "rust-analyzer",
        // `cargo check` sees only the disk, so it cannot say what was wrong before a change. Without it, names that do
        // not resolve are found only by the experimental checks.
        options: { checkOnSave: false, diagnostics: { experimental: { enable: true } } },
        reportsStatus: true,
      },
    ],
    install: "rust-analyzer",
    projectFiles: ["Cargo.toml", "Cargo.lock"],
  },
  {
    ids: { c: "c", h: "c", cc: "cpp", cpp: "cpp", cxx: "cpp", hh: "cpp", hpp: "cpp", hxx: "cpp" },
    // Debian and Ubuntu put the version in the name.
    servers: ["", "-22", "-21", "-20", "-19", "-18", "-17", "-16", "-15", "-14"].map((version) => ({
      program: `clangd${version}`,
      // Without the first flag, clangd reads a header from the disk even if we have sent it another text.
      env: { CLANGD_FLAGS: `--use-dirty-headers --log=error ${process.env.CLANGD_FLAGS ?? ""}` },
    })),
    install: "clangd",
    projectFiles: ["compile_commands.json", "compile_flags.txt", ".clangd"],
    imports: C_IMPORTS,
  },
];

export function extensionOf(path: string): string {
  return extname(path).slice(1);
}

export function languageFor(extension: string): ServedLanguage | undefined {
  return LANGUAGES.find(({ ids }) => Object.hasOwn(ids, extension));
}

/** Whether the file is in one of these languages, so that it is worth saying when it has no server. */
export function hasKnownLanguage(path: string): boolean {
  return languageFor(extensionOf(path)) !== undefined;
}

/** The root's own packages come first, so that a project is checked by the version that it uses. */
export function searchPath(root: string): string[] {
  return [join(root, "node_modules", ".bin"), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)];
}

/** `tsc` is a language server only from version 7 on. Its package is beside the folder of a shim, or above a link. */
function isOldTypeScript(program: string): boolean {
  const places = [join(dirname(program), "../typescript"), join(dirname(realPath(program)), "..")];
  const manifest = places.map((folder) => peekAt(join(folder, "package.json"))).find(Boolean);
  return /"version":\s*"[0-6]\./.test(manifest?.toString() ?? "");
}

function isInstalled({ program }: KnownServer, root: string): boolean {
  const found = searchPath(root)
    .map((folder) => join(folder, program))
    .find(canExecute);
  return !!found && !(program === "tsc" && isOldTypeScript(found));
}

/** The command that --lsp names, or else a known server that is installed. */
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
