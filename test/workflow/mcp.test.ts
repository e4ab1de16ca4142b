import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { cornered, png } from "../formats/support.ts";
import { pidIn } from "../shell/support.ts";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const EVERYTHING = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-everything/dist");
const STAND_IN = `node '${join(import.meta.dir, "resource-server.mjs")}'`;

function reading(command, args = [], env = {}) {
  const files = { "a.png": png(cornered(8, 8)), "a.zip": Buffer.from(zipSync({ "b.txt": Buffer.from("packed\n") })) };
  const options = ["--enable", "workflow", "--mcp", `x=${command}`, "--style", "raw", ...args];
  const { folder, server } = serve(files, options, { env });
  const read = (rest) => server.call("read_file", { file_path: `mcp://x/${rest}` });
  const fail = (rest) => server.fail("read_file", { file_path: `mcp://x/${rest}` });
  return { folder, server, read, fail };
}

test("the reference server's resources and templates are listed and read, as text or binary", async () => {
  const { server, read, fail } = reading(`node '${EVERYTHING}/index.js'`);
  const uri = "demo://resource/static/document/features.md";
  const { content } = await read("");
  expect(content).toContain(`mcp://x/${uri} | features.md | text/markdown`);
  expect(content).toContain("mcp://x/demo://resource/dynamic/blob/{resourceId}");
  const lines = readFileSync(join(EVERYTHING, "docs/features.md"), "utf8").split(/(?<=\n)/);
  expect(await read(`${uri}:3-5`)).toMatchObject({ path: `mcp://x/${uri}`, content: lines.slice(2, 5).join("") });
  expect((await server.call("read_file", { limit: 1 })).content).toBe(lines[0]);
  expect((await read("demo://resource/dynamic/blob/7")).content).toStartWith("Resource 7: This is a base64 blob");
  expect((await fail("demo://nothing")).code).toBe("not_found");
});

test.each(["handshake", "stateless"])("a %s server's pages are joined, and its blobs read like files", async (mode) => {
  const { read, fail } = reading(`${STAND_IN} ${mode}`);
  expect(await read(":-1")).toMatchObject({ total_lines: 106, content: "mcp://x/test://page/99 | Name | two lines\n" });
  expect((await read("urn:note:7")).content).toBe("one\ntwo\n");
  expect((await read("urn:note:7:2")).content).toBe("two\n");
  expect(await read("file:///a.png")).toMatchObject({ kind: "image", images: [{ mime_type: "image/png" }] });
  expect((await read("file:///a.zip:b.txt")).content).toBe("packed\n");
  expect((await read("test://both")).content).toMatch(/first\n==> mcp:\/\/x\/file:\/\/\/a.png/);
  expect((await fail("test://nothing")).code).toBe("not_found");
});

test("a server that will not start, or has no resources, is named with the cause", async () => {
  expect(await reading("no-such-program").fail("")).toMatchObject({
    code: "io_error",
    message: expect.stringMatching(/server x.*status 127.*no-such-program/),
  });
  const { server, fail } = reading(`${STAND_IN} tools-only`);
  expect((await fail("")).code).toBe("unsupported");
  expect((await server.call("read_file", { file_path: "mcp://" })).content).toBe("mcp://x/\n");
  expect((await server.fail("read_file", { file_path: "mcp://y/" })).code).toBe("not_found");
});

test("a server that dies gives its last words, and starts again", async () => {
  const { read, fail } = reading(STAND_IN);
  expect(await fail("test://dies")).toMatchObject({
    code: "io_error",
    message: expect.stringMatching(/status 3.*out of memory/),
  });
  expect((await read("urn:note:7")).total_lines).toBe(2);
});

test("a read that hangs holds nothing up and can be cancelled, and the server ends with filewright", async () => {
  const { folder, server, fail } = reading(`${STAND_IN}; sleep 60`);
  const [hanging, id] = [fail("test://hangs"), server.lastId];
  await until(() => existsSync(folder.path("hanging")));
  await server.call("write_file", { file_path: "b", content: "" });
  server.notify("$/cancelRequest", { id });
  expect((await hanging).code).toBe("cancelled");
  const pid = await pidIn(folder);
  await server.stop();
  await until(() => !isRunning(pid));
});

test("a server does not inherit the vision key", async () => {
  const { read } = reading(STAND_IN, ["--vision-url", "http://127.0.0.1:9", "--vision-model", "m"], {
    FILEWRIGHT_VISION_KEY: "secret",
  });
  expect((await read("test://key")).content).toBe("key=undefined");
});

test("a mount may be named mcp, but not beside --mcp", () => {
  const folder = scratch({ a: "" });
  const args = ["call", "read_file", "mcp://", "--enable", "workflow", "--mount", "mcp=."];
  expect(run(folder, args).stdout).toContain("mcp://a");
  expect(run(folder, [...args, "--mcp", "x=cat"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("another name"),
  });
});
