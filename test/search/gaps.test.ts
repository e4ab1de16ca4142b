import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import fc from "fast-check";
import { afterTest } from "../support/cleanup.ts";
import { bytes } from "../support/scratch.ts";
import { command } from "../support/server.ts";
import { finding, TRACE, warm } from "./support.ts";

const utf16 = (text) => Buffer.from(text, "utf16le");
const PNG = bytes("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01 log(\xe9) M\xfcller total");
const WITHOUT_PRIVILEGE =
  process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : ["env"];
const unprivileged = test.skipIf(spawnSync(WITHOUT_PRIVILEGE[0], [...WITHOUT_PRIVILEGE.slice(1), "true"]).status !== 0);

describe.each([
  ["a walk", ["--no-index"]],
  ["the index", []],
])("with %s", (_name, args) => {
  /** `named` gives the files that a call's notes name. */
  async function noting(files, more = [], options = {}) {
    const found = finding(files, [...args, ...more], { env: TRACE, ...options });
    if (args.length === 0) await warm(found.server);
    const named = async (tool, params) => {
      const { result, error } = await found.server.request(tool, params);
      const text = result?.notes.join() ?? error.message;
      return Object.keys(files).filter((name) => text.includes(name));
    };
    return { ...found, named };
  }

  test("a replacement names the files that it could not search, whatever else matched", async () => {
    const files = {
      "a.txt": "Müller\n",
      "latin.txt": bytes("Herr M\xfcller\n"),
      "le.txt": utf16("Müller\r\n"),
      "be.txt": utf16("日本語の文章 Müller").swap16(),
      "32.txt": bytes("\xff\xfe\0\0M\0\0\0\xfc\0\0\0l\0\0\0l\0\0\0e\0\0\0r\0\0\0"),
      "bom.txt": utf16("\ufeffMüller\n"),
      "other.txt": bytes("caf\xe9\nMiller\n"),
      "wide.txt": utf16("Meier\n"),
      "denied.txt": utf16("Müller\n"),
      "logo.png": PNG,
    };
    const { folder, server, named } = await noting(files, ["--deny", "denied.txt", "--allow-unread"]);
    const expected = ["latin.txt", "le.txt", "be.txt", "32.txt"];
    for (const more of [{}, { glob: "*.{txt,png}" }]) {
      expect(await named("grep", { pattern: "Müller", ...more })).toEqual(expected);
      expect(await named("search_local", { query: "müller", ...more })).toEqual(expected);
      expect(await named("replace_in_files", { pattern: "Müller", replacement: "x", dry_run: true, ...more })).toEqual(
        expected,
      );
    }
    expect(await named("grep", { pattern: "Müller", path: "le.txt" })).toEqual(["le.txt"]);
    expect(await named("grep", { pattern: "Müller", path: "le.txt", encoding: "utf-16le" })).toEqual([]);
    const { notes } = await server.call("replace_in_files", { pattern: "Müller", replacement: "Meyer" });
    expect([notes.length, folder.text("a.txt"), folder.bytes("latin.txt")]).toEqual([1, "Meyer\n", files["latin.txt"]]);
  });

  test("a file in a legacy encoding is named only if its bytes could change the answer", async () => {
    const { named } = await noting({
      "a.js": 'log("thé"); total; caf\n',
      "old.js": bytes('log("caf\xe9"); total\nplain(1)\n\xabnext\xbb \x95\\\n'),
      "logo.png": PNG,
    });
    const cases = [
      [true, { pattern: String.raw`log\(.*\)` }],
      [true, { pattern: String.raw`log\("\w+"` }],
      [true, { pattern: String.raw`log\([^)]+\)`, output_mode: "content" }],
      [true, { pattern: String.raw`LOG\(\S+;`, ignore_case: true, output_mode: "tally" }],
      [true, { pattern: "CAFÉ", ignore_case: true, literal: true, output_mode: "count" }],
      [true, { pattern: "caf", word: true }],
      [true, { pattern: String.raw`\bnext\b` }],
      [true, { pattern: String.raw`log.*\nplain`, multiline: true }],
      [true, { pattern: "\\", literal: true }],
      [true, { pattern: "日本" }],
      [false, { pattern: 'log("caf', literal: true }],
      [false, { pattern: String.raw`LOG\(|total$`, ignore_case: true }],
      [false, { pattern: "total", word: true }],
      [false, { pattern: String.raw`plain\(.*\)` }],
      [false, { pattern: String.raw`log\(.*\)`, glob: "a.*" }],
      [false, { pattern: String.raw`log\(.*\)`, encoding: "windows-1252" }],
    ];
    for (const [isNamed, params] of cases)
      expect([params, await named("grep", params)]).toEqual([params, isNamed ? ["old.js"] : []]);
  });

  test("every tool names UTF-16 without a BOM, and text with a NUL, if it holds the name", async () => {
    const { named } = await noting({
      "a.js": "function total() {}\nfunction other() {}\n",
      "wide.js": utf16("total();\n"),
      "nul.js": 'total("\0\x01");\n',
    });
    const calls = (name) => [
      ["grep", { pattern: name }],
      ["search_local", { query: name }],
      ["find_symbol", { symbol: name }],
      ["replace_in_files", { pattern: name, replacement: "x", match: "identifier", dry_run: true }],
    ];
    for (const call of calls("total")) expect([call, await named(...call)]).toEqual([call, ["wide.js", "nul.js"]]);
    for (const call of calls("other")) expect([call, await named(...call)]).toEqual([call, []]);
  });

  test("a bad pattern is quoted as it was written", async () => {
    const { server } = await noting({ "a.js": "" });
    for (const more of [{}, { glob: "*.js" }, { glob: "*.go" }])
      expect((await server.fail("grep", { pattern: "a.*(", ...more })).message).not.toContain("x80");
  });

  unprivileged("files and folders that may not be read are named", async () => {
    const files = { "a.js": "hit", "locked.js": "hit", "closed/b.js": "hit", "denied/c.js": "hit" };
    const { folder, server } = await noting(files, ["--deny", "denied"], { start: [...WITHOUT_PRIVILEGE, ...command] });
    const setModes = (mode) => ["locked.js", "closed", "denied"].map((name) => chmodSync(folder.path(name), mode));
    const notes = async (more) => (await server.call("grep", { pattern: "hit", ...more })).notes;
    setModes(0);
    afterTest(() => setModes(0o755));
    for (const more of [{}, { type: "js" }]) expect(await notes(more)).toEqual(["Could not read closed/, locked.js."]);
    expect(await notes({ glob: "/a.js" })).toEqual([]);
    setModes(0o755);
    expect(await notes()).toEqual([]);
  });
});

test("a scan turns up every line that is not UTF-8, wherever the text is in it", async () => {
  const byte = fc.constantFrom(...bytes("a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe9\xed\xf0\xf4\xf5"));
  const side = fc.array(byte, { maxLength: 4 }).map((each) => Buffer.from(each));
  const lines = fc.sample(fc.tuple(side, side), { seed: 1, numRuns: 150 });
  const { folder, server } = finding({}, ["--no-index"]);
  for (const [before, after] of lines) {
    const line = Buffer.concat([before, bytes("key"), after]);
    folder.write("f", line);
    const { notes } = await server.call("grep", { pattern: "key.{9}" });
    expect([line, notes.length]).toEqual([line, Buffer.from(String(line)).equals(line) ? 0 : 1]);
  }
});

test("a replacement whose pattern names NUL changes text, and names the binary files that hold it", async () => {
  const withNul = `${"a line of text\n".repeat(20)}\0\n`;
  const { folder, server } = finding({ "a.txt": "foo\n", "nul.txt": withNul }, ["--allow-unread"]);
  const { notes } = await server.call("replace_in_files", { pattern: "foo|\\x00", match: "regex", replacement: "x" });
  expect([folder.text("a.txt"), folder.text("nul.txt")]).toEqual(["x\n", withNul]);
  expect(notes.join()).toContain("nul.txt (binary)");
});
