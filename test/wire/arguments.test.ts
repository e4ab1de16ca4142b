import { expect, test } from "bun:test";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

test("values sent as strings, null and empty options are accepted", async () => {
  const { folder, server } = serve({ a: numberedLines(6) });
  const read = await server.call("read_file", { path: "a", offset: "5", pages: "", limit: null, style: "" });
  expect(read.content).toBe("5\tline 5$\n6\tline 6$");
  const edits = JSON.stringify([{ old_string: "line", new_string: "", replace_all: "true" }]);
  await server.call("edit_file", { file_path: "a", edits, dry_run: "False" });
  expect(folder.text("a")).toBe(numberedLines(6, " "));
});

test("an unknown name lists the valid ones", async () => {
  const { server } = serve();
  const { error } = await server.request("read_file", { file_path: "a", ofset: 1 });
  expect(error).toMatchObject({ code: -32602, data: { code: "invalid_arguments" } });
  expect(error.message).toMatch(/Did you mean offset\? Valid: file_path, offset, limit/);
  expect((await server.fail("read_file", JSON.parse('{"__proto__": 1}'))).code).toBe("invalid_arguments");
});

test("a wrong value names its argument", async () => {
  const { server } = serve({ a: "x" });
  const wrong = {
    limit: -1,
    offset: 1.5,
    style: "fancy",
    file_path: ["a"],
    encoding: "klingon",
    max_output_bytes: "lots",
  };
  for (const [name, value] of Object.entries(wrong)) {
    const error = await server.fail("read_file", { file_path: "a", [name]: value });
    expect(error.code).toBe("invalid_arguments");
    expect(error.message).toStartWith(name);
  }
});

test("one argument under two names must agree", async () => {
  const { server } = serve({ a: "x", b: "y" });
  expect((await server.fail("read_file", { path: "a", file_path: "b" })).code).toBe("invalid_arguments");
});

test("server_info names the version, roots, tools and limits", async () => {
  const { folder, server } = serve();
  const info = await server.call("server_info");
  expect(info).toMatchObject({ roots: [folder.root], limits: { max_output_bytes: 60000, request_bytes: 67108864 } });
  expect(info.version).toMatch(/^\d+\.\d+\.\d+$/);
  expect(info.tools).toHaveLength(13);
});
