import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { carry, carryBack } from "../../src/edit/carry.ts";
import { insertAfter, replaceAll, replaceLines } from "../../src/edit/commands.ts";
import { TextDocument } from "../../src/edit/document.ts";
import { addedContent, applyHunks } from "../../src/edit/patch/apply.ts";
import { parsePatch } from "../../src/edit/patch/parse.ts";
import { applySplices } from "../../src/edit/splice.ts";
import { toSplices } from "../../src/edit/to-splices.ts";
import { ToolError } from "../../src/errors.ts";
import { codecFor, UTF8 } from "../../src/text/encoding.ts";
import { git } from "../support/git.ts";
import { bytes, scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const pace = () => undefined;

const ROUNDS = Number(process.env.FILEWRIGHT_TEST_ROUNDS ?? 1);
const check = (property, numRuns) => fc.assert(property, { seed: 7, numRuns: numRuns * ROUNDS });

const word = fc.constantFrom("a", "b", "", "  c", "é😀", "-- x", "++ y", "\\ z", "@@", "\t", "d\re");
const line = fc.tuple(word, fc.constantFrom("\n", "\n", "\r\n")).map((parts) => parts.join(""));
const text = fc
  .tuple(
    fc.constantFrom("", "", "", "\ufeff"),
    fc.array(line, { maxLength: 14, size: "max" }),
    fc.oneof(fc.constant(""), word),
  )
  .map((parts) => parts.flat().join(""));
/** A text, and the same with a few stretches of lines replaced. */
const versions = fc
  .tuple(
    text,
    fc.array(fc.tuple(fc.nat(14), fc.nat(2), fc.array(fc.oneof(line, line, word), { maxLength: 2 })), { maxLength: 3 }),
  )
  .map(([before, changes]) => {
    const lines = before.split(/(?<=\n)/);
    for (const [at, count, added] of changes) lines.splice(at, count, ...added);
    return [before, lines.join("")];
  });

const ENCODINGS = [
  { bom: "" },
  { bom: "\xEF\xBB\xBF" },
  ...["shift_jis", "gbk", "big5", "euc-kr", "euc-jp", "windows-1252", "koi8-r"].map((encoding) => ({
    bom: "",
    encoding,
  })),
  { bom: "\xFF\xFE", encode: (ascii) => Buffer.from(ascii, "utf16le") },
  { bom: "\xFE\xFF", encode: (ascii) => Buffer.from(ascii, "utf16le").swap16() },
];

test("in any encoding, bytes outside the span are equal, and undo restores the original", async () => {
  const { folder, server } = serve({}, ["--allow-unread"]);
  const noise = fc.array(fc.oneof(fc.integer({ min: 1, max: 255 }), fc.constantFrom(10, 13)), {
    maxLength: 80,
    size: "max",
  });
  let count = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...ENCODINGS),
    noise,
    noise,
    fc.constantFrom("\n", "\r\n"),
    async ({ bom, encoding, encode = bytes }, left, right, ending) => {
      const even = (list) => Buffer.from(list.length % 2 ? [...list, 0x20] : list);
      const file = (middle) =>
        Buffer.concat([bytes(bom), encode(" "), even(left), encode(`  ${middle}${ending}`), even(right)]);
      const file_path = `f${count++}`;
      folder.write(file_path, file(`<old>${ending}<text>`));
      await server.call("edit_file", { file_path, encoding, old_str: "<old>\n<text>", new_str: "$&\nnew\n" });
      expect(folder.bytes(file_path)).toEqual(file(`$&${ending}new${ending}`));
      await server.call("edit_file", { file_path, command: "undo_edit" });
      expect(folder.bytes(file_path)).toEqual(file(`<old>${ending}<text>`));
    },
  );
  await check(property, 200);
});

test("a diff that git made applies to give git's bytes", async () => {
  const { folder, server } = serve({}, ["--allow-unread", "--stateless"]);
  const pair = scratch();
  const property = fc.asyncProperty(versions, fc.nat(3), async ([before, after], context) => {
    // Git would push a BOM down the file, where we keep it first.
    fc.pre(before !== after && after.lastIndexOf("\ufeff") <= 0);
    pair.write("a/f", before);
    pair.write("b/f", after);
    const patch = spawnSync("git", ["diff", "--no-index", "--no-prefix", `-U${context}`, "a/f", "b/f"], {
      cwd: pair.root,
      encoding: "utf8",
    }).stdout;
    folder.write("f", before);
    await server.call("apply_patch", { patch });
    expect(folder.text("f")).toBe(after);
  });
  await check(property, 250);
});

test("each returned diff applies with git apply", async () => {
  const { folder, server } = serve({}, ["--allow-unread", "--stateless"]);
  const copy = scratch();
  const edits = fc.oneof(
    fc.record({
      old_str: fc.constantFrom("a", "\n", "b\n", "\n\n", "x\n++"),
      new_str: fc.oneof(word, line),
      replace_all: fc.constant(true),
    }),
    fc.record({
      edits: fc.array(fc.record({ command: fc.constant("insert"), insert_line: fc.nat(9), new_str: line }), {
        minLength: 1,
        maxLength: 3,
      }),
    }),
    fc.nat(8).chain((at) =>
      fc.record({
        command: fc.constant("replace_lines"),
        start_line: fc.constant(at + 1),
        end_line: fc.integer({ min: at + 1, max: at + 3 }),
        new_str: fc.oneof(word, line),
      }),
    ),
    fc.constant(undefined),
  );
  const property = fc.asyncProperty(versions, edits, async ([before, content], edit) => {
    folder.write("f", before);
    const { result, error } = await server.request(edit ? "edit_file" : "write_file", {
      file_path: "f",
      ...(edit ?? { content }),
    });
    if (error) expect(["no_match", "invalid_arguments"]).toContain(error.data.code);
    fc.pre(result?.changed === true);
    copy.write("f", before);
    copy.write("diff", result.diff);
    git(copy, "apply", "diff");
    expect(copy.text("f")).toBe(folder.text("f"));
  });
  await check(property, 250);
});

test("rebase either refuses or keeps both sides' changes", async () => {
  const lineOf = fc.constantFrom("a\n", "b\n", "c\n", "d\n", "e\n", "f\n", "g\n");
  const change = fc.record({ at: fc.nat(20), removed: fc.nat(2) });
  let rebased = 0;
  const property = fc.asyncProperty(
    fc.array(lineOf, { minLength: 22, maxLength: 30 }),
    change,
    change,
    async (lines, mine, theirs) => {
      const made = (...changes) => {
        const result = [...lines];
        for (const [{ at, removed }, added] of changes.sort(([a], [b]) => b.at - a.at))
          result.splice(at, removed, added);
        return Buffer.from(result.join(""));
      };
      const splice = { start: 2 * mine.at, end: 2 * (mine.at + mine.removed), bytes: Buffer.from("mine\n") };
      const current = made([theirs, "theirs\n"]);
      const moved = await carry([splice], made(), current, UTF8, pace);
      if (!moved) return;
      rebased++;
      expect((await applySplices(current, moved, pace)).toString()).toBe(
        made([mine, "mine\n"], [theirs, "theirs\n"]).toString(),
      );
    },
  );
  await check(property, 3000);
  expect(rebased).toBeGreaterThan(2000 * ROUNDS);
});

test("a mutated patch either applies or gives a coded error", async () => {
  const samples = [
    'diff --git a/f b/f\nold mode 100644\nnew mode 100755\nindex 1..2\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+B\n@@ -4 +4,2 @@\n-d\n\\ No newline at end of file\n+d\n+e\ndiff --git "a/\\303" "b/\\303"\nnew file mode 100644\n--- /dev/null\n+++ "b/\\303"\n@@ -0,0 +1 @@\n+x\n',
    "*** Begin Patch\n*** Add File: n\n+x\n*** Update File: f\n*** Move to: g\n@@ a\n-b\n+B\n@@\n c\n-d\n*** End of File\n*** Delete File: h\n*** End Patch\n",
  ];
  const mutation = fc.tuple(
    fc.nat(),
    fc.nat(12),
    fc.constantFrom("", "\n", "\r\n", "@@", "-", "+", " ", "\\", "9", '"', "\n@@\n", "\n+x\n", "*** "),
  );
  const outcomes = new Set();
  const property = fc.asyncProperty(
    fc.constantFrom(...samples),
    fc.array(mutation, { minLength: 1, maxLength: 4 }),
    async (sample, mutations) => {
      const patch = mutations.reduce(
        (text, [at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut),
        sample,
      );
      const document = await TextDocument.of(Buffer.from("a\nb\nc\nd"), UTF8, pace);
      try {
        for (const section of (await parsePatch(patch, pace)).sections) {
          if (section.action === "add") addedContent(section);
          else {
            const { replacements } = await applyHunks(section, document, () => undefined, pace);
            await applySplices(document.bytes, await toSplices(replacements, document, Buffer.from, pace), pace);
          }
        }
        outcomes.add("applied");
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        outcomes.add(error.code);
      }
    },
  );
  await check(property, 5000);
  expect([...outcomes]).toEqual(expect.arrayContaining(["applied", "invalid_arguments", "no_match"]));
});

test("whatever the endings, an edit gives the text that it would in a file of LF lines", async () => {
  const withLf = (text) => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const linesOf = (text) => (text === "" ? [] : withLf(text).replace(/\n$/, "").split("\n"));
  // A lone CR that comes to stand before an LF would look like an ending to `withLf`.
  const file = text.map((each) => each.replaceAll("d\re", "de"));
  const piece = file.map((each) => each.replace("\ufeff", ""));
  const property = fc.asyncProperty(file, piece, fc.nat(), fc.nat(4), async (before, added, pick, length) => {
    const document = await TextDocument.of(Buffer.from(before), codecFor(Buffer.from(before)), pace);
    const edited = async (replacements) =>
      (await applySplices(document.bytes, await toSplices(replacements, document, Buffer.from, pace), pace)).toString();
    const lines = linesOf(before.replace("\ufeff", ""));
    const at = pick % (lines.length + 1);
    const count = Math.min(length, lines.length - at);
    const whole = await edited([
      count ? replaceLines(document, { start: at + 1, end: at + count }, added) : insertAfter(document, at, added),
    ]);
    expect(linesOf(whole.replace("\ufeff", ""))).toEqual(lines.toSpliced(at, count, ...linesOf(added)));
    expect(whole.startsWith("\ufeff")).toBe(before.startsWith("\ufeff"));

    const old = [...withLf(before)].slice(pick % 20, (pick % 20) + 3 * length).join("");
    fc.pre(old !== "");
    expect(withLf(await edited(await replaceAll(document, old, added, pace)))).toBe(
      withLf(before).split(old).join(withLf(added)),
    );
  });
  await check(property, 2000);
});

test("a merge has both sides' changes to different lines, and refuses changes to one line", async () => {
  const side = fc.array(fc.constantFrom("keep", "keep", "keep", "change", "grow"), { minLength: 12, maxLength: 12 });
  const lineAfter = (action, index, who) =>
    ({ keep: `${index}\n`, change: `${who} ${index}\n`, grow: `${who} ${index}\nmore ${who} ${index}\n` })[action];
  const textOf = (actions, who) => Buffer.from(actions.map((action, index) => lineAfter(action, index, who)).join(""));
  const property = fc.asyncProperty(side, side, async (ours, theirs) => {
    const base = textOf(ours.map(() => "keep"));
    const merged = await carryBack(textOf(ours, "ours"), base, textOf(theirs, "theirs"), pace);
    const clashes = ours.some((action, index) => action !== "keep" && theirs[index] !== "keep");
    const both = ours.map((action, index) =>
      action === "keep" ? lineAfter(theirs[index], index, "theirs") : lineAfter(action, index, "ours"),
    );
    expect(merged?.toString()).toBe(clashes ? undefined : both.join(""));
  });
  await fc.assert(property, { seed: 14, numRuns: 500 });
});
