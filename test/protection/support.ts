import { expect } from "bun:test";

export const KEY = "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n";

export const patchOf = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

/** The error code of a call, or "ok". */
export const outcome = async (server, tool, args) => (await server.request(tool, args)).error?.data.code ?? "ok";

export const reading = (server, file_path, more) => outcome(server, "read_file", { file_path, ...more });
export const writing = (server, file_path, more) =>
  outcome(server, "write_file", { file_path, content: "new\n", ...more });
export const moving = (server, file_path, destination) => outcome(server, "move_file", { file_path, destination });

/** Those of `paths` that a read is refused. Any other must be readable. */
export async function unreadable(server, paths) {
  const outcomes = await Promise.all(paths.map((path) => reading(server, path)));
  for (const each of outcomes) expect(["ok", "denied"]).toContain(each);
  return paths.filter((_, index) => outcomes[index] === "denied");
}

/** Every call that could show or change a file that it names. */
export const routesTo = (path) => [
  ["read_file", { file_path: path }],
  ["read_file", { file_path: `${path}:1-1` }],
  ["read_file", { file_path: `${path}:/hunter/` }],
  ["read_file", { file_path: `${path}:conflicts` }],
  ["read_file", { file_path: `${path}?q=SELECT 1` }],
  ["tail_file", { file_path: path }],
  ["md5_file", { file_path: path }],
  ["grep", { pattern: "hunter", path }],
  ["search_local", { query: "hunter2", path }],
  ["replace_in_files", { pattern: "hunter2", replacement: "x", path, dry_run: true }],
  ["write_file", { file_path: path, content: "x", dry_run: true }],
  ["edit_file", { file_path: path, old_str: "hunter", new_str: "y" }],
  ["edit_file", { command: "view", file_path: path }],
  ["delete_file", { file_path: path }],
  ["move_file", { file_path: path, destination: "open.txt" }],
  ["apply_patch", { patch: patchOf("*** Add File: open.txt", `*** Copy from: ${path}:1-1`) }],
  ["apply_patch", { patch: patchOf(`*** Update File: ${path}`, "*** Move to: open.txt") }],
  ["apply_patch", { patch: `diff --git a/${path} b/open.txt\ncopy from ${path}\ncopy to open.txt\n` }],
];

/** What every search of the whole root gives for "hunter2", as one text. */
export async function searches(server) {
  const calls = [
    ...["content", "count", "tally", "files_with_matches"].flatMap((output_mode) => [
      ["grep", { pattern: "hunter\\w", output_mode }],
      ["grep", { pattern: "hunter\\w", output_mode, include_ignored: true, documents: true }],
    ]),
    ["search_local", { query: "hunter2" }],
    ["search_local", { query: "hunter3" }],
    ["find_symbol", { symbol: "hunter2" }],
    ["read_file", { file_path: ".:/hunter./" }],
    ["read_file", { file_path: ".:outline" }],
    ["read_file", { file_path: ".:conflicts" }],
    ["replace_in_files", { pattern: "hunter2", replacement: "x", dry_run: true }],
  ];
  const texts = [];
  for (const [tool, args] of calls) texts.push(await server.text(tool, args));
  return texts.join("\n");
}
