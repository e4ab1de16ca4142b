import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterTest } from "../support/cleanup.ts";
import { scratch, until } from "../support/scratch.ts";
import { command, serve } from "../support/server.ts";

const uriOf = (path) => (path.startsWith("/") ? pathToFileURL(path).href : path);

/** A server that has shaken hands with a host that offers roots. */
async function hosted(args = [], env = {}) {
  const { folder, server } = serve({ "a.txt": "needle in the first\n" }, args, { env });
  await server.call("initialize", { protocolVersion: "2025-11-25", capabilities: { roots: { listChanged: true } } });
  server.notify("notifications/initialized");
  const request = async () => {
    await until(() => server.unsolicited.length > 0);
    expect(server.unsolicited[0].method).toBe("roots/list");
    return server.unsolicited.shift();
  };
  const reply = ({ id }, body) => server.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...body })}\n`);
  const listing = (paths) => ({ result: { roots: paths.map((path) => ({ uri: uriOf(path) })) } });
  const answer = async (...paths) => reply(await request(), listing(paths));
  const change = (...paths) => {
    server.notify("notifications/roots/list_changed");
    return answer(...paths);
  };
  const found = async () => (await server.call("grep", { pattern: "needle" })).files.sort();
  return { folder, server, request, reply, listing, answer, change, found };
}

test("a call waits for the host's roots, which join the first and obey --deny", async () => {
  const { folder, server, answer } = await hosted(["--deny", "/secret"]);
  const added = scratch({ "é b/a.txt": "added\n", "é b/secret": "" });
  const early = server.call("write_file", { file_path: added.path("é b/new"), content: "x" });
  await answer(added.path("é b"), folder.root);
  await early;
  expect(added.text("é b/new")).toBe("x");
  expect((await server.call("server_info")).roots).toEqual([folder.root, added.path("é b")]);
  expect((await server.call("read_file", { file_path: "a.txt" })).path).toBe(folder.path("a.txt"));
  expect((await server.fail("read_file", { file_path: added.path("é b/secret") })).code).toBe("denied");
});

test("reads, searches and their indexes follow each change", async () => {
  const { folder, server, answer, change, found } = await hosted([], { FILEWRIGHT_INDEX_TRACE: "1" });
  const [one, two] = [scratch({ b: "needle\n" }), scratch({ c: "needle\n" })];
  await answer(one.root);
  expect(await found()).toEqual([folder.path("a.txt"), one.path("b")].sort());
  await until(() => server.stderr.includes(`ready in ${one.root}`));
  await server.call("read_file", { file_path: one.path("b") });

  await change(two.root);
  expect(await found()).toEqual([folder.path("a.txt"), two.path("c")].sort());
  expect((await server.fail("read_file", {})).code).toBe("outside_roots");
  expect((await server.fail("write_file", { file_path: one.path("b"), content: "" })).code).toBe("outside_roots");
  await until(() => server.stderr.includes(`ready in ${two.root}`));

  rmSync(two.root, { recursive: true });
  expect(await found()).toEqual([folder.path("a.txt")]);
});

test("roots that are too wide, read-only or no local folder are left out, with a warning", async () => {
  const home = scratch({ file: "", "docs/a": "" });
  const { folder, server, answer, found } = await hosted(["--allow-read", home.path("docs")], { HOME: home.root });
  const refused = ["/", home.root, home.path("file"), home.path("gone"), home.path("docs"), "s3://bucket", "docs"];
  await answer(...refused);
  await found();
  expect((await server.call("server_info")).roots).toEqual([folder.root]);
  await until(() => server.stderr.match(/is left out/g)?.length === refused.length);
});

test("a host that refuses keeps its roots, and one that is late does not hold calls up", async () => {
  const { server, request, reply, listing, found } = await hosted();
  const added = scratch({ b: "needle\n" });
  const first = await request();
  expect(await found()).toHaveLength(1);
  reply(first, listing([added.root]));
  await server.call("ping");
  expect(await found()).toHaveLength(2);

  for (const body of [{ error: { code: -32603, message: "no" } }, { result: { roots: "none" } }]) {
    server.notify("notifications/roots/list_changed");
    reply(await request(), body);
    expect(await found()).toHaveLength(2);
  }
});

test("answers that cross count in the order of the requests", async () => {
  const { server, request, reply, listing, found } = await hosted();
  const older = await request();
  server.notify("notifications/roots/list_changed");
  reply(await request(), listing([]));
  reply(older, listing([scratch({ b: "needle\n" }).root]));
  expect(await found()).toHaveLength(1);
});

test.each([[["."]], [["--root", "."]]])("with %j, the host is not asked", async (args) => {
  const { server, found } = await hosted(args);
  server.notify("notifications/roots/list_changed");
  await found();
  expect(server.unsolicited).toEqual([]);
});

test("the official 2026-07-28 client is asked with every call, even one that then shows a form", async () => {
  const capabilities = { roots: {}, elicitation: { form: {} } };
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  const added = scratch({ b: "added\n" });
  let roots = [{ uri: uriOf(added.root) }];
  client.setRequestHandler("roots/list", () => ({ roots }));
  client.setRequestHandler("elicitation/create", () => ({ action: "decline" }));
  const args = [...command.slice(1), "--enable", "workflow", "--state-dir", scratch().root];
  await client.connect(new StdioClientTransport({ command: command[0], args, cwd: scratch().root }));
  afterTest(() => client.close());
  const text = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

  expect(await text("read_file", { file_path: added.path("b") })).toContain("1\tadded");
  const questions = [{ question: "Which?", header: "Which", options: [{ label: "a" }, { label: "b" }] }];
  expect(await text("ask_user_question", { questions })).toContain("declined");
  roots = [];
  expect(await text("read_file", { file_path: added.path("b") })).toStartWith("outside_roots");
});
