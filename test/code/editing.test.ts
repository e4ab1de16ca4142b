import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";
import { FILES, functions, SAMPLES } from "./samples.ts";

const replace = (file_path, symbol, new_str) => ({ file_path, command: "replace_symbol", symbol, new_str });

test.each([
  ["LF", (text) => text],
  ["CRLF, a BOM and no final newline", (text) => `\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a symbol replaced with its own view changes no byte, with %s", async (_, save) => {
  const { server, folder } = serve(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)])));
  for (const [file_path, { text, symbols }] of Object.entries(SAMPLES)) {
    for (const [symbol, lines] of Object.entries(symbols)) {
      const view = await server.call("edit_file", { file_path, command: "view", symbol, style: "raw" });
      const { changed } = await server.call("edit_file", replace(file_path, symbol, view.content));
      expect([symbol, view.start_line, view.end_line, changed]).toEqual([symbol, ...lines, false]);
    }
    expect(folder.bytes(file_path)).toEqual(Buffer.from(save(text)));
  }
});

test.each([
  ["a.ts", "// k\nexport const k = () => 1;\n", "k", "export const k = () => 2;", "// k\nexport const k = () => 2;\n"],
  ["a.py", "@old\r\ndef f():\r\n    pass\r\nx = 1", "f", "def f():\n    return", "def f():\r\n    return\r\nx = 1"],
  ["a.go", "package a\nfunc (A) f() {}\nfunc (B) f() {}\n", "B.f", "", "package a\nfunc (A) f() {}\n"],
  ["a.c", "int f(void);\nint f(void) {}\n", "f#1", "long f(void);", "long f(void);\nint f(void) {}\n"],
])("replace_symbol in %s", async (name, before, symbol, text, after) => {
  const { server, folder } = serve({ [name]: before });
  await server.call("read_file", { file_path: name, mode: "outline" });
  await server.call("edit_file", replace(name, symbol, text));
  expect(folder.text(name)).toBe(after);
});

test("a symbol that means several declarations, or none, changes nothing", async () => {
  const { server, folder } = serve(FILES, ["--allow-unread"]);
  expect(await server.fail("edit_file", replace("a.ts", "lid", ""))).toMatchObject({
    code: "ambiguous_match",
    lines: [18, 19],
  });
  expect((await server.fail("edit_file", replace("a.ts", "lit", ""))).code).toBe("no_match");
  expect(folder.text("a.ts")).toBe(FILES["a.ts"]);
});

test("an outline settles the numbers that it shows, and no others", async () => {
  const { server } = serve({ "a.js": functions(3) });
  const file_path = "a.js";
  const setLine = (line) => ({
    file_path,
    command: "replace_lines",
    start_line: line,
    end_line: line,
    new_str: "function g() {",
  });
  await server.call("read_file", { file_path });
  await server.call("edit_file", { file_path, command: "insert", insert_line: 0, new_str: "// top" });
  await server.call("read_file", { file_path, mode: "outline" });
  expect((await server.fail("edit_file", setLine(7))).code).toBe("stale_revision");
  expect((await server.call("edit_file", setLine(6))).changed).toBe(true);
});

test("an outline is no whole read, even if it shows every line", async () => {
  const { server, folder } = serve({ "a.js": "const a = 1;\n" });
  await server.call("read_file", { file_path: "a.js" });
  folder.write("a.js", "const a = 2;\n");
  await server.call("read_file", { file_path: "a.js:outline" });
  expect((await server.fail("write_file", { file_path: "a.js", content: "" })).code).toBe("stale_revision");
});
