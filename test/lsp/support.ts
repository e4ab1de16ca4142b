import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { scratch } from "../support/scratch.ts";
import { connect } from "../support/server.ts";

export const PACKAGE_PROGRAMS = join(import.meta.dir, "../../node_modules/.bin");
/** A slow machine must not turn an answer into "incomplete". Tests of the limits set their own. */
const PATIENT = { FILEWRIGHT_LSP_CHECK_MS: "400000", FILEWRIGHT_LSP_ANSWER_MS: "400000" };

export const TSCONFIG = JSON.stringify({ compilerOptions: { strict: true, module: "preserve", lib: ["es5"] } });

/** A project, and filewright on it with the lsp group and this project's tsc and pyright. */
export function serveProject(files, args = [], env = {}) {
  const folder = scratch(files);
  const PATH = `${PACKAGE_PROGRAMS}${delimiter}${process.env.PATH}`;
  const server = connect(folder, ["--enable", "lsp", "--allow-unread", ...args], { env: { PATH, ...PATIENT, ...env } });
  /** Returns the notes. */
  const replace = async (file_path, old_str, new_str) =>
    (await server.call("edit_file", { command: "str_replace", file_path, old_str, new_str })).notes;
  return { folder, server, replace };
}

/** The same, with the stand-in as the server for Python. `script` sets what it does, also while it runs. */
export function serveStandIn(files, firstScript = {}, args = [], env = {}) {
  const control = scratch();
  const script = (value) => control.write("script.json", JSON.stringify(value));
  script(firstScript);
  const command = `node '${join(import.meta.dir, "stand-in.mjs")}' '${control.root}'`;
  /** The messages that it has received, with its process id. */
  const received = (method) =>
    (existsSync(control.path("log")) ? control.text("log") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((message) => message.method === method);
  return { ...serveProject(files, ["--lsp", `py,cs,sh=${command}`, ...args], env), script, received };
}

/** The `path:line:column` of each error that notes name. */
export const placesIn = (notes) => notes.join("\n").match(/^\S+:\d+:\d+(?=: )/gm) ?? [];

/** A symbol's uses as `path:line`, with `?` after each that is not confirmed. */
export async function usesOf(symbol, { folder, server }) {
  const { exact, uses } = await server.call("find_symbol", { symbol });
  const shown = uses.map(
    ({ path, line, confirmed }) => `${path.slice(folder.root.length + 1)}:${line}${confirmed ? "" : "?"}`,
  );
  return { exact, uses: shown.sort() };
}
