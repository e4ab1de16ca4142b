// The languages whose servers are found without being named, and what is particular to each.
import { extname } from "node:path";
import { C_IMPORTS, GO_IMPORTS, type ImportRules, PYTHON_IMPORTS, SCRIPT_IMPORTS } from "./imports.ts";
import {
  goProject,
  type Place,
  type ProjectRule,
  pyrightOptions,
  pythonProject,
  rustProject,
  SCRIPT_LOCK_FILES,
  scriptProject,
  virtualenvStamp,
} from "./projects.ts";

export interface KnownServer {
  program: string;
  args?: string;
  env?: Record<string, string>;
  /** The `initializationOptions`, which also answer `workspace/configuration`. */
  options?(place: Place): object;
  /** Whether it answers before it has loaded the project, and sends `experimental/serverStatus` once it has. */
  reportsStatus?: boolean;
  /** Whether it passes requests on to tsserver, which is the only way to learn that a file has no errors. */
  wrapsTsserver?: boolean;
}

export interface ServedLanguage {
  /** The protocol's language id for each file extension. */
  ids: Record<string, string>;
  /** The first that is installed and starts is used. */
  servers: KnownServer[];
  install: string;
  project?: ProjectRule;
  /** The names of other files that the server reads. */
  projectFiles: string[];
  /** When one of these changes, packages have been installed where no change is seen, so the server starts again. */
  lockFiles?: string[];
  /** Changes when packages have been installed with no lock file. */
  packagesStamp?(place: Place): string;
  /** Whether a server's rename covers only one build, so that other files must be asked about one by one. */
  hasBuildVariants?: boolean;
  /** Without these, any file may depend on any other. */
  imports?: ImportRules;
}

/** Left to itself, TypeScript 7 fetches typings from the network, and calls some errors that fail a build warnings. */
const tscOptions = (): object => ({ disableAutomaticTypeAcquisition: true, reportStyleChecksAsWarnings: false });
/** Without the first flag, clangd reads a header from the disk even if we have sent it another text. */
const CLANGD_FLAGS = "--use-dirty-headers --log=error --limit-references=0";

export const LANGUAGES: ServedLanguage[] = [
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
      { program: "tsc", args: "--lsp --stdio", options: tscOptions },
      { program: "tsgo", args: "--lsp --stdio", options: tscOptions },
      {
        program: "typescript-language-server",
        args: "--stdio",
        // While a project loads, the syntax server would answer, from the open files alone.
        options: () => ({ disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } }),
        wrapsTsserver: true,
      },
    ],
    install: "TypeScript 7 or typescript-language-server",
    project: scriptProject,
    projectFiles: ["tsconfig*.json", "jsconfig*.json", "package.json"],
    lockFiles: SCRIPT_LOCK_FILES,
    imports: SCRIPT_IMPORTS,
  },
  {
    ids: { py: "python", pyi: "python" },
    servers: [
      { program: "pyright-langserver", args: "--stdio", options: pyrightOptions },
      { program: "basedpyright-langserver", args: "--stdio", options: pyrightOptions },
    ],
    install: "pyright",
    project: pythonProject,
    projectFiles: ["pyrightconfig.json", "pyproject.toml"],
    lockFiles: ["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"],
    packagesStamp: virtualenvStamp,
    imports: PYTHON_IMPORTS,
  },
  {
    ids: { go: "go" },
    servers: [{ program: "gopls", options: () => ({ pullDiagnostics: true }) }],
    install: "gopls",
    project: goProject,
    projectFiles: ["go.mod", "go.sum", "go.work"],
    hasBuildVariants: true,
    imports: GO_IMPORTS,
  },
  {
    ids: { rs: "rust" },
    servers: [
      {
        program: "rust-analyzer",
        // `cargo check` sees only the disk, so it cannot say what was wrong before a change. Without it, names that do
        // not resolve are found only by the experimental checks.
        options: () => ({ checkOnSave: false, diagnostics: { experimental: { enable: true } } }),
        reportsStatus: true,
      },
    ],
    install: "rust-analyzer",
    project: rustProject,
    projectFiles: ["Cargo.toml", "Cargo.lock"],
  },
  {
    ids: { c: "c", h: "c", cc: "cpp", cpp: "cpp", cxx: "cpp", hh: "cpp", hpp: "cpp", hxx: "cpp" },
    // Debian and Ubuntu put the version in the name. An old clangd does not start with the flag for renames.
    servers: [`${CLANGD_FLAGS} --rename-file-limit=0`, CLANGD_FLAGS].flatMap((flags) =>
      ["", "-22", "-21", "-20", "-19", "-18", "-17", "-16", "-15", "-14"].map((version) => ({
        program: `clangd${version}`,
        env: { CLANGD_FLAGS: `${flags} ${process.env.CLANGD_FLAGS ?? ""}` },
      })),
    ),
    install: "clangd",
    projectFiles: ["compile_commands.json", "compile_flags.txt", ".clangd"],
    hasBuildVariants: true,
    imports: C_IMPORTS,
  },
];

/** The extensions of other languages for each of the protocol's ids, where the id is not the extension. */
const OTHER_IDS: Record<string, string> = {
  bat: "cmd",
  bibtex: "bib",
  clojure: "clj cljs cljc edn",
  coffeescript: "coffee",
  csharp: "cs csx",
  diff: "patch",
  elixir: "ex exs",
  erlang: "erl hrl",
  fsharp: "fs fsi fsx",
  groovy: "gradle",
  handlebars: "hbs",
  haskell: "hs",
  html: "htm",
  jade: "pug",
  julia: "jl",
  kotlin: "kt kts",
  latex: "tex",
  makefile: "mk",
  markdown: "md",
  "objective-c": "m",
  "objective-cpp": "mm",
  ocaml: "ml mli",
  perl: "pl pm",
  powershell: "ps1 psm1 psd1",
  r: "R",
  razor: "cshtml",
  ruby: "rb rake gemspec",
  scala: "sc sbt",
  shaderlab: "shader",
  shellscript: "sh bash zsh ksh",
  terraform: "tf",
  xsl: "xslt",
  yaml: "yml",
};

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

export function languageIdOf(path: string): string {
  const extension = extensionOf(path);
  const other = Object.keys(OTHER_IDS).find((id) => OTHER_IDS[id]?.split(" ").includes(extension));
  return languageFor(extension)?.ids[extension] ?? other ?? extension;
}
