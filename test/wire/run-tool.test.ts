import { expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { png } from "../formats/support.ts";
import { numberedLines } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const FILES = { "a.ts": "export function one() {}\none();\n", long: numberedLines(9000, "a longer line of text ") };

test("the text is MCP's, and the result has the direct interface's fields", async () => {
  const [ours, mcp, direct] = [serve(FILES), serve(FILES), serve(FILES)];
  const plain = (value, { folder }) =>
    JSON.parse(
      JSON.stringify(value)
        .replaceAll(folder.root, "")
        .replace(/"plan":"\w+"/, '"plan":""'),
    );
  for (const [name, args] of [
    ["read_file", { file_path: "a.ts" }],
    ["md5_file", { file_path: "a.ts" }],
    ["grep", { pattern: "one", output_mode: "content" }],
    ["find_symbol", { symbol: "one" }],
    ["list_files", {}],
    ["edit_file", { file_path: "a.ts", command: "replace_lines", start_line: 2, end_line: 2, new_str: "one(1);" }],
    ["replace_in_files", { pattern: "one", replacement: "two" }],
    ["apply_patch", { patch: "*** Begin Patch\n*** Add File: b\n+b\n*** Delete File: a.ts\n*** End Patch" }],
    ["changes", { action: "undo" }],
  ]) {
    const { text, images, is_error, result } = await ours.server.call("run_tool", { name, arguments: args });
    expect([text, images, is_error]).toEqual([await mcp.server.text(name, args), [], false]);
    expect(plain(result, ours)).toMatchObject(plain(await direct.server.call(name, args), direct));
  }
  const long = await ours.server.call("run_tool", { name: "read_file", arguments: { file_path: "long" } });
  expect([long.text, long.result.truncated]).toEqual([await mcp.server.text("read_file", { file_path: "long" }), true]);
});

test("an image comes once, and arguments may be the text of JSON", async () => {
  const picture = png({ width: 1, height: 1, data: Buffer.of(1, 2, 3) });
  const { server } = serve({ "p.png": picture });
  const { images, result } = await server.call("run_tool", { name: "read_file", arguments: '{"file_path":"p.png"}' });
  expect(images).toMatchObject([{ mime_type: "image/png", data: picture.toString("base64") }]);
  expect([result.kind, result.images]).toEqual(["image", undefined]);
});

test("the model's mistakes are results, and the host's are errors", async () => {
  const { server, folder } = serve({ endless: "" }, ["--read-only"]);
  for (const [name, args, code] of [
    ["read_file", { file_path: "none" }, "not_found"],
    ["read_file", { ofset: 1 }, "invalid_arguments"],
    ["read_file", '{"file_path":', "invalid_arguments"],
    ["write_file", {}, "unsupported"],
    ["editor_state", { unsaved: [] }, "unsupported"],
  ]) {
    const { text, is_error, result } = await server.call("run_tool", { name, arguments: args });
    expect([text, is_error, result.code]).toEqual([`${code}: ${result.message}`, true, code]);
  }
  for (const params of [undefined, { name: 1 }, { name: "glob", session: 1 }, { name: "glob", input: {} }])
    expect((await server.fail("run_tool", params)).code).toBe("invalid_arguments");
  truncateSync(folder.path("endless"), 2 ** 40);
  const hashing = server.fail("run_tool", { name: "md5_file", arguments: { file_path: "endless" } });
  server.notify("$/cancelRequest", { id: server.lastId });
  expect((await hashing).code).toBe("cancelled");
});

test("a model cannot leave the session that its host has named", async () => {
  const { server } = serve({ a: "1\n" });
  await server.call("read_file", { file_path: "a", session: "editor" });
  const write = (session, more) =>
    server.call("run_tool", { name: "write_file", arguments: { file_path: "a", content: "", ...more }, session });
  expect((await write("chat", { session: "editor" })).result.code).toBe("not_read");
  expect((await write(undefined)).result.code).toBe("not_read");
  expect((await write("editor")).result.step).toBe(1);
});

test("tool_definitions gives what filewright tools prints, and needs a format", async () => {
  const { server, folder } = serve();
  for (const format of ["anthropic", "openai", "gemini"]) {
    const printed = JSON.parse(run(folder, ["tools", "--json", "--format", format]).stdout);
    expect(await server.call("tool_definitions", { format })).toEqual(printed);
  }
  for (const params of [undefined, { format: "other" }])
    expect(await server.fail("tool_definitions", params)).toMatchObject({
      code: "invalid_arguments",
      argument: "format",
    });
});
