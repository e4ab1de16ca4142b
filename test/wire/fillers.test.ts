// A model in a strict mode fills in every argument. The arguments here come from the definitions, so none is missed.
import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { everyToolOptions } from "../../scripts/tool-reference.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { numberedLines, scratch, snapshot, until } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { json, reply, site } from "../web/support.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const cell = (id) => ({ cell_type: "markdown", id, metadata: {}, source: [id] });
const FILES = {
  "a.txt": numberedLines(9),
  "f.js": "// Says one.\nfunction f() {\n  return 1;\n}\nf();\n",
  "t.ts": 'export const wrong: number = "";\n',
  "merge.txt": "<<<<<<< a\nours\n=======\ntheirs\n>>>>>>> b\n",
  "d.pdf": pdf([textAt(72, 700, "some words")]),
  "p.html": "<!doctype html><html><body><p>Hello</p></body></html>\n",
  "pixel.png": Buffer.from(PIXEL, "base64"),
  "n.ipynb": JSON.stringify({ cells: [cell("a"), cell("b")], metadata: {}, nbformat: 4, nbformat_minor: 5 }),
  "sub/s.txt": "s\n",
};

const file_path = "a.txt";
const replace = { old_str: "line 2", new_str: "two" };
const EDITS = [
  replace,
  { command: "str_replace", old_str: "line 2", new_str: "" },
  { old_str: "line", new_str: "row", replace_all: true },
  { old_str: "line", new_str: "row", occurrence: 3 },
  { command: "insert", insert_line: 0, new_str: "top" },
  { command: "insert", insert_before_anchor: "line 4", new_str: "new" },
  { command: "insert", insert_after_anchor: "line 4", new_str: "new" },
  { command: "replace_lines", start_line: 2, end_line: 3, new_str: "new" },
  { command: "patch", patch: "@@\n-line 2\n+two\n" },
  { file_path: "f.js", command: "replace_symbol", symbol: "f", new_str: "function f() {}" },
  { file_path: "merge.txt", command: "resolve_conflict", take: "theirs" },
];
const edited = { before: ["edit_file", { file_path, ...replace }] };
const aroundHit = { real: ["context_before", "context_after"] };
const notebook = { file_path: "n.ipynb", new_source: "x" };
const job = { before: ["bash", { command: "exec sleep 600", run_in_background: true }] };
const idOfJob = ({ job_id }) => ({ job_id });

/**
 * Plain calls: the arguments, then `before`, a call to make first, `more`, the arguments to take from its result, and
 * `real`, those whose placeholder is a valid value in this call.
 */
const DEFAULT_CALLS = {
  read_file: [
    [{ file_path }],
    [{ file_path, offset: 3, limit: 2, mode: "auto" }],
    [{ file_path: "a.txt:2-3:raw" }],
    [{ file_path: "sub" }],
    // Matches are plain by default.
    [{ file_path: ".:/line 2/" }, { real: ["style"] }],
    [{ also: ["f.js#f", "a.txt:1"] }],
    [{ file_path: "f.js", symbol: "f" }],
    [{ file_path: "f.js", mode: "outline" }],
    [{ file_path: "merge.txt", mode: "conflicts" }],
    [{ file_path: "d.pdf" }],
    [{ file_path: "d.pdf", mode: "image" }],
    [{ file_path: "p.html" }],
    [{ file_path: "p.html", mode: "document" }],
    [{ file_path: "pixel.png" }],
    [{}, { before: ["read_file", { file_path: "p.html", mode: "document" }] }],
    [
      {},
      {
        ...aroundHit,
        before: ["search_local", { query: "line" }],
        more: ({ results }) => ({ match_id: results[0].match_id }),
      },
    ],
  ],
  tail_file: [[{ file_path }], [{}, edited]],
  md5_file: [[{ file_path }], [{}, edited]],
  search_local: [[{ query: "line" }]],
  grep: [
    ...["files_with_matches", "content", "count", "tally"].map((output_mode) => [
      { pattern: "line [25]", output_mode },
    ]),
    [{ pattern: "line 5", path: file_path, output_mode: "content", after: 1 }],
  ],
  find_symbol: [[{ symbol: "f" }], [{ symbol: "f", uses: false }]],
  glob: [[{ pattern: "a.*" }]],
  list_files: [[{}], [{ path: file_path }]],
  write_file: [[{ file_path, content: "" }], [{ file_path: "new.txt", content: "new\n" }]],
  edit_file: [
    ...EDITS.map((edit) => [{ file_path, ...edit }]),
    ...EDITS.map(({ file_path = "a.txt", ...edit }) => [{ file_path, edits: [edit] }]),
    [{ file_path, command: "undo_edit" }, edited],
    [{ file_path, command: "view" }],
    [{ file_path, command: "view", view_range: [2, 3] }],
    [{ file_path, command: "view", anchor: "line 5" }, aroundHit],
    [{ file_path: "f.js", command: "view", symbol: "f" }],
  ],
  apply_patch: [[{ patch: "--- a.txt\n+++ a.txt\n@@\n-line 2\n+two\n" }]],
  replace_in_files: ["literal", "word", "regex", "identifier", "symbol", "syntax"].map((match) => [
    { pattern: match === "syntax" ? "f()" : "f", replacement: "g", match, path: "f.js" },
  ]),
  move_file: [[{ file_path, destination: "b.txt" }], [{ file_path: "sub", destination: "moved" }]],
  delete_file: [[{ file_path }], [{ file_path: "sub", recursive: true }]],
  notebook_edit: [
    [{ ...notebook, cell_id: "b" }],
    [{ ...notebook, cell_number: 0, edit_mode: "replace" }],
    [{ ...notebook, cell_id: "b", edit_mode: "insert", cell_type: "code" }],
    [{ ...notebook, edit_mode: "insert", cell_type: "raw" }, { real: ["cell_number"] }],
    [{ file_path: "n.ipynb", cell_id: "b", edit_mode: "delete" }],
  ],
  changes: [
    ...["list", "diff", "undo", "checkpoint"].map((action) => [{ action }, edited]),
    [{ action: "undo" }, { ...edited, more: ({ step }) => ({ steps: [step] }) }],
  ],
};

const GROUP_CALLS = {
  bash: [[{ command: "echo made > made" }], [{ command: "true", run_in_background: true }]],
  jobs: [[{ action: "list" }], ...["output", "stop"].map((action) => [{ action }, { ...job, more: idOfJob }])],
  web_fetch: [[{ url: "ORIGIN/page" }]],
  web_search: [[{ query: "text" }]],
  diagnostics: [[{ file_path: "t.ts" }], [{}]],
  rename_symbol: [[{ file_path: "t.ts", symbol: "wrong", new_name: "right" }]],
  move_file: [[{ file_path, destination: "b.txt" }]],
  todo_write: [[{ todos: [{ content: "Do", status: "in_progress" }] }], [{ todos: [] }]],
  ask_user_question: [
    [{ questions: [{ question: "Which?", header: "Pick", options: [{ label: "a" }, { label: "b" }] }] }],
  ],
  inspect_image: [[{ file_path: "pixel.png", question: "What?" }]],
  skill: [[{ skill: "example" }]],
  agent: [
    [{ prompt: "Hello" }],
    [{ prompt: "Again" }, { before: ["agent", { prompt: "Hello" }], more: ({ agent_id }) => ({ resume: agent_id }) }],
  ],
};

/** 0 asks for every hit, and these switches are on by default. */
const ALWAYS_REAL = ["head_limit", "line_numbers", "uses", "body"];
const ARGUMENTS_THAT_CHOOSE = ["command", "mode", "action", "edit_mode", "output_mode", "match"];

/** An enum's default comes first. A list may be empty, or hold nothing but placeholders. */
function placeholdersOf({ type, enum: choices, items }) {
  if (choices) return [choices[0], ""];
  if (type !== "array") return [{ string: "", boolean: false }[type] ?? 0];
  const blank = Object.fromEntries(Object.keys(items.properties ?? {}).map((name) => [name, null]));
  return [[], items.properties ? [blank] : Array(2).fill(placeholdersOf(items)[0])];
}

/** Each argument that `args` leaves out, at any depth. */
function unusedIn(args, { properties }, path = []) {
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (!(name in args)) return { name, schema, path };
    return schema.items?.properties
      ? args[name].flatMap((item, at) => unusedIn(item, schema.items, [...path, name, at]))
      : [];
  });
}

function variantsOf(args, schema, real = []) {
  const filled = (unused, filler) => {
    const copy = structuredClone(args);
    for (const each of unused) each.path.reduce((within, key) => within[key], copy)[each.name] = filler(each.schema);
    return copy;
  };
  const unused = unusedIn(args, schema);
  const fillable = unused.filter(({ name }) => !real.includes(name) && !ALWAYS_REAL.includes(name));
  return [
    filled(unused, () => null),
    filled(fillable, (each) => placeholdersOf(each)[0]),
    filled(fillable, (each) => placeholdersOf(each).at(-1)),
    ...fillable.map((one) => filled([one], (each) => placeholdersOf(each)[0])),
  ];
}

/** Takes out what is new in every call: times, sessions, and the numbers and ids of steps, jobs and the like. */
function comparable(outcome, tool, args) {
  const text = JSON.stringify(outcome).replace(
    /(step |"step":|job-|agent-|match-|artifact:\/\/|"time":"|"session":")[\w:.-]+/g,
    "$1N",
  );
  if (tool === "changes") return text.replace(/\d+(?= steps? | edit_file)/g, "N");
  return args.edit_mode === "insert" ? text.replace(/[0-9a-f]{8,}/g, "ID") : text;
}

/** Makes a call on fresh files in a new session, as a program and as a model, and gives all that came of it. */
async function outcomeOf({ folder, server, state }, tool, args, { before, more }) {
  const outcome = { files: [] };
  for (const reader of ["program", "model"]) {
    if (String(snapshot(folder.root)) !== state.fresh) {
      for (const name of readdirSync(folder.root)) rmSync(folder.path(name), { recursive: true });
      for (const [name, content] of Object.entries(FILES)) folder.write(name, content);
    }
    const session = `s${state.sessions++}`;
    const earlier = before && (await server.call(before[0], { ...before[1], session }));
    const given = { ...args, ...more?.(earlier), session };
    if (reader === "program") outcome.direct = await server.request(tool, given);
    else {
      const call = server.call("tools/call", { name: tool, arguments: given });
      if (tool === "ask_user_question") outcome.form = await answerForm(server);
      outcome.mcp = await call;
    }
    outcome.files.push(...snapshot(folder.root));
  }
  return outcome;
}

async function answerForm(server) {
  await until(() => server.unsolicited.length > 0);
  const { id, params } = server.unsolicited.pop();
  server.write({ jsonrpc: "2.0", id, result: { action: "accept", content: { q1: "a" } } });
  return params;
}

async function groupOptions() {
  const { origin } = await site({
    "/page": reply("text"),
    "/search": json({ results: [{ title: "Title", url: "https://example.com/", content: "text" }] }),
    "/chat/completions": json({ choices: [{ message: { content: "A pixel" } }] }),
  });
  const services = ["--search-url", origin, "--vision-url", origin, "--allow-host", "127.0.0.1"];
  return { origin, options: [...everyToolOptions(scratch().root), ...services] };
}

async function checkCalls(tool, calls, { origin = "", options = [] } = {}) {
  const PATH = `${join(import.meta.dir, "../../node_modules/.bin")}${delimiter}${process.env.PATH}`;
  const { folder, server } = serve(FILES, [...options, "--allow-unread"], {
    env: { PATH, FILEWRIGHT_LSP_ANSWER_MS: "400000" },
  });
  await server.call("initialize", { protocolVersion: "2025-11-25", capabilities: { elicitation: { form: {} } } });
  const { inputSchema } = (await server.call("tools/list")).tools.find(({ name }) => name === tool);
  const world = { folder, server, state: { sessions: 0, fresh: String(snapshot(folder.root)) } };
  for (const [written, how = {}] of calls) {
    const args = JSON.parse(JSON.stringify(written).replace("ORIGIN", origin));
    // The first call starts what the others find running, and may say so.
    await outcomeOf(world, tool, args, how);
    const plain = await outcomeOf(world, tool, args, how);
    expect(plain.mcp.isError ? plain.mcp.content : []).toEqual([]);
    for (const variant of variantsOf(args, inputSchema, how.real)) {
      const outcome = await outcomeOf(world, tool, variant, how);
      expect([variant, comparable(outcome, tool, args)]).toEqual([variant, comparable(plain, tool, args)]);
    }
  }
}

for (const [tool, calls] of Object.entries(DEFAULT_CALLS)) {
  for (let from = 0; from < calls.length; from += 6)
    test(`fillers change nothing in ${tool}, from call ${from + 1}`, () =>
      checkCalls(tool, calls.slice(from, from + 6)));
}
test.each(Object.keys(GROUP_CALLS))("fillers change nothing in %s, with every group on", async (tool) =>
  checkCalls(tool, GROUP_CALLS[tool], await groupOptions()),
);

test("those calls cover every tool and each of its commands, and each default comes first in its enum", () => {
  const { tools } = JSON.parse(run(scratch(), ["tools", "--json", ...everyToolOptions(scratch().root)]).stdout);
  for (const { name, input_schema } of tools) {
    const calls = DEFAULT_CALLS[name] ?? GROUP_CALLS[name];
    expect([name, calls?.length > 0]).toEqual([name, true]);
    for (const [argument, { enum: choices, description = "" }] of Object.entries(input_schema.properties)) {
      if (!choices) continue;
      expect(/Default (\w+)/.exec(description)?.[1] ?? choices[0]).toBe(choices[0]);
      if (ARGUMENTS_THAT_CHOOSE.includes(argument))
        expect(calls.map(([args]) => args[argument])).toEqual(expect.arrayContaining(choices));
    }
  }
});

test("a placeholder that is a valid value stays one", async () => {
  const { folder, server } = serve({ ...FILES, many: numberedLines(300) }, ["--allow-unread"]);
  const grep = (more) => server.call("grep", { pattern: "line 5", path: file_path, output_mode: "content", ...more });
  expect((await grep({ context: 1, before: 0 })).matches.map(({ line }) => line)).toEqual([5, 6]);
  expect((await grep({ pattern: "line", path: "many", head_limit: 0 })).matches).toHaveLength(300);
  const view = { file_path, command: "view", anchor: "line 5", context_before: 0, context_after: 0 };
  expect((await server.call("edit_file", view)).content).toBe("5\tline 5$");
  await server.call("edit_file", { file_path, command: "replace_lines", start_line: 2, end_line: 9, new_str: "" });
  await server.call("edit_file", { file_path, command: "insert", insert_line: 0, new_str: "top" });
  expect(folder.text(file_path)).toBe("top\nline 1\n");
  const insert = { ...notebook, edit_mode: "insert", cell_type: "raw", cell_number: 0 };
  expect((await server.call("notebook_edit", insert)).cell_number).toBe(1);
});

test("a filler never stands in for what a change needs", async () => {
  const { folder, server } = serve(FILES, ["--allow-unread"]);
  const before = snapshot(folder.root);
  for (const [args, code, words] of [
    [{ old_str: "line", new_str: "x", occurrence: 0 }, "ambiguous_match", "9 times"],
    [{ old_str: "", new_str: "x" }, "invalid_arguments", "use write_file"],
    [{ command: "str_replace", old_str: "", new_str: "x" }, "invalid_arguments", "use write_file"],
    [{ old_str: "line 1", new_str: 0 }, "invalid_arguments", "needs new_str"],
    [{ command: "replace_lines", start_line: 0, end_line: 2, new_str: "" }, "invalid_arguments", "counts from 1"],
    [{ command: "replace_lines", start_line: 1, end_line: 0, new_str: "" }, "invalid_arguments", "counts from 1"],
    [{ command: "insert", insert_line: 2, insert_after_anchor: "line 5", new_str: "x" }, "invalid_arguments", "one of"],
    [{ command: "insert", insert_after_anchor: "", new_str: "x" }, "invalid_arguments", "one of"],
    [{ edits: [{}, replace, { new_str: "x" }] }, "invalid_arguments", "edits[2]"],
  ])
    expect(await server.fail("edit_file", { file_path, ...args })).toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  expect((await server.fail("changes", { action: "undo", steps: [1, 0] })).argument).toBe("steps[1]");
  expect(
    (await server.fail("notebook_edit", { ...notebook, edit_mode: "insert", cell_type: "keep" })).message,
  ).toContain("markdown");
  expect(snapshot(folder.root)).toEqual(before);
});

test("0 is a filler where the rest of the call or the file rules it out, and so is a value of another type", async () => {
  const files = { ...FILES, "empty.ipynb": '{"cells": [], "nbformat": 4}' };
  const { server } = serve(files, ["--allow-unread", "--outline-over", "2"]);
  for (const [tool, args, fillers] of [
    ["grep", { pattern: "line 5", output_mode: "content", context: 1 }, { before: 0, after: 0 }],
    ["read_file", { file_path: "f.js" }, { offset: 0 }],
    ["read_file", { file_path }, { view_range: [0, 0], start_line: 0, end_line: 0, max_output_bytes: 0, session: "" }],
    ["read_file", { file_path }, { mode: 0, offset: [], symbol: [], with_comment: 0, limit: "", region: "" }],
    ["read_file", { also: [file_path] }, { also: ["", file_path] }],
    ["edit_file", { file_path, ...replace, dry_run: true }, { edits: 0, patch: 0, occurrence: [] }],
    [
      "notebook_edit",
      { ...notebook, file_path: "empty.ipynb", edit_mode: "insert", cell_type: "raw", dry_run: true },
      { cell_number: 0 },
    ],
  ])
    expect(await server.call(tool, { ...args, ...fillers })).toEqual(await server.call(tool, args));
});

test("a refused patch's plan applies with every other argument filled in", async () => {
  const { folder, server } = serve(FILES);
  const { inputSchema } = (await server.call("tools/list")).tools.find(({ name }) => name === "apply_patch");
  for (const [index, variant] of variantsOf({ plan: "" }, inputSchema).entries()) {
    folder.write(`p${index}`, "old\n");
    const { plan } = await server.fail("apply_patch", { patch: `--- p${index}\n+++ p${index}\n@@\n-old\n+new\n` });
    expect((await server.call("apply_patch", { ...variant, plan })).notes).toEqual([]);
    expect(folder.text(`p${index}`)).toBe("new\n");
  }
});

test("an item of nothing but fillers is unset, and the others keep their places", async () => {
  const { folder, server } = serve(FILES, ["--allow-unread"]);
  const filler = { command: "str_replace", old_str: "", new_str: "", replace_all: false, insert_line: 0, take: "ours" };
  const edit = (args) => server.call("edit_file", { file_path, dry_run: true, ...args });
  for (const args of [{ ...replace, edits: [filler] }, { edits: [replace, filler] }, { edits: [filler, replace] }])
    expect(await edit(args)).toEqual(await edit(replace));
  const edits = [filler, { old_str: "absent", new_str: "x" }];
  expect(await server.fail("edit_file", { file_path, edits })).toMatchObject({ code: "no_match", edit_index: 1 });
  await server.call("edit_file", { file_path: "merge.txt", edits: [{ ...filler, command: "resolve_conflict" }] });
  expect(folder.text("merge.txt")).toBe("ours\n");

  const patch = { patch: "--- a.txt\n+++ a.txt\n@@\n-line 2\n+two\n", dry_run: true };
  const revisions = [
    { file_path, revision: "" },
    { file_path: "b.txt", revision: 0 },
    { file_path: "", revision: "" },
  ];
  expect(await server.call("apply_patch", { ...patch, revisions })).toEqual(await server.call("apply_patch", patch));
  const nameless = [{ file_path: "", revision: "0123456789abcdef" }];
  expect((await server.fail("apply_patch", { ...patch, revisions: nameless })).code).toBe("invalid_arguments");
});

test("the number 0 is unset for a word that is never 0, but stays a path", async () => {
  const { server } = serve({ ...FILES, 0: "zero\n" }, ["--allow-unread"]);
  for (const [tool, args, fillers] of [
    ["read_file", { file_path }, { encoding: 0, pages: 0, match_id: 0, if_changed: 0 }],
    ["grep", { pattern: "line" }, { type: 0 }],
    ["edit_file", { file_path, ...replace, dry_run: true }, { revision: 0 }],
    ["apply_patch", { patch: "--- a.txt\n+++ a.txt\n@@\n-line 2\n", dry_run: true }, { plan: 0 }],
    ["replace_in_files", { pattern: "line", replacement: "x", dry_run: true }, { plan: 0, type: 0 }],
  ])
    expect(await server.call(tool, { ...args, ...fillers })).toEqual(await server.call(tool, args));
  expect((await server.call("read_file", { file_path: 0 })).content).toContain("zero");
});

test("the style in force comes first", async () => {
  const { server } = serve({}, ["--style", "plain"]);
  const listed = (await server.call("tools/list")).tools.map(({ inputSchema }) => inputSchema);
  const defined = (await server.call("tool_definitions", { format: "anthropic" })).tools.map(
    (tool) => tool.input_schema,
  );
  const styles = [...listed, ...defined].flatMap(({ properties }) => properties.style ?? []);
  expect(styles.map((style) => style.enum)).toEqual(Array(4).fill(["plain", "visible", "raw"]));
});

test("a filler does not change the program of an agent that is resumed", async () => {
  const { server } = serve({}, ["--enable", "workflow", "--agent", "one=echo 1", "--agent", "two=echo 2"]);
  const { inputSchema } = (await server.call("tools/list")).tools.find(({ name }) => name === "agent");
  await server.call("agent", { prompt: "Hello", subagent_type: "two", name: "k" });
  const subagent_type = inputSchema.properties.subagent_type.enum[0];
  expect((await server.call("agent", { prompt: "Again", resume: "k", subagent_type })).output).toBe("2\n");
});
