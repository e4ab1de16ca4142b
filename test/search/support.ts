import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { until } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

/** ripgrep reads .gitignore only in a repository. */
export const REPOSITORY = { ".git/HEAD": "ref: refs/heads/main\n" };

export function makeFifo(path) {
  if (spawnSync("mkfifo", [path]).status !== 0) throw new Error("mkfifo failed");
}

export function writeMany(folder, name, count, content = "") {
  mkdirSync(folder.path(name), { recursive: true });
  for (let index = 0; index < count; index++) writeFileSync(folder.path(`${name}/${index}.txt`), content);
}

/** A server on `files`, with calls that give paths from the root. */
export function finding(files, args, options) {
  const { folder, server } = serve(files, args, options);
  const short = (path) => relative(folder.root, path);
  const filesFrom = async (tool, params) => (await server.call(tool, params)).files.map(short);
  return {
    folder,
    server,
    short,
    grep: (pattern, more) => filesFrom("grep", { pattern, ...more }),
    glob: (pattern, more) => filesFrom("glob", { pattern, ...more }),
    async lines(pattern, more) {
      const { matches } = await server.call("grep", { pattern, output_mode: "content", ...more });
      return matches.map(({ path, line, text, context }) => [short(path), line, text].join(context ? "-" : ":"));
    },
    async found(query, more) {
      const { results } = await server.call("search_local", { query, ...more });
      return results.map(({ path, line }) => short(path) + (line ? `:${line}` : ""));
    },
    list: async (params) => (await server.call("list_files", params)).entries.map(({ path }) => short(path)),
  };
}

export const TRACE = { FILEWRIGHT_INDEX_TRACE: "1" };

/** Makes the first search, and waits for the index that it starts. */
export async function warm(server) {
  await server.call("grep", { pattern: "first" });
  await until(() => /index: (ready|off)/.test(server.stderr));
}

/** Makes even a small tree's index go to the state folder. */
export const STORED = { ...TRACE, FILEWRIGHT_INDEX_MIN_FILES: "0" };

/** How many times the index, and not a walk, has supplied a search's files. */
export const indexAnswers = (server) => server.stderr.match(/index: (narrowed|listed|counted)/g)?.length ?? 0;
