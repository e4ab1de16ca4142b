import { expect, test } from "bun:test";
import { numberedLines, scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const FILES = { a: numberedLines(9), "f.js": "function f() {\n  f();\n}\nfunction g() {}\nfunction h() {}\n" };

test("view_range, start_line and end_line read what offset and limit do, and are not listed", async () => {
  const { server } = serve(FILES);
  for (const [range, page] of [
    [{ view_range: [3, 5] }, { offset: 3, limit: 3 }],
    [{ view_range: [3, -1] }, { offset: 3 }],
    [{ view_range: [3, 0] }, { offset: 3 }],
    [{ view_range: [0, 2] }, { limit: 2 }],
    [{ view_range: [8, 99] }, { offset: 8, limit: 92 }],
    [
      { start_line: 3, end_line: 5 },
      { offset: 3, limit: 3 },
    ],
    [{ start_line: 3, end_line: -1 }, { offset: 3 }],
    [{ start_line: 3 }, { offset: 3 }],
    [{ end_line: 2 }, { limit: 2 }],
    [
      { start_line: 3, limit: 2 },
      { offset: 3, limit: 2 },
    ],
    [
      { offset: 3, end_line: 4 },
      { offset: 3, limit: 2 },
    ],
    [
      { view_range: [3, 4], start_line: 3, end_line: 4, offset: 3, limit: 2 },
      { offset: 3, limit: 2 },
    ],
  ]) {
    const [given, usual] = [range, page].map((each) => ({ file_path: "a", ...each }));
    expect(await server.call("read_file", given)).toEqual(await server.call("read_file", usual));
    expect(await server.text("read_file", given)).toBe(await server.text("read_file", usual));
  }
  expect(JSON.stringify((await server.call("tools/list")).tools[0])).not.toMatch(/view_range|start_line|end_line/);
});

test("where a range meets another way to choose lines, a note says which decided", async () => {
  const { server } = serve(FILES);
  for (const [args, start_line, end_line, note] of [
    [{ view_range: [3, 4], offset: 7, limit: 1 }, 3, 4, "offset, limit: view_range decides"],
    [{ view_range: [3, 4], start_line: 6 }, 3, 4, "start_line: view_range decides"],
    [{ end_line: 4, offset: -2 }, 1, 4, "offset: start_line and end_line decide"],
    [{ file_path: "a:2-3", start_line: 5, end_line: 6 }, 2, 3, "start_line, end_line: the path's selector decides"],
    [{ file_path: "a:5", view_range: [1, 2] }, 5, 9, "view_range: the path's selector decides"],
    [{ file_path: "f.js#f", view_range: [1, 2] }, 1, 3, "view_range: the symbol chooses the lines"],
    [{ file_path: "a:/line/", start_line: 20 }, 1, 9, "start_line: not used for a search"],
  ]) {
    const result = await server.call("read_file", { file_path: "a", ...args });
    expect(result.notes).toEqual([`Ignored ${note}.`]);
    expect(result.content.match(/^\d+/gm).map(Number)).toEqual(
      Array.from({ length: end_line - start_line + 1 }, (_, at) => start_line + at),
    );
  }
  const outline = await server.call("read_file", { file_path: "f.js", mode: "outline", view_range: [1, 4] });
  expect(outline.content).toMatch(/function g(?!.*function h)/s);
});

test("a range that runs backwards or has the wrong form is refused", async () => {
  const { server } = serve(FILES);
  for (const args of [
    { view_range: [5, 3] },
    { view_range: [5] },
    { view_range: [-1, 3] },
    { end_line: 3, start_line: 5 },
    { start_line: -1 },
    { end_line: -2 },
  ]) {
    const error = await server.fail("read_file", { file_path: "a", ...args });
    expect(error).toMatchObject({ code: "invalid_arguments", argument: Object.keys(args)[0] });
  }
});

test("filewright call takes a range, and prints one of several pages to its end", () => {
  const text = numberedLines(600_000);
  const folder = scratch({ a: text });
  const read = (...args) => run(folder, ["call", "read_file", "a:raw", ...args]);
  expect(read("--view_range", "[2,3]").stdout).toBe("line 2\nline 3\n");
  expect(read("--start-line", "599999", "--end-line", "-1").stdout).toBe("line 599999\nline 600000\n");
  const { stdout, stderr } = read("--start_line", "2", "--end_line", "599999");
  expect([stdout === text.slice("line 1\n".length, -"line 600000\n".length), stderr]).toEqual([true, ""]);
});

test("a read by a range says how to go on in the same terms", async () => {
  const { server } = serve({ a: numberedLines(2500) });
  for (const [tool, args, way] of [
    ["read_file", { view_range: [1, -1] }, /view_range=\[2001, -1]/],
    ["read_file", { view_range: [1, 900], max_output_bytes: 2000 }, /view_range=\[\d+, 900]/],
    ["read_file", { start_line: 2 }, /start_line=2002/],
    ["read_file", { end_line: 900, max_output_bytes: 2000 }, /start_line=\d+ end_line=900/],
    ["edit_file", { command: "view", view_range: [1, -1] }, /view_range=\[2001, -1]/],
  ])
    expect(await server.text(tool, { file_path: "a", ...args })).toMatch(new RegExp(`continue with ${way.source}\n`));
});

test("edit_file's view_range pages a symbol, matches and an outline", async () => {
  const { server } = serve({ "f.js": "function f() {\n  x;\n  x;\n}\nfunction g() {\n  x;\n}\n" });
  const view = async (file_path, view_range) =>
    (await server.call("edit_file", { command: "view", file_path, view_range })).content;
  expect(await view("f.js#f", [2, 2])).toBe("2\t  x;$");
  expect((await view("f.js:/x/", [3, 3])).match(/^\d+:/gm)).toEqual(["6:"]);
  expect(await view("f.js:outline", [2, 2])).toContain("function g");
});
