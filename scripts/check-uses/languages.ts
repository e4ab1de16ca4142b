// Each language's server and compiler. They are run from PATH.
import { spawnSync } from "node:child_process";
import { relative, resolve } from "node:path";

export interface CompileError {
  /** As `path:line`. */
  place: string;
  message: string;
}

export interface Language {
  /** The protocol's id of the language, for each extension. */
  ids: Record<string, string>;
  /** The module of a tree-sitter grammar, which tells comments and strings from code. */
  grammar: (path: string) => string;
  server: string[];
  serverOptions?: object;
  /** Whether the server answers while it is loading, and sends `experimental/serverStatus` when it is done. */
  reportsStatus?: boolean;
  compiler: string[];
  /** Matches an error in the compiler's output, with the groups `path`, `line` and `message`. */
  error: RegExp;
}

const LANGUAGES: Record<string, Language> = {
  typescript: {
    ids: { ".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "typescriptreact" },
    grammar: (path) => `tree-sitter-typescript/tree-sitter-${path.endsWith("x") ? "tsx" : "typescript"}.wasm`,
    server: ["tsc", "--lsp", "--stdio"],
    compiler: ["tsc", "--noEmit", "--pretty", "false"],
    error: /^(?<path>\S.*?)\((?<line>\d+),\d+\): error (?<message>.*)/gm,
  },
  python: {
    ids: { ".py": "python", ".pyi": "python" },
    grammar: () => "tree-sitter-python/tree-sitter-python.wasm",
    server: ["pyright-langserver", "--stdio"],
    compiler: ["pyright"],
    error: /^ +(?<path>\S.*?):(?<line>\d+):\d+ - error: (?<message>.*)/gm,
  },
  go: {
    ids: { ".go": "go" },
    grammar: () => "tree-sitter-go/tree-sitter-go.wasm",
    server: ["gopls"],
    // Unlike a build, this checks the tests too.
    compiler: ["go", "vet", "./..."],
    error: /^(vet: )?(?<path>\S+\.go):(?<line>\d+):\d+: (?<message>.*)/gm,
  },
  rust: {
    ids: { ".rs": "rust" },
    grammar: () => "tree-sitter-rust/tree-sitter-rust.wasm",
    server: ["rust-analyzer"],
    serverOptions: { checkOnSave: false, cargo: { features: "all" }, cachePriming: { enable: false } },
    reportsStatus: true,
    compiler: ["cargo", "check", "--workspace", "--all-targets", "--offline", "--message-format=short"],
    error: /^(?<path>\S+\.rs):(?<line>\d+):\d+: (?<message>error.*)/gm,
  },
};

export function languageNamed(name = ""): Language {
  const language = LANGUAGES[name];
  if (!language) throw new Error(`Give --language as one of ${Object.keys(LANGUAGES).join(", ")}.`);
  return language;
}

export function compile({ compiler, error }: Language, folder: string): CompileError[] {
  const [command = "", ...args] = compiler;
  const run = spawnSync(command, args, { cwd: folder, encoding: "utf8", maxBuffer: 1 << 30 });
  if (run.error) throw run.error;
  const output = `${run.stdout}\n${run.stderr}`;
  const errors = [...output.matchAll(error)].map(({ groups: { path = "", line, message = "" } = {} }) => ({
    place: `${relative(folder, resolve(folder, path))}:${line}`,
    message,
  }));
  if (run.status !== 0 && errors.length === 0) throw new Error(`${command} failed, and named no line:\n${output}`);
  return errors;
}
