import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { bytes, numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const lineNumbers = ({ content }) => content.split("\n").map((line) => Number.parseInt(line, 10));

test("lines end at LF", async () => {
  const files = { none: "", a: "a", b: "a\n", c: "a\n\n", d: "a\rb", bom: "\ufeff" };
  const { server } = serve(files);
  const totals = await Promise.all(
    Object.keys(files).map(async (file_path) => (await server.call("read_file", { file_path })).total_lines),
  );
  expect(totals).toEqual([0, 1, 1, 2, 1, 0]);
  expect((await server.call("read_file", { file_path: "d" })).notes).toEqual([expect.stringContaining("CR alone")]);
});

test("the three styles", async () => {
  const { server } = serve({ a: "\tx \r\né\x1b\x7f\x85\rz" });
  const read = async (style) => (await server.call("read_file", { file_path: "a", style })).content;
  expect(await read()).toBe("1\t^Ix ^M$\n2\té^[^?M-BM-^E^Mz$");
  expect(await read("plain")).toBe("1\t\tx \n2\té\x1b\x7f\x85\rz");
  expect(await read("raw")).toBe("\tx \r\né\x1b\x7f\x85\rz");
});

describe("paging", () => {
  test("offsets count from 1, or from the end", async () => {
    const { server } = serve({ a: numberedLines(2500) });
    const read = (args) => server.call("read_file", { file_path: "a", ...args });
    expect(await read({ offset: 0 })).toMatchObject({ start_line: 1, end_line: 2000, next_offset: 2001 });
    expect(await read({ offset: 2001 })).toMatchObject({ end_line: 2500, next_offset: null });
    expect(await read({ offset: -3, limit: 2 })).toMatchObject({ start_line: 2498, end_line: 2499, next_offset: 2500 });
    expect(await read({ offset: -9999, limit: 2 })).toMatchObject({ start_line: 1, end_line: 2 });
  });

  test("an empty file, or an offset past the end, gives no lines and a note", async () => {
    const { server } = serve({ empty: "", a: "x\n" });
    const nothing = { content: "", start_line: 0, end_line: 0, next_offset: null };
    expect(await server.call("read_file", { file_path: "empty" })).toMatchObject({
      ...nothing,
      notes: ["The file is empty."],
    });
    expect(await server.call("tail_file")).toMatchObject(nothing);
    expect(await server.call("read_file", { file_path: "a", offset: 2 })).toMatchObject({
      ...nothing,
      notes: [expect.stringContaining("1 line")],
    });
  });

  test("the budget stops at a whole line, and tail drops the oldest", async () => {
    const { server } = serve({ a: numberedLines(9) });
    expect(await server.call("read_file", { file_path: "a", max_output_bytes: 28 })).toMatchObject({
      content: "1\tline 1$\n2\tline 2$",
      next_offset: 3,
    });
    expect(await server.call("tail_file", { max_output_bytes: 29 })).toMatchObject({
      start_line: 7,
      end_line: 9,
      notes: [expect.stringContaining("budget")],
    });
  });

  test("5 MB on one line is cut, with a way to continue", async () => {
    const { server } = serve({ a: `${"😀".repeat(1_250_000)}NEEDLE\nnext\n` });
    const { content } = await server.call("read_file", { file_path: "a" });
    expect(content).toBe(`1\t${"😀".repeat(2000)}… [line has 1250006 characters; continue with column=2001]\n2\tnext$`);
    expect((await server.call("read_file", { column: 1_250_000 })).content).toBe("1\t😀NEEDLE$\n2\tnext$");
    expect(await server.call("read_file", { style: "raw", max_output_bytes: 10 })).toMatchObject({
      content: "😀😀",
      next_offset: 1,
      next_column: 3,
    });
  });
});

describe("selectors", () => {
  test("choose exact, sorted, merged ranges", async () => {
    const { server } = serve({ a: numberedLines(60) });
    const cases = {
      ":58": [58, 59],
      ":58-": [58, 59],
      ":50:7": [50, 51],
      ":5-7": [5, 6, 7],
      ":20+1": [20],
      ":9-10,1+2,10-11": [1, 2, 9, 10, 11],
      ":-3": [58, 59, 60],
      ":60-99": [60],
    };
    for (const [selector, lines] of Object.entries(cases)) {
      expect(lineNumbers(await server.call("read_file", { file_path: `a${selector}`, offset: 30, limit: 2 }))).toEqual(
        lines,
      );
    }
    for (const file_path of ["a:2-3:raw", "a:raw:2-3"])
      expect((await server.call("read_file", { file_path })).content).toBe("line 2\nline 3\n");
    for (const file_path of ["a:9-3", "a:3+0", "a:what"])
      expect((await server.fail("read_file", { file_path })).code).toBe("invalid_arguments");
  });

  test("cut by the budget, name the ranges that are left", async () => {
    const { server } = serve({ a: numberedLines(60) });
    expect(await server.call("read_file", { file_path: "a:1-3,8-9", max_output_bytes: 20 })).toMatchObject({
      next_offset: 3,
      next_ranges: "3-3,8-9",
    });
  });

  test("lose to a file of that very name", async () => {
    const { server } = serve({ log: numberedLines(5), "log:3-4": "own\nsecond\n", "app/[id]/p.ts": "page" });
    expect((await server.call("read_file", { file_path: "log:3-4" })).content).toStartWith("1\town");
    expect((await server.call("read_file", { file_path: "log:3-4:2" })).content).toBe("2\tsecond$");
    expect((await server.call("read_file", { file_path: "app/[id]/p.ts" })).content).toBe("1\tpage$");
  });
});

describe("encodings", () => {
  test("a BOM selects, and is hidden", async () => {
    // U+0A00 and U+010A hold the byte of LF.
    const text = "\ufeff\u0a00\u0100\u010a\r\nok\n";
    const { server } = serve({ u8: text, le: Buffer.from(text, "utf16le"), be: Buffer.from(text, "utf16le").swap16() });
    for (const file_path of ["u8", "le", "be"]) {
      expect(await server.call("read_file", { file_path })).toMatchObject({
        content: "1\t\u0a00\u0100\u010a^M$\n2\tok$",
        total_lines: 2,
      });
      expect((await server.call("tail_file", { lines: 1 })).content).toBe("2\tok$");
    }
  });

  test("nothing is guessed, and the note names encoding", async () => {
    const { server } = serve({ a: bytes("\x93\xFA\x96\x7B\n"), honest: "\ufffd" });
    expect(await server.call("read_file", { file_path: "a" })).toMatchObject({
      content: "1\t���{$",
      notes: [expect.stringContaining("encoding")],
    });
    expect(await server.call("read_file", { encoding: "Shift_JIS" })).toMatchObject({ content: "1\t日本$", notes: [] });
    expect((await server.call("read_file", { file_path: "honest" })).notes).toEqual([]);
  });

  test("a character across a block boundary stays whole", async () => {
    const { folder, server } = serve();
    for (const boundary of [4096, 8192, 16384, 65536]) {
      const text = `${"x".repeat(boundary - 1)}€${"y".repeat(boundary - 1)}`;
      folder.write("a", text);
      for (const tool of ["read_file", "tail_file"]) {
        expect(await server.call(tool, { file_path: "a", style: "raw", max_output_bytes: 1e6 })).toMatchObject({
          content: text,
          notes: [],
        });
      }
    }
  });
});

test("text that starts like another format is text", async () => {
  const files = {
    "g.py": "GIFTS = 1\n",
    "note.txt": "PK is the key\n",
    bm: "BM means business\n",
    "RIFF.md": "RIFF raff WEBP\n",
  };
  const { server } = serve(files);
  for (const file_path of Object.keys(files)) expect((await server.call("read_file", { file_path })).kind).toBe("text");
});

test("a binary file and a FIFO are unsupported at once", async () => {
  const { folder, server } = serve({ binary: bytes("\x7fELF\0\0") });
  spawnSync("mkfifo", [folder.path("fifo")]);
  for (const tool of ["read_file", "tail_file", "md5_file"])
    expect((await server.fail(tool, { file_path: "fifo" })).code).toBe("unsupported");
  expect((await server.fail("write_file", { file_path: "fifo", content: "x" })).code).toBe("unsupported");
  expect((await server.fail("read_file", { file_path: "binary" })).code).toBe("unsupported");
  expect((await server.fail("edit_file", { file_path: "binary", old_str: "E", new_str: "" })).code).toBe("unsupported");
  expect((await server.call("md5_file", { file_path: "binary" })).size).toBe(6);
});

test("if_changed gives no content while the revision is current", async () => {
  const { folder, server } = serve({ a: "one" });
  const { revision } = await server.call("read_file", { file_path: "a" });
  expect(await server.call("read_file", { if_changed: revision.slice(7, 19) })).toMatchObject({
    unchanged: true,
    content: "",
    revision,
  });
  folder.write("a", "two");
  expect((await server.call("read_file", { if_changed: revision })).content).toBe("1\ttwo$");
});

test("the last file is set by reads and writes, not by folders, hashes or failures", async () => {
  const { server } = serve({ a: "a", b: "b" });
  for (const tool of ["read_file", "tail_file", "md5_file"])
    expect((await server.fail(tool)).code).toBe("no_last_file");
  await server.call("read_file", { file_path: "a:1" });
  await server.call("read_file", { file_path: "." });
  await server.call("md5_file", { file_path: "b" });
  await server.fail("read_file", { file_path: "missing" });
  expect((await server.call("md5_file")).path).toEndWith("/a");
  await server.call("write_file", { file_path: "c", content: "c" });
  expect((await server.call("read_file")).content).toBe("1\tc$");
});

test("text with NULs is read with them marked, and can be edited", async () => {
  const log = `${"\0".repeat(20_000)}started\n\x1b[1mé\n`;
  const { folder, server } = serve({ "a.js": "x = '\0';\n", log });
  expect((await server.call("read_file", { file_path: "a.js" })).content).toBe("1\tx = '^@';$");
  expect((await server.call("read_file", { style: "plain" })).content).toBe("1\tx = '^@';");
  expect((await server.fail("edit_file", { file_path: "a.js", old_str: "'^@'", new_str: "" })).message).toContain(
    "marks",
  );
  await server.call("edit_file", { file_path: "a.js", old_str: "'\0'", new_str: "'\0\0'" });
  expect(folder.text("a.js")).toBe("x = '\0\0';\n");
  expect((await server.call("tail_file", { file_path: "log", lines: 1 })).content).toBe("2\t^[[1mé$");
});

test("binary data and wide text without a BOM are still refused", async () => {
  const files = {
    zeros: Buffer.alloc(20_000),
    late: Buffer.concat([Buffer.alloc(20_000), bytes("text\x01\x02")]),
    invalid: bytes("some text \xff\0"),
    little: Buffer.from("hello\n", "utf16le"),
    big: Buffer.from("hello", "utf16le").swap16(),
    chinese: Buffer.from("中中中\n", "utf16le"),
    utf32: bytes("h\0\0\0i\0\0\0"),
  };
  const { server } = serve(files, ["--allow-unread"]);
  for (const file_path of Object.keys(files)) {
    expect((await server.fail("read_file", { file_path })).code).toBe("unsupported");
    expect((await server.fail("edit_file", { file_path, old_str: "h", new_str: "" })).code).toBe("unsupported");
  }
});

test("not_found suggests the same name in other folders, but none that is denied", async () => {
  const names = ["gson/src/main/java/Gson.java", "a/x.ts", "b/util/x.ts", "secret/Gson.java", "node_modules/Gson.java"];
  const { folder, server } = serve(Object.fromEntries(names.map((name) => [name, ""])), ["--deny", "secret/"]);
  const suggested = async (file_path) => (await server.fail("read_file", { file_path })).suggestions;
  expect(await suggested("Gson.java:1-5")).toEqual([folder.path(names[0]), folder.path("gson")]);
  for (const suffix of ["?q=SELECT 1", "#Gson.toJson"])
    expect(await suggested(`Gson.java${suffix}`)).toContain(folder.path(names[0]));
  expect(await suggested("X.TS")).toEqual(expect.arrayContaining([folder.path("a/x.ts")]));
  expect(await suggested("util/x.ts")).toEqual([folder.path("b/util/x.ts"), folder.path("a/x.ts")]);
});
