import { describe, expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { Client as StatelessClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as StatelessTransport } from "@modelcontextprotocol/client/stdio";
import { Client as HandshakeClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as HandshakeTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterTest } from "../support/cleanup.ts";
import { numberedLines, scratch } from "../support/scratch.ts";
import { command, run, serve } from "../support/server.ts";

const INFO = { name: "test", version: "1" };

async function connected(client, Transport, folder) {
  const args = [...command.slice(1), folder.root, "--state-dir", scratch().root];
  await client.connect(new Transport({ command: command[0], args }));
  afterTest(() => client.close());
  return client;
}

const CLIENTS = {
  async handshake(folder) {
    const client = await connected(new HandshakeClient(INFO), HandshakeTransport, folder);
    return { client, call: (params, options) => client.callTool(params, undefined, options) };
  },
  async stateless(folder) {
    const options = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    const client = await connected(new StatelessClient(INFO, options), StatelessTransport, folder);
    expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
    return { client, call: (params, options) => client.callTool(params, options) };
  },
};

describe.each(Object.keys(CLIENTS))("the official %s client", (era) => {
  test("lists, reads, edits and gets coded errors", async () => {
    const folder = scratch({ "a.txt": numberedLines(9) });
    const { client, call } = await CLIENTS[era](folder);
    expect((await client.listTools()).tools).toHaveLength(16);

    const read = await call({ name: "read_file", arguments: { file_path: "a.txt", limit: 2 } });
    expect(read.structuredContent).toBeUndefined();
    expect(read.content).toHaveLength(1);
    expect(read.content[0].text).toMatch(/^a\.txt \| sha256:\w{16} \| lines 1-2 of 9\n1\tline 1\$\n2\tline 2\$$/);

    const edit = await call({
      name: "edit_file",
      arguments: { file_path: "a.txt", old_str: "line 5", new_str: "five" },
    });
    expect(edit.content[0].text).toMatch(/^a\.txt \| sha256:\w{16} .*\b5\b/);
    expect(folder.text("a.txt")).toContain("line 4\nfive\nline 6");

    const missing = await call({ name: "read_file", arguments: { file_path: "b.txt" } });
    expect(missing).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/^not_found: b\.txt/) }] });
    await expect(call({ name: "nothing" })).rejects.toThrow(/no tool "nothing"/);
  });

  test("gets progress, and can cancel", async () => {
    const folder = scratch({ endless: "" });
    truncateSync(folder.path("endless"), 500e9);
    const { call } = await CLIENTS[era](folder);
    const controller = new AbortController();
    const reports = [];
    const onprogress = (report) => reports.push(report) === 2 && controller.abort();
    await expect(
      call({ name: "md5_file", arguments: { file_path: "endless" } }, { onprogress, signal: controller.signal }),
    ).rejects.toThrow();
    expect(reports[1].progress).toBeGreaterThan(reports[0].progress);
    expect(reports[0].total).toBe(500e9);
    expect((await call({ name: "write_file", arguments: { file_path: "a", content: "x" } })).isError).toBeFalsy();
  });
});

test("each handshake revision is agreed to, and an unknown one gets the newest", async () => {
  const { server } = serve();
  const agreed = async (protocolVersion) => (await server.call("initialize", { protocolVersion })).protocolVersion;
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
    expect(await agreed(revision)).toBe(revision);
  expect(await agreed("2031-01-01")).toBe("2025-11-25");
});

test("a stateless request in an unknown revision is told which there are", async () => {
  const { server } = serve();
  const { error } = await server.request("tools/list", {
    _meta: { "io.modelcontextprotocol/protocolVersion": "2031-01-01" },
  });
  expect(error).toMatchObject({
    code: -32022,
    data: { requested: "2031-01-01", supported: expect.arrayContaining(["2026-07-28"]) },
  });
});

test("a stateless request must declare its capabilities", async () => {
  const { server } = serve();
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  for (const method of ["server/discover", "tools/list", "tools/call"]) {
    const { error } = await server.request(method, { _meta, name: "list_files" });
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("clientCapabilities") });
  }
});

test("an unknown method is called a method", async () => {
  const { error } = await serve().server.request("resources/list");
  expect(error).toMatchObject({
    code: -32601,
    message: expect.stringMatching(/^There is no method "resources\/list"/),
  });
});

test("every tool has a title, and says whether it writes and whether it leaves the machine", async () => {
  const listed = async (args) => (await serve({}, args).server.call("tools/list")).tools;
  const open = (tools) => tools.filter((tool) => tool.annotations?.openWorldHint ?? true).map(({ name }) => name);
  const tools = await listed([]);
  expect(new Set(tools.map(({ title }) => title)).size).toBe(tools.length);
  const { title, annotations } = tools.find(({ name }) => name === "delete_file");
  expect([title, annotations]).toEqual(["Delete file", { openWorldHint: false }]);
  expect(open(tools)).toEqual([]);
  expect(open(await listed(["--enable", "shell,workflow", "--agent", "a=cat"]))).toEqual(["bash", "agent"]);
  expect(open(await listed(["--enable", "web"])).join(" ")).toBe("read_file tail_file md5_file edit_file web_fetch");
});

test("--tools offers only those tools, and the instructions name no other", async () => {
  const { folder, server } = serve({}, ["--tools", "grep, read_file", "--tools", "write_file", "--read-only"]);
  expect((await server.call("tools/list")).tools.map(({ name }) => name)).toEqual(["read_file", "grep"]);
  expect((await server.request("glob", {})).error.message).toContain("not offered under --tools");
  expect((await server.request("tools/call", { name: "glob" })).error.code).toBe(-32602);
  const { instructions } = await server.call("initialize", {});
  expect(instructions.match(/\b[a-z]+_[a-z_]+\b/g)).toEqual(["read_file"]);
  expect(instructions).toContain(folder.root);

  for (const [cause, ...args] of [
    ['"bash", which is no tool, or needs --enable', "--tools", "grep,bash"],
    ['names ""', "--tools", ""],
    ["nothing to offer", "--tools", "write_file", "--read-only"],
  ]) {
    expect(run(folder, args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
});

test("the tool list is small, and its schemas use only the plain keywords", async () => {
  const { server } = serve();
  const list = await server.call("tools/list");
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThanOrEqual(15_500);
  const check = ({ type, description, properties = {}, required, items, enum: choices = [], ...others }) => {
    expect(others).toEqual({});
    expect(type).toBeString();
    for (const choice of choices) expect(choice).toBeString();
    for (const each of [...Object.values(properties), ...(items ? [items] : [])]) check(each);
  };
  for (const tool of list.tools) {
    check(tool.inputSchema);
    expect(tool.description.length).toBeLessThan(2048);
    expect(tool.outputSchema).toBeUndefined();
  }
  const reading = list.tools.filter(({ annotations }) => annotations?.readOnlyHint).map(({ name }) => name);
  expect(reading.sort()).toEqual([
    "find_symbol",
    "glob",
    "grep",
    "list_files",
    "md5_file",
    "read_file",
    "search_local",
    "tail_file",
  ]);
});

test("the model's text, summary and all, is within the budget", async () => {
  const { server } = serve({ a: numberedLines(5000) }, ["--max-output-bytes", "2000"]);
  const text = await server.text("read_file", { file_path: "a" });
  expect(Buffer.byteLength(text)).toBeWithin(1000, 2001);
});
