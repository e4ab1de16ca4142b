// released.txt lists what programs may rely on, one fact a line. Lines are added with each release and never removed:
// FILEWRIGHT_RECORD=1 npm test -- compatibility

import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { everyToolOptions } from "../../scripts/tool-reference.ts";
import { ERROR_CODES } from "../../src/errors.ts";
import { askQuestions } from "../../src/tools/workflow/ask-user-question.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { numberedLines, scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { json, reply, site } from "../web/support.ts";

const RELEASED = join(import.meta.dir, "released.txt");
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const FILES = {
  "a.txt": numberedLines(9),
  "a.ts": "let a;\n",
  "d.pdf": pdf([textAt(72, 700, "some words")]),
  "f.js": "function f() {\n  f();\n}\n",
  "wrong.ts": 'export const wrong: number = "";\n',
  "pixel.png": Buffer.from(PIXEL, "base64"),
  "n.ipynb":
    '{"cells":[{"cell_type":"raw","id":"a","metadata":{},"source":[]}],"metadata":{},"nbformat":4,"nbformat_minor":5}',
};

/** Calls that between them give every result field and error detail, and use every name that is not advertised. */
const samples = (origin) => [
  ["server_info", {}],
  ["read_file", { path: "a.txt", limit: 1 }],
  ["read_file", { file_path: "a.txt:1-5:raw", max_output_bytes: 3 }],
  ["read_file", { file_path: "a.ts", if_changed: new Bun.CryptoHasher("sha256").update(FILES["a.ts"]).digest("hex") }],
  ["read_file", { file_path: "pixel.png" }],
  ["read_file", { file_path: "." }],
  ["read_file", { file_path: "a.tx" }],
  ["read_file", { file_path: "/" }],
  ["read_file", { match_id: "match-00000000" }],
  ["read_file", { nothing: 1 }],
  ["tail_file", { file_path: "a.txt" }],
  ["md5_file", { file_path: "a.txt" }],
  ["list_files", {}],
  ["glob", { pattern: "*", head_limit: 1 }],
  ["grep", { pattern: "line" }],
  ["grep", { pattern: "line", output_mode: "count" }],
  [
    "grep",
    { pattern: "LINE [25]", output_mode: "content", head_limit: 1, "-A": 1, "-B": 1, "-C": 1, "-i": true, "-n": true },
  ],
  ["search_local", { query: "line 2" }],
  ["edit_file", { file_path: "a.txt", old_string: "line 1", new_string: "one", dry_run: true }],
  ["edit_file", { file_path: "a.txt", edits: [{ old_str: "line", new_str: "" }] }],
  ["edit_file", { file_path: "a.txt", old_str: "line  1", new_str: "" }],
  ["edit_file", { file_path: "a.ts", old_str: ";", new_str: " = (;", validate_syntax: true }],
  ["write_file", { file_path: "a.txt", content: "new\n" }],
  [
    "write_file",
    { file_path: "a.txt", content: "", revision: new Bun.CryptoHasher("sha256").update(FILES["a.txt"]).digest("hex") },
  ],
  ["apply_patch", { patch: "--- a.txt\n+++ a.txt\n@@\n-new\n+newer\n" }],
  ["move_file", { file_path: "a.txt", destination: "b.txt" }],
  ["delete_file", { file_path: "b.txt" }],
  ["notebook_edit", { notebook_path: "n.ipynb", cell_number: 0, new_source: "x" }],
  ["bash", { command: "seq 99999", dangerouslyDisableSandbox: true }],
  ["bash", { command: "true", run_in_background: true }],
  ["jobs", { action: "list" }],
  ["web_fetch", { url: `${origin}/page`, prompt: "text" }],
  ["web_search", { query: "text" }],
  ["todo_write", { todos: [{ content: "Do", status: "pending", activeForm: "Doing" }] }],
  ["skill", { skill: "example" }],
  ["agent", { prompt: "Hello" }],
  ["read_file", { file_path: "f.js#f", with_comment: true, also: ["f.js:/f/", "gone"] }],
  ["grep", { pattern: "f", path: "f.js", word: true, enclosing: true, output_mode: "content" }],
  ["grep", { pattern: "f", path: "f.js", output_mode: "tally" }],
  ["grep", { pattern: "words", path: "d.pdf", documents: true, output_mode: "content" }],
  ["find_symbol", { symbol: "f" }],
  ["find_symbol", { symbol: "functoin" }],
  ["replace_in_files", { pattern: "f", replacement: "g", match: "identifier", path: "f.js", plan: "0" }],
  ["replace_in_files", { pattern: "f", replacement: "g", match: "identifier", path: "f.js", dry_run: true }],
  ["replace_in_files", { pattern: "f", replacement: "g", match: "identifier", path: "f.js" }],
  ["changes", {}],
  ["changes", { action: "diff" }],
  ["changes", { action: "undo" }],
  ["changes", { action: "checkpoint", label: "mark" }],
  ["changes", { who: "all" }],
  ["bash", { command: "touch made" }],
  ["diagnostics", { file_path: "wrong.ts" }],
  ["rename_symbol", { file_path: "wrong.ts", symbol: "wrong", new_name: "right" }],
  ["read_file", { file_path: "a.ts", view_range: [1, 1] }],
  ["read_file", { file_path: "a.ts", start_line: 1, end_line: 1 }],
  ["run_tool", { name: "read_file", arguments: { file_path: "pixel.png" }, session: "chat" }],
  ["run_tool", { name: "read_file", arguments: { file_path: "gone" } }],
  ["editor_state", { unsaved: [] }],
  ["inspect_image", { file_path: "pixel.png", question: "What?", region: [0, 0, 1, 1] }],
];

function* fieldsOf(value, path) {
  if (value === null) return;
  yield `${path} is ${Array.isArray(value) ? "array" : typeof value}`;
  if (Array.isArray(value)) for (const item of value) yield* fieldsOf(item, `${path}[]`);
  else if (typeof value === "object")
    for (const [key, each] of Object.entries(value)) yield* fieldsOf(each, `${path}.${key}`);
}

function* argumentsOf({ type, enum: choices = [], items, properties = {}, required = [] }, path) {
  yield `${path} is ${type}`;
  for (const choice of choices) yield `${path} takes ${choice}`;
  for (const name of required) yield `required: ${path}.${name}`;
  if (items) yield* argumentsOf(items, `${path}[]`);
  for (const [name, property] of Object.entries(properties)) yield* argumentsOf(property, `${path}.${name}`);
}

async function surface() {
  const results = [{ title: "Title", url: "https://example.com/", content: "text" }];
  const { origin } = await site({
    "/page": reply("text"),
    "/search": json({ results, answers: ["text"] }),
    "/chat/completions": json({ choices: [{ message: { content: "A pixel" } }] }),
  });
  const options = [
    ...everyToolOptions(scratch().root),
    "--search-url",
    origin,
    "--vision-url",
    origin,
    "--allow-host",
    "127.0.0.1",
    "--allow-unread",
  ];
  const { folder, server } = serve(FILES, options, {
    env: {
      PATH: `${join(import.meta.dir, "../../node_modules/.bin")}${delimiter}${process.env.PATH}`,
      FILEWRIGHT_LSP_ANSWER_MS: "400000",
    },
  });
  const facts = ERROR_CODES.map((code) => `error ${code}`);
  for (const { name, inputSchema } of (await server.call("tools/list")).tools)
    facts.push(...argumentsOf(inputSchema, `${name} arguments`));
  for (const [name, args] of samples(origin)) {
    const { result, error } = await server.request(name, args);
    facts.push(
      ...(error
        ? fieldsOf(error.data, `error ${error.data.code} (${error.code}) data`)
        : fieldsOf(result, `${name} result`)),
    );
    if (result) facts.push(...Object.keys(args).map((given) => `${name} accepts ${given}`));
  }
  // Only a host's form can answer this tool, so its result is taken from the function behind it.
  const question = { question: "Which?", header: "Pick", options: [{ label: "a" }, { label: "b" }] };
  const ask = async ({ fields }) => ({
    action: "accept",
    content: Object.fromEntries(Object.keys(fields).map((name) => [name, "a"])),
  });
  facts.push(...fieldsOf(await askQuestions([question], { ask }), "ask_user_question result"));
  const help = run(folder, ["--help"]).stdout;
  for (const [, flag, value] of help.matchAll(/^ {2}(--[\w-]+)( [A-Z])?/gm))
    facts.push(`flag ${flag}${value ? " VALUE" : ""}`);
  for (const [, command] of help.matchAll(/^ {2}filewright \[?([a-z]+)/gm)) facts.push(`command ${command}`);
  return new Set(facts);
}

test("nothing that was released is gone, has another type, or has become required", async () => {
  const present = await surface();
  let released = readFileSync(RELEASED, "utf8").split("\n").filter(Boolean);
  if (process.env.FILEWRIGHT_RECORD) {
    released = [...new Set([...released, ...present])].sort();
    writeFileSync(RELEASED, `${released.join("\n")}\n`);
  }
  const isRequirement = (fact) => fact.startsWith("required: ");
  expect(released.filter((fact) => !isRequirement(fact) && !present.has(fact))).toEqual([]);
  const ownerWasReleased = (fact) => released.includes(`${fact.replace(/^required: |\.[^.]+$/g, "")} is object`);
  expect(
    [...present].filter((fact) => isRequirement(fact) && ownerWasReleased(fact) && !released.includes(fact)),
  ).toEqual([]);
});
