// biome-ignore-all lint/suspicious/noTemplateCurlyInString: replacements and sources under test hold ${…}
import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { chmodSync, linkSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { bytes } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const UNREAD = ["--allow-unread"];
const rename = { pattern: "old", replacement: "new" };

async function replaced(files, args) {
  const { folder, server } = serve(files, UNREAD);
  const result = await server.call("replace_in_files", args);
  return { ...result, folder, texts: Object.keys(files).map(folder.text) };
}

describe("each kind of match", () => {
  test("literal text and its replacement are not patterns", async () => {
    const { texts, count, files, step, folder } = await replaced(
      { a: "a.b axb a.b\n", b: "no" },
      { pattern: "a.b", replacement: "$1\\" },
    );
    expect({ texts, count, step }).toEqual({ texts: ["$1\\ axb $1\\\n", "no"], count: 2, step: 1 });
    expect(files).toEqual([{ path: folder.path("a"), revision: expect.stringMatching(/^sha256:/), count: 2 }]);
  });

  test("a word is whole", async () => {
    expect(
      (await replaced({ a: "old olden old_1 (OLD)" }, { ...rename, match: "word", ignore_case: true })).texts,
    ).toEqual(["new olden old_1 (new)"]);
  });

  test("a regex has numbered and named groups", async () => {
    const args = { pattern: "(\\w+)=(?<value>\\w+)", replacement: "${value}:$1$$", match: "regex" };
    expect((await replaced({ a: "é=1 b=2\n" }, args)).texts).toEqual(["1:é$ 2:b$\n"]);
  });

  test("an identifier is never in a comment or a string", async () => {
    const files = { "a.ts": '\ufeff// old\nconst old = "😀 old" + `old ${old}`;\n', "notes.txt": "old" };
    const { texts, notes } = await replaced(files, { ...rename, replacement: "fresh", match: "identifier" });
    expect(texts[0]).toBe('\ufeff// old\nconst fresh = "😀 old" + `old ${fresh}`;\n');
    expect(notes).toEqual([expect.stringContaining("notes.txt (no grammar)")]);
  });

  test.each([
    ["$&!", "a=b!"],
    ["$<value>$0", "ba=b"],
    ["$&1 $$& $$<value> $<", "a=b1 $& $<value> $<"],
  ])("a regex replacement may be JavaScript's %s", async (replacement, text) => {
    const { texts, notes } = await replaced({ a: "a=b" }, { pattern: "(a)=(?<value>b)", replacement, match: "regex" });
    expect({ texts, notes }).toEqual({ texts: [text], notes: [] });
  });

  test.each(["$`", "$'", "$+", "\\0", "\\1", "\\g<1>", "\\U", "\\n"])(
    "%s is text, with a note",
    async (replacement) => {
      const { texts, notes } = await replaced({ a: "a" }, { pattern: "(a)", replacement, match: "regex" });
      expect({ texts, notes }).toEqual({ texts: [replacement], notes: [expect.stringContaining(`: ${replacement}.`)] });
    },
  );

  test("a syntax pattern has metavariables", async () => {
    const args = { pattern: "log($A, $$$REST)", replacement: "note($$$REST, $A)", match: "syntax" };
    const { texts } = await replaced({ "a.js": 'log("😀", b, c); // log(1, 2)\r\n', "b.py": "log(x, y)\n" }, args);
    expect(texts).toEqual(['note(b, c, "😀"); // log(1, 2)\r\n', "note(y, x)\n"]);
  });
});

describe("bytes outside the matches stay", () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  test.each([
    ["invalid UTF-8", bytes("\xff old \xc3\r\nold"), {}, bytes("\xff new \xc3\r\nnew")],
    ["a BOM", "\ufeffold é old", {}, "\ufeffnew é new"],
    ["a BOM that overrules encoding", "\ufeffé old", { encoding: "latin1", replacement: "ü" }, "\ufeffé ü"],
    ["UTF-16", utf16("😀 old\r\né old"), {}, utf16("😀 new\r\né new")],
    ["Shift_JIS", bytes("\x87\x90\x83\x5c old"), { encoding: "shift_jis" }, bytes("\x87\x90\x83\x5c new")],
    ["CRLF under .*", "old x\r\ny\r\n", { pattern: "old.*", match: "regex" }, "new\r\ny\r\n"],
    ["CRLF in literal lines", "a\r\nb\r\nc\r\n", { pattern: "a\nb", replacement: "1\n2\n3" }, "1\r\n2\r\n3\r\nc\r\n"],
    [
      "CRLF before a multiline match",
      "a\r\nold\r\n",
      { pattern: "\\nold", replacement: "", match: "regex", multiline: true },
      "a\r\n",
    ],
  ])("with %s", async (_, before, args, after) => {
    const { folder } = await replaced({ a: before }, { ...rename, ...args });
    expect(folder.bytes("a")).toEqual(Buffer.from(after));
  });
});

test("a model's preview of a rename says what is left of the old name", async () => {
  const { server } = serve({ "a.js": "old(); // old\nnew OldTest(OldTest);\n", "b.js": "old();\n" });
  const preview = { ...rename, match: "identifier", dry_run: true };
  expect(await server.text("replace_in_files", preview)).toEndWith("\nLeft as they are: old (1), OldTest (2).");
  expect(await server.text("replace_in_files", { ...preview, path: "b.js" })).toEndWith("in the files searched.");
});

describe("a plan", () => {
  test("comes with not_read, and lets the next call succeed", async () => {
    const { folder, server } = serve({ a: "x\n  keep old here\n", b: "old\n" });
    const session = "both interfaces";
    await server.call("read_file", { file_path: "b", session });
    const { code, plan, message } = await server.fail("replace_in_files", { ...rename, session });
    expect([code, folder.text("b")]).toEqual(["not_read", "old\n"]);
    expect(message).toEndWith(`plan "${plan}".\na\n2:keep new here\nb\n1:new`);
    expect(await server.text("replace_in_files", { ...rename, plan, session })).toBe(
      "2 replacements in 2 files | step 1\na:1\nb:1",
    );
    // The plan showed a line, which is enough to edit the file but not to overwrite it.
    await server.call("edit_file", { file_path: "a", old_str: "x", new_str: "y", session });
    expect((await server.fail("write_file", { file_path: "a", content: "", session })).code).toBe("not_read");
    expect((await server.call("write_file", { file_path: "b", content: "", session })).changed).toBe(true);
  });

  test.each([
    ["a file has changed", (folder) => folder.write("a", "old, changed"), "a"],
    ["a file has come", (folder) => folder.write("c", "old"), "c"],
    ["a file has gone", (folder) => rmSync(folder.path("a")), "a"],
  ])("is stale when %s", async (_, meanwhile, name) => {
    const { folder, server } = serve({ a: "old", b: "old" });
    const { plan } = await server.call("replace_in_files", { ...rename, dry_run: true });
    meanwhile(folder);
    expect(await server.fail("replace_in_files", { ...rename, plan })).toMatchObject({
      code: "stale_revision",
      path: folder.path(name),
    });
    expect(folder.text("b")).toBe("old");
  });

  test("holds for no other arguments, and needs no session", async () => {
    const { folder, server } = serve({ a: "old" }, ["--stateless"]);
    const { plan, step } = await server.call("replace_in_files", { ...rename, dry_run: true });
    expect(step).toBeUndefined();
    expect(await server.fail("replace_in_files", { ...rename, replacement: "other", plan })).toMatchObject({
      code: "stale_revision",
      message: expect.stringContaining("other arguments"),
    });
    await server.call("replace_in_files", { ...rename, plan });
    expect(folder.text("a")).toBe("new");
  });

  test("does not let a file that changed since its read be overwritten unseen", async () => {
    const { folder, server } = serve({ a: "old\n" });
    await server.call("read_file", { file_path: "a" });
    folder.write("a", "old\ntheirs\n");
    const { code, path, plan } = await server.fail("replace_in_files", rename);
    expect([code, path]).toEqual(["stale_revision", folder.path("a")]);
    await server.call("replace_in_files", { ...rename, plan });
    expect((await server.fail("write_file", { file_path: "a", content: "" })).code).toBe("stale_revision");
  });
});

describe("nothing changes", () => {
  test.each([
    [{ pattern: "(", match: "regex" }, "invalid_arguments", "unclosed group"],
    [{ pattern: "(o)[(]?ld", replacement: "$2", match: "regex" }, "invalid_arguments", "$2"],
    [{ pattern: "(?x) (o)ld # (why)", replacement: "$2", match: "regex" }, "invalid_arguments", "$2"],
    [{ pattern: "(old)", replacement: "$1x", match: "regex" }, "invalid_arguments", "${1}x"],
    [{ pattern: "(old)", replacement: "$<x>", match: "regex" }, "invalid_arguments", "$<x>"],
    [{ pattern: "old($A)", replacement: "$B", match: "syntax" }, "invalid_arguments", "$B"],
    [{ pattern: "" }, "invalid_arguments", "empty"],
    [{ pattern: "absent" }, "no_match", "absent"],
    [{ replacement: "é" }, "encoding", "z.js"],
    [{ replacement: "(", validate_syntax: true }, "syntax_error", "a.js"],
  ])("on %j", async (args, code, named) => {
    const { folder, server } = serve({ "a.js": "old(1);\n", "z.js": bytes("old(2); // \xe9\n") }, UNREAD);
    expect(await server.fail("replace_in_files", { ...rename, ...args })).toMatchObject({
      code,
      message: expect.stringContaining(named),
    });
    expect(folder.text("a.js")).toBe("old(1);\n");
  });

  test("if encoding would put other bytes in a UTF-8 file that is not named", async () => {
    const { folder, server } = serve({ a: bytes("\xe9 old"), b: "é old" }, UNREAD);
    const args = { ...rename, replacement: "ü", encoding: "latin1" };
    expect(await server.fail("replace_in_files", args)).toMatchObject({ code: "encoding", path: folder.path("b") });
    expect(folder.bytes("a")).toEqual(bytes("\xe9 old"));
    expect((await server.call("replace_in_files", { ...args, path: "b" })).count).toBe(1);
  });

  test("if one file is read-only", async () => {
    const { folder, server } = serve({ a: "old", b: "old" }, UNREAD);
    chmodSync(folder.path("b"), 0o444);
    expect(await server.fail("replace_in_files", rename)).toMatchObject({ code: "denied", path: folder.path("b") });
    expect(folder.text("a")).toBe("old");
  });

  test("past 64 MiB of files", async () => {
    const large = `old\n${"x".repeat(22 << 20)}`;
    const { server } = serve({ a: large, b: large, c: large }, UNREAD);
    expect((await server.fail("replace_in_files", rename)).code).toBe("too_large");
  });

  test.each([
    ["places in one line", "a".repeat(2_100_000), { pattern: "a", replacement: "b" }, "2000000 places"],
    [
      "new text in one line",
      "a".repeat(1_500_000),
      { pattern: "a+", replacement: "$0".repeat(80), match: "regex" },
      "One line",
    ],
    ["new text", "a\n".repeat(900_000), { pattern: "a", replacement: "b".repeat(50_000) }, "64 MiB"],
    [
      "new code",
      "f(a);\n".repeat(20_000),
      { pattern: "f($A)", replacement: "b".repeat(200_000), match: "syntax" },
      "64 MiB",
    ],
  ])("past the limit on %s", async (_, text, args, limit) => {
    const { server } = serve({ "a.js": text }, UNREAD);
    expect(await server.fail("replace_in_files", args)).toMatchObject({
      code: "too_large",
      message: expect.stringContaining(limit),
    });
  });

  test("after a cancel", async () => {
    const { folder, server } = serve(
      Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`f${index}`, "old"])),
      UNREAD,
    );
    const failure = server.fail("replace_in_files", rename);
    server.notify("$/cancelRequest", { id: server.lastId });
    expect([(await failure).code, folder.text("f0")]).toEqual(["cancelled", "old"]);
  });
});

test("it sees the files that grep sees, names the binary ones, and changes a hard link once", async () => {
  const files = {
    ".ignore": "skipped",
    skipped: "old",
    ".hidden": "old",
    secret: "old",
    blob: bytes("\0\x01old"),
    a: "old",
  };
  const { folder, server } = serve(files, [...UNREAD, "--deny", "secret"]);
  linkSync(folder.path("a"), folder.path("twin"));
  const { notes } = await server.call("replace_in_files", { pattern: "old", replacement: "old!" });
  expect(["skipped", ".hidden", "secret", "a", "twin"].map(folder.text)).toEqual([
    "old",
    "old!",
    "old",
    "old!",
    "old!",
  ]);
  expect(notes).toEqual([expect.stringContaining("blob (binary)"), expect.stringContaining("1 other name")]);
});

test("a preview shows each line once, cut to the change, and keeps to the budget", async () => {
  const { server } = serve({ a: `${"x".repeat(500)} f(1) f(2) ${"y".repeat(500)}\n`, b: "f(3)\n".repeat(500) });
  const text = await server.text("replace_in_files", {
    pattern: "f\\((\\d)\\)",
    replacement: "g[$1]",
    match: "regex",
    dry_run: true,
    max_output_bytes: 2000,
  });
  expect(text).toMatch(
    /^dry run: 502 replacements in 2 files \| plan \w+\na\n1:… \[-f\(1\)-]\{\+g\[1]\+} \[-f\(2\)-]\{\+g\[2]\+} …\nb\n/,
  );
  expect(text).toEndWith("[more changes in 1 file are not shown]");
});

test.each([
  ["$", "1 $\n2$"],
  ["(\\s*)$", "1$\n2$"],
  ["\\b", "$1$ \n$2$"],
  ["2?$", "1 $\n$"],
  ["^", "$1 \n$2"],
])("a last line needs no line break for %s to match at its end", async (pattern, text) => {
  const files = { a: "1 \n2", b: "1 \n2\n", c: "\ufeff1 \n2" };
  const { texts, notes } = await replaced(files, { pattern, replacement: "$$", match: "regex" });
  expect([texts, notes]).toEqual([[text, `${text}\n`, `\ufeff${text}`], []]);
});

test("a notebook that would no longer be JSON is left alone", async () => {
  const notebook = JSON.stringify({ cells: [{ cell_type: "code", source: ["f('old')"] }], nbformat: 4 });
  const files = { "a.ipynb": notebook, "a.py": "f('old')" };
  const { texts, notes } = await replaced(files, { pattern: "'old'", replacement: '"new"' });
  expect([texts, notes]).toEqual([[notebook, 'f("new")'], [expect.stringContaining("a.ipynb (")]]);
  expect((await replaced(files, rename)).texts).toEqual([notebook.replace("old", "new"), "f('new')"]);
});

test("no_match names only causes that applied, and steps that this tool can take", async () => {
  const { server } = serve({ ".ignore": "hidden\n", hidden: "old", binary: bytes("\0\x01\xff") });
  const { notes } = await server.fail("replace_in_files", rename);
  expect(notes).toEqual(["Ignore rules hid hidden. Name one as path."]);
});

test("filewright call needs no plan", () => {
  const { folder } = serve({ a: "old" });
  expect(run(folder, ["call", "replace_in_files", "old", "--replacement", "new"]).status).toBe(0);
  expect(folder.text("a")).toBe("new");
});

test("a regex replacement gives what ripgrep gives, in the places that its preview showed", async () => {
  const rg = join(import.meta.dir, `../../node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
  const { folder, server } = serve();
  const pieces = (parts, maxLength) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((each) => each.join(""));
  const text = pieces(["a", "b", "ab", " ", "é", "😀", "\n", "\n", "1"], 30).map((each) => `${each}\n`);
  const pattern = fc.tuple(
    fc.constantFrom("", "^", "\\b"),
    pieces(["a", "b+", "\\w", ".", "[^a]", "é", "\\s"], 2),
    fc.constantFrom("", "$", "b?", ".*"),
  );
  const property = fc.asyncProperty(
    text,
    pattern,
    pieces(["$1", "${0}", "$$", "-", "é", "\n", " "], 3),
    async (content, [before, group, after], replacement) => {
      folder.write("a", content);
      const args = { pattern: `${before}(${group})${after}`, replacement, match: "regex" };
      const expected = spawnSync(rg, ["--passthru", `--replace=${replacement}`, "-e", args.pattern, folder.path("a")], {
        encoding: "utf8",
      });
      const { result: preview, error } = await server.request("replace_in_files", { ...args, dry_run: true });
      if (expected.status === 1) return void expect(error.data.code).toBe("no_match");
      const real = await server.call("replace_in_files", { ...args, plan: preview.plan });
      expect([real.diff, real.files]).toEqual([preview.diff, preview.files]);
      // ripgrep drops a line's own newline if the replacement has just written one.
      if (!replacement.endsWith("\n")) expect(folder.text("a")).toBe(expected.stdout);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 60 });
});

test("a long folder that holds all the files is said once", async () => {
  const folder = "src/main/java/com/example/application/internal/parts/";
  const { server } = serve(Object.fromEntries(["a", "b", "c/d"].map((name) => [folder + name, "old"])));
  const { message, plan } = await server.fail("replace_in_files", rename);
  expect(message).toEndWith(`\nin ${folder}\na\n1:new\nb\n1:new\nc/d\n1:new`);
  expect(await server.text("replace_in_files", { ...rename, plan })).toEndWith(`| in ${folder}\na:1\nb:1\nc/d:1`);
});

test("an attempt on CRLF endings that cannot work says what does", async () => {
  const { folder, server } = serve({ a: "a\r\nb\r\n" }, UNREAD);
  expect(await server.text("replace_in_files", { pattern: "\r\n", replacement: "\n" })).toContain("regex \\r");
  const regex = { match: "regex", replacement: "" };
  expect(await server.text("replace_in_files", { ...regex, pattern: "a\\nb", multiline: true })).toContain("\\r?\\n");
  await server.call("replace_in_files", { ...regex, pattern: "\\r" });
  expect(folder.text("a")).toBe("a\nb\n");
});
