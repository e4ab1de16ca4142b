import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, linkSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { project } from "../history/support.ts";
import { MCP_CLIENTS, mcpClient, received, reply } from "../support/host.ts";
import { contents, numberedLines, scratch, snapshot } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const YES = { result: { approved: true } };
const EDIT = { file_path: "a", old_str: "one", new_str: "two" };
const NOTEBOOK = JSON.stringify({ cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 });

function host(files = { a: "one\n" }, ...args) {
  const { folder, serve: start, ...rest } = project(files);
  const server = start("--approve", ...args);
  /** Sends a call, and waits until the server asks. */
  async function propose(method, params) {
    const outcome = server
      .request(method, params)
      .then(({ result, error }) => result ?? { ...error.data, ...error, code: error.data.code });
    const request = await received(server, "approve_change");
    const answer = (body = YES) => {
      reply(server, request, body);
      return outcome;
    };
    return { ...request.params, request, outcome, answer };
  }
  return { ...rest, folder, server, start, propose };
}

test("the request has whole texts and a whole diff, and nothing is written before the yes", async () => {
  const [before, after] = [numberedLines(20_000), numberedLines(20_000, "row ")];
  const { folder, propose, steps } = host({ a: before });
  const { request, answer } = await propose("write_file", { file_path: "a", content: after, session: "chat" });
  const file = { path: folder.path("a"), old_path: null, action: "changed", before, after, diff: expect.any(String) };
  expect(request.params).toEqual({ tool: "write_file", session: "chat", files: [file] });
  expect(request.params.files[0].diff).toEndWith("+row 20000\n");
  expect([folder.text("a") === before, steps()]).toEqual([true, []]);
  expect(await answer()).toMatchObject({ step: 1 });
  expect(folder.text("a")).toBe(after);
});

test("each kind of file is described, and what cannot be shown says so", async () => {
  const utf16 = Buffer.from("\ufeffé\r\n", "utf16le");
  const { folder, propose } = host({
    a: "1\n",
    "d/text": utf16,
    "d/picture": Buffer.of(0xff, 0, 2),
    "d/big": "x".repeat(33 << 20),
  });
  symlinkSync("text", folder.path("d/link"));
  const patch = "*** Begin Patch\n*** Add File: n\n+new\n*** Update File: a\n*** Move to: b\n-1\n+2\n*** End Patch";
  const patched = await propose("apply_patch", { patch });
  expect(patched.files).toMatchObject([
    { path: folder.path("n"), action: "created", before: null, after: "new\n" },
    { path: folder.path("b"), old_path: folder.path("a"), action: "moved", before: "1\n", after: "2\n" },
  ]);
  await patched.answer();
  const deleted = await propose("delete_file", { file_path: "d", recursive: true });
  const summary = ({ files }) =>
    files.map(({ path, before, after, omitted }) => [path.split("/").at(-1), before ?? after, omitted]).sort();
  const expected = [
    ["big", null, "too_large"],
    ["link", "text", undefined],
    ["picture", null, "binary"],
    ["text", "é\r\n", undefined],
  ];
  expect(summary(deleted)).toEqual(expected);
  await deleted.answer();
  const undone = await propose("changes", { action: "undo" });
  expect(summary(undone)).toEqual(expected);
  await undone.answer();
  expect(folder.bytes("d/text")).toEqual(utf16);
});

test.each([
  ["write_file", { file_path: "new/b", content: "x" }],
  ["edit_file", EDIT],
  ["apply_patch", { patch: "--- a\n+++ a\n@@\n-one\n+two\n" }],
  ["replace_in_files", { pattern: "one", replacement: "two" }],
  ["move_file", { file_path: "d", destination: "e" }],
  ["delete_file", { file_path: "d", recursive: true }],
  ["notebook_edit", { file_path: "n.ipynb", edit_mode: "insert", cell_type: "code", new_source: "1" }],
  ["bash", { command: "echo >b" }],
  ["agent", { prompt: "Do it" }],
])("%s writes after a yes, and not after a no", async (tool, args) => {
  const files = { a: "one\n", "d/c": "", "n.ipynb": NOTEBOOK };
  const { folder, propose, steps } = host(files, "--enable", "shell,workflow", "--agent", "x=cat >b");
  const before = snapshot(folder.root);
  const refused = await propose(tool, args);
  expect(refused.command).toBe({ bash: "echo >b", agent: "cat >b\n\nDo it" }[tool]);
  const error = await refused.answer({ result: { approved: false, reason: "Use tabs" } });
  expect(error).toMatchObject({ code: "rejected", reason: "Use tabs", message: expect.stringContaining("Use tabs") });
  expect([snapshot(folder.root), steps()]).toEqual([before, []]);
  expect(await (await propose(tool, args)).answer()).toMatchObject({ step: 1 });
  expect(snapshot(folder.root)).not.toEqual(before);
});

test("reads, dry runs, failures and changes that change nothing ask no one", async () => {
  const { server } = host();
  await server.call("edit_file", { file_path: "a", command: "view" });
  await server.call("edit_file", { ...EDIT, dry_run: true });
  await server.call("write_file", { file_path: "a", content: "one\n" });
  await server.call("changes", { action: "checkpoint" });
  expect((await server.fail("edit_file", { ...EDIT, old_str: "none" })).code).toBe("no_match");
  expect((await server.fail("read_file", { file_path: "none" })).code).toBe("not_found");
  expect(server.unsolicited).toEqual([]);
});

test("any answer but a plain yes is a no", async () => {
  const { folder, propose } = host();
  const results = [null, true, "yes", [], {}, { approved: "true" }, { approved: 1 }];
  for (const body of [
    ...results.map((result) => ({ result })),
    { error: { code: -32601, message: "?" } },
    { error: "?" },
  ])
    expect((await (await propose("edit_file", EDIT)).answer(body)).code).toBe("rejected");
  expect(folder.text("a")).toBe("one\n");
});

test.each([
  ["an edit, after a save", "edit_file", EDIT, (folder) => folder.write("a", "one\nmine\n")],
  ["an edit whose text has gone", "edit_file", EDIT, (folder) => folder.write("a", "mine\n")],
  ["an edit of a deleted file", "edit_file", EDIT, (folder) => rmSync(folder.path("a"))],
  ["an edit, after a chmod", "edit_file", EDIT, (folder) => chmodSync(folder.path("a"), 0o755)],
  [
    "a new file whose name is taken",
    "write_file",
    { file_path: "b", content: "" },
    (folder) => folder.write("b", "mine"),
  ],
  [
    "a move of a changed file",
    "move_file",
    { file_path: "a", destination: "b" },
    (folder) => folder.write("a", "mine"),
  ],
  [
    "a move to a name that is taken",
    "move_file",
    { file_path: "a", destination: "b" },
    (folder) => folder.write("b", ""),
  ],
  [
    "a folder with one more file",
    "delete_file",
    { file_path: "d", recursive: true },
    (folder) => folder.write("d/e", ""),
  ],
  [
    "a replacement with one more file",
    "replace_in_files",
    { pattern: "one", replacement: "" },
    (folder) => folder.write("b", "one"),
  ],
  [
    "a move of a folder with other entries",
    "move_file",
    { file_path: "d", destination: "e" },
    (folder) => folder.write("d/e", "") ?? utimesSync(folder.path("d"), 1, 1),
  ],
])("%s is stale", async (_, tool, args, disturb) => {
  const { folder, propose } = host({ a: "one\n", "d/c": "" });
  const { answer } = await propose(tool, args);
  disturb(folder);
  const disturbed = snapshot(folder.root);
  expect((await answer()).code).toBe("stale_revision");
  expect(snapshot(folder.root)).toEqual(disturbed);
});

test("only the first answer counts, and an empty one is a no", async () => {
  const { folder, server, propose } = host();
  const { request, outcome } = await propose("edit_file", EDIT);
  const answers = [false, true].map((approved) =>
    JSON.stringify({ jsonrpc: "2.0", id: request.id, result: { approved } }),
  );
  server.process.stdin.write(`${answers.join("\n")}\n`);
  expect([(await outcome).code, request.id]).toEqual(["rejected", 1]);
  for (const body of [{}, { error: null }])
    expect((await (await propose("edit_file", EDIT)).answer(body)).code).toBe("rejected");
  expect(folder.text("a")).toBe("one\n");
});

test("a command runs only in the folder that was shown", async () => {
  const { folder, propose } = host({ f: "", "b/f": "" }, "--enable", "shell");
  const { cwd, answer } = await propose("bash", { command: "rm f" });
  await (await propose("bash", { command: "cd b", session: "other" })).answer();
  expect([cwd, (await answer()).code, contents(folder)]).toEqual([folder.root, "stale_revision", { f: "", "b/f": "" }]);
});

test("nothing that is written is hidden from the approver", async () => {
  const { folder, propose, sh } = host({ a: "one\n", key: "k\n" });
  const shown = async (tool, args) => {
    const { files, answer } = await propose(tool, args);
    await answer({ result: { approved: false } });
    return files;
  };
  expect(await shown("edit_file", { ...EDIT, new_str: "run(); //\0\x01" })).toMatchObject([
    { after: "run(); //\0\x01\n", diff: expect.stringContaining("+run();") },
  ]);
  expect(await shown("write_file", { file_path: "b", content: "潣", encoding: "utf-16le" })).toMatchObject([
    { notes: ["it is written as utf-16le"] },
  ]);
  sh("chmod 600 key");
  expect((await shown("changes", { action: "undo", who: "agents" }))[0].notes[0]).toContain("mode goes from 600");
  linkSync(folder.path("a"), folder.path("twin"));
  expect((await shown("edit_file", EDIT))[0].notes).toEqual(["it has 1 other name, by hard links"]);
});

test("an undo across the move of a folder shows each file once", async () => {
  const { folder, propose } = host({ "d/a": "one\n", "s/b": "" });
  await (await propose("edit_file", { ...EDIT, file_path: "d/a" })).answer();
  await (await propose("move_file", { file_path: "s", destination: "t" })).answer();
  await (await propose("delete_file", { file_path: "d", recursive: true })).answer();
  expect((await propose("changes", { action: "undo", since: 1 })).files).toMatchObject([
    { path: folder.path("d/a"), action: "created", after: "one\n" },
    { path: folder.path("s"), action: "moved" },
  ]);
});

test("a read or a dry run that passes an approval says so, even if it fails", async () => {
  const { server, propose } = host();
  await propose("write_file", { file_path: "new", content: "" });
  const [error, { notes }] = await Promise.all([
    server.fail("read_file", { file_path: "new" }),
    server.call("edit_file", { ...EDIT, dry_run: true }),
  ]);
  for (const text of [error.message, notes[0]]) expect(text).toContain("waiting for approval");
});

test("a save of the same text is no change, but a new rule holds", async () => {
  const { folder, propose } = host();
  const first = await propose("edit_file", EDIT);
  folder.write("a", "one\n");
  utimesSync(folder.path("a"), 1, 1);
  expect(await first.answer()).toMatchObject({ step: 1 });
  const second = await propose("delete_file", { file_path: "a" });
  folder.write(".agentsignore", "a\n");
  expect((await second.answer()).code).toBe("denied");
});

test("a caller that does not answer holds up no other process or session, and can still read and cancel", async () => {
  const { folder, server, start, propose, sh } = host();
  const { request, outcome, answer } = await propose("edit_file", EDIT);
  const id = server.lastId;
  await start().call("edit_file", { ...EDIT, new_str: "one more" });
  expect(sh("echo >c").status).toBe(0);
  const other = await propose("edit_file", { ...EDIT, new_str: "three", session: "other" });
  await other.answer();
  expect(await server.call("read_file", { file_path: "a:raw" })).toMatchObject({
    content: "three more\n",
    notes: [expect.stringContaining("waiting for approval")],
  });
  server.notify("$/cancelRequest", { id });
  expect((await outcome).code).toBe("cancelled");
  expect((await received(server, "$/cancelRequest")).params).toEqual({ id: request.id });
  await answer();
  await server.call("ping");
  expect(folder.text("a")).toBe("three more\n");
});

test("a session's changes and commands keep their order", async () => {
  const { folder, server } = host({ a: "one\n" }, "--enable", "shell");
  const calls = Promise.all([
    server.call("edit_file", EDIT),
    server.call("edit_file", { file_path: "a", old_str: "two", new_str: "three" }),
    server.call("bash", { command: "cat a" }),
  ]);
  for (let count = 0; count < 3; count++) reply(server, await received(server, "approve_change"), YES);
  expect([(await calls)[2].output.trim(), folder.text("a")]).toEqual(["three", "three\n"]);
});

test("an answer is read however many requests wait behind it", async () => {
  const { server, propose } = host();
  const { answer } = await propose("edit_file", EDIT);
  const waiting = Array.from({ length: 5000 }, () => server.request("edit_file", { ...EDIT, old_str: "none" }));
  expect(await answer()).toMatchObject({ step: 1 });
  await Promise.all(waiting);
});

test("when the input ends, a last answer counts, the rest are refused, and the server exits", async () => {
  const { folder, server, propose } = host();
  const first = await propose("edit_file", EDIT);
  const second = server.fail("write_file", { file_path: "b", content: "" });
  first.answer();
  server.process.stdin.end();
  expect([(await first.outcome).step, (await second).code, await server.exited]).toEqual([1, "rejected", 0]);
  expect(contents(folder)).toEqual({ a: "two\n" });
});

test("filewright call has no one to ask", () => {
  const folder = scratch();
  const { status, stderr } = run(folder, ["call", "write_file", "a", "--content", "x", "--approve"]);
  expect([status, stderr.split(":")[0], existsSync(folder.path("a"))]).toEqual([1, "rejected", false]);
});

describe.each(MCP_CLIENTS)("over MCP, with %s", (kind) => {
  async function edit(respond, args = EDIT) {
    const folder = scratch({ a: "one\n" });
    const client = await mcpClient(
      kind,
      folder,
      ["--approve", "--allow-unread"],
      respond && ((form) => respond(form, folder)),
    );
    const { content } = await client
      .callTool({ name: "edit_file", arguments: args })
      .catch(({ code }) => ({ content: [{ text: `${code}` }] }));
    return [content[0].text, folder.text("a")];
  }

  test("the form has the diff, with no control characters, and a yes writes", async () => {
    const forms = [];
    const [text, after] = await edit((form) => forms.push(form) && { action: "accept", content: {} }, {
      ...EDIT,
      new_str: "\x1b[2J",
    });
    expect(forms.map(({ message }) => message)).toEqual([
      "May edit_file make this change?\n\nChange a\n\n--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-one\n+^[[2J",
    ]);
    expect([text.includes("step 1"), after]).toEqual([true, "\x1b[2J\n"]);
  });

  test("the form names every file", async () => {
    const folder = scratch(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`d/${index}`, "\0\x01"])));
    const forms = [];
    const client = await mcpClient(kind, folder, ["--approve"], (form) => forms.push(form) && { action: "decline" });
    await client.callTool({ name: "delete_file", arguments: { file_path: "d", recursive: true } });
    expect(forms[0].message.match(/^Delete d\/\d+ \(binary\)$/gm)).toHaveLength(300);
  });

  test.each(["decline", "cancel"])("%s is a no", async (action) => {
    expect(await edit(() => ({ action }))).toEqual([expect.stringMatching(/^rejected/), "one\n"]);
  });

  test.each(["one\nmine\n", "mine\n"])("a yes is for the file as it was shown", async (saved) => {
    const respond = (_, folder) => folder.write("a", saved) ?? { action: "accept", content: {} };
    expect(await edit(respond)).toEqual([expect.stringMatching(/^stale_revision/), saved]);
  });

  test("a host with no forms gets nothing written", async () => {
    expect(await edit()).toEqual([expect.stringMatching(/^rejected.*elicitation|^-32021/), "one\n"]);
  });
});

test("a stateless yes that does not say what it is to writes nothing", async () => {
  const { folder, server } = serve({}, ["--approve"]);
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
  };
  const call = (content, more) =>
    server.call("tools/call", { _meta, name: "write_file", arguments: { file_path: "a", content }, ...more });
  const { requestState } = await call("shown");
  const inputResponses = { form: { action: "accept" } };
  expect((await call("shown", { inputResponses })).content[0].text).toStartWith("rejected");
  expect((await call("other", { inputResponses, requestState })).content[0].text).toStartWith("stale_revision");
  expect(contents(folder)).toEqual({});
});
