// Two sessions read, search and change one file at random, while another program saves it. The model knows only what a
// caller could: the text of its results. Every line holds a word of its own, by which the model follows it.
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import fc from "fast-check";
import { followLines, linesBetween, linesOfSplices } from "../../src/edit/moved-lines.ts";
import { applySplices } from "../../src/edit/splice.ts";
import { UTF8 } from "../../src/text/encoding.ts";
import { splitLines } from "../../src/text/newlines.ts";
import { mergeRanges, rangesInclude, subtractRanges } from "../../src/text/ranges.ts";
import { seeded } from "../search/random.ts";
import { serve } from "../support/server.ts";

const ROUNDS = Number(process.env.FILEWRIGHT_TEST_ROUNDS ?? 1);
const FUNCTIONS = ["one", "two", "three"];
const wordsIn = (text) => text.match(/w\d+x/g) ?? [];
const envelope = (...lines) => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

/** What one caller may be taken to know. */
class Caller {
  /** The file's text at its first look. Any other word is its own, or someone else has written it since. */
  first;
  /** The words that any result has shown it. */
  shown = new Set();
  /** The words that a read has shown it, or that it wrote. */
  read = new Set();

  constructor(server, overMcp) {
    this.send = async (name, args) => {
      const { result, error } = await (overMcp
        ? server.request("tools/call", { name, arguments: args })
        : server.request(name, args));
      // Only the lines of a direct result count, and not its diffs.
      const text = overMcp ? result.content[0].text : JSON.stringify({ ...result, diff: undefined, files: undefined });
      return { text, code: result?.isError ? text.split(":")[0] : error?.data.code };
    };
  }
}

class World {
  #words = 0;
  #saves = [];

  constructor(seed, folder, server) {
    Object.assign(this, { folder, random: seeded(seed), file_path: `f${seed}.js` });
    this.callers = [new Caller(server, true), new Caller(server, false)];
    this.ending = this.random.pick(["\n", "\r\n"]);
    this.save(this.newText().split("\n").slice(0, -1));
  }

  get text() {
    return existsSync(this.folder.path(this.file_path)) ? this.folder.text(this.file_path) : "";
  }

  get lines() {
    return this.text.split(/\r?\n/).slice(0, -1);
  }

  newLine = () => `  call(w${++this.#words}x, 0);`;
  newFunction = (name) => [`function ${name}() {`, ...this.random.some(4, this.newLine), "}"].join("\n");
  newText = () => `${FUNCTIONS.map(this.newFunction).join("\n")}\n`;

  /** A run of lines inside a function, so that the file keeps parsing. */
  someLines() {
    const { lines, random } = this;
    const start = random.pick(lines.flatMap((line, index) => (line.includes("call") ? index + 1 : []))) ?? 2;
    const end = lines[start]?.includes("call") && random.chance(50) ? start + 1 : start;
    return { start, end, old: lines.slice(start - 1, end) };
  }

  save(lines) {
    this.#saves.push(lines);
    this.folder.write(this.file_path, lines.map((line) => line + this.ending).join(""));
  }

  saveOutside() {
    const { random, lines } = this;
    if (lines.length === 0 || random.chance(10)) return this.save(random.pick(this.#saves));
    const { start, old } = this.someLines();
    const added = random.chance(80) ? random.some(2, this.newLine) : [];
    this.save(lines.toSpliced(start - 1, random.chance(50) && old[0]?.includes("call") ? old.length : 0, ...added));
  }

  looks() {
    const { file_path, random } = this;
    const { start, end, old } = this.someLines();
    const [word = "call"] = wordsIn(old.join());
    const symbol = random.pick(FUNCTIONS);
    return {
      whole: ["read_file", { file_path }],
      part: ["read_file", { file_path: `${file_path}:${start}-${end + random.below(6)}` }],
      symbol: ["read_file", { file_path, symbol }],
      tail: ["tail_file", { file_path, lines: 3 }],
      outline: ["read_file", { file_path, mode: "outline" }],
      regex: ["read_file", { file_path: `${file_path}:/${word}/` }],
      grep: ["grep", { path: file_path, pattern: word, output_mode: "content", line_numbers: random.chance(70) }],
      find: ["find_symbol", { path: file_path, symbol }],
      rank: ["search_local", { path: file_path, query: word }],
      hash: ["md5_file", { file_path }],
    };
  }

  /** The third item of each is the text that it quotes. */
  changes() {
    const { file_path, random } = this;
    const { start, end, old } = this.someLines();
    const [word = "call"] = wordsIn(old.join());
    const symbol = random.pick(FUNCTIONS);
    const fresh = random.some(2, this.newLine);
    const plus = (text) => text.split("\n").map((line) => `+${line}`);
    const edit = (args, quoted) => ["edit_file", { file_path, rebase: random.chance(20), ...args }, quoted];
    const update = (lines, quoted) => ["apply_patch", envelope(`*** Update File: ${file_path}`, ...lines), quoted];
    const byNumber = { command: "replace_lines", start_line: start, end_line: end, new_str: fresh.join("\n") };
    const bySymbol = { command: "replace_symbol", symbol, new_str: this.newFunction(symbol) };
    const inPart = { old_str: `${word}, `, new_str: `${word}, 1 + ` };
    const anew = [`*** Delete File: ${file_path}`, `*** Add File: ${file_path}`, ...plus(this.newText().trim())];
    return {
      quote: edit({ old_str: old.join("\n"), new_str: fresh.join("\n") }, old),
      inPart: edit(inPart),
      hunk: update([...old.map((line) => `-${line}`), ...plus(fresh.join("\n"))], old),
      insert: edit({ command: "insert", insert_line: start, new_str: fresh.join("\n") }),
      byNumber: edit(byNumber),
      bySymbol: edit(bySymbol),
      batch: edit({ edits: [inPart, bySymbol] }),
      patchByNumber: update([`*** Replace: ${start}-${end}`, ...plus(fresh.join("\n"))]),
      patchBySymbol: update([`*** Replace: ${symbol}`, ...plus(bySymbol.new_str)]),
      regex: [
        "replace_in_files",
        { path: file_path, match: "regex", pattern: `w\\d*${start % 10}x`, replacement: "0" },
      ],
      undoEdit: edit({ command: "undo_edit" }),
      undo: ["changes", { action: "undo", path: file_path }],
      write: ["write_file", { file_path, content: this.newText() }],
      writeByPatch: ["apply_patch", envelope(...anew)],
      delete: ["delete_file", { file_path }],
    };
  }

  async look(caller, kind) {
    const { text, code } = await caller.send(...this.looks()[kind]);
    if (code) return;
    const shown = wordsIn(text.replaceAll(/"notes":.*|^Note: .*/gm, ""));
    if (shown.length > 0 || kind === "outline") caller.first ??= this.text;
    for (const word of shown) caller.shown.add(word);
    if (["whole", "part", "symbol", "tail"].includes(kind)) for (const word of shown) caller.read.add(word);
  }

  /** Gives the error's code, if there is one. */
  async change(caller, kind) {
    const [name, args, quoted = []] = this.changes()[kind];
    const before = this.text;
    const { code } = await caller.send(name, args);
    const after = this.text;
    if (code) expect(after).toBe(before);
    const lost = wordsIn(before).filter((word) => !after.includes(word) && !wordsIn(quoted.join()).includes(word));
    const isUnseen = (word) =>
      !caller.read.has(word) &&
      (kind.startsWith("write") || (!caller.first?.includes(word) && !caller.shown.has(word)));
    expect({ kind, args, lost: lost.filter(isUnseen) }).toEqual({ kind, args, lost: [] });
    if (code) return code;
    for (const word of wordsIn(JSON.stringify(args))) if (kind !== "inPart" && kind !== "batch") caller.read.add(word);
    for (const word of wordsIn(args.edits?.[1].new_str ?? "")) caller.read.add(word);
    // Deleting a file is the end of what was known of it.
    caller.first = after === "" ? undefined : (caller.first ?? after);
  }
}

test("a line that another program or session wrote never disappears unless it was shown or quoted", async () => {
  const { folder, server } = serve({}, ["--style", "plain"]);
  const outcomes = new Set();
  for (let seed = 1; seed <= 30 * ROUNDS; seed++) {
    const world = new World(seed, folder, server);
    const { random } = world;
    for (let step = 0; step < 70; step++) {
      const caller = world.callers[Number(random.chance(25))];
      if (world.text === "" || random.chance(15)) world.saveOutside();
      else if (random.chance(50)) await world.look(caller, random.pick(Object.keys(world.looks())));
      else {
        const kind = random.pick(Object.keys(world.changes()));
        outcomes.add(`${kind} ${(await world.change(caller, kind)) ?? "done"}`);
      }
    }
    // Refusing everything would pass too, so one read must be enough for any change.
    world.save(world.newText().split("\n").slice(0, -1));
    await world.look(world.callers[0], "whole");
    const kind = random.pick(["byNumber", "bySymbol", "patchByNumber", "patchBySymbol", "write", "delete"]);
    expect([kind, await world.change(world.callers[0], kind)]).toEqual([kind, undefined]);
  }
  const kinds = Object.keys(new World(0, folder, server).changes());
  const expected = kinds.flatMap((kind) => [`${kind} done`, `${kind} stale_revision`]);
  expect(expected.filter((outcome) => !outcomes.has(outcome))).toEqual([]);
}, 600_000);

const check = (property) => fc.assert(property, { seed: 7, numRuns: 1000 * ROUNDS });
const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\n"), maxLength: 24, size: "max" });
const ranges = fc
  .array(fc.tuple(fc.integer({ min: 1, max: 14 }), fc.nat(3)), { maxLength: 4 })
  .map((pairs) => mergeRanges(pairs.map(([start, more]) => ({ start, end: start + more }))));
const spliced = fc
  .tuple(
    text,
    fc.array(
      fc.tuple(
        fc.nat(5),
        fc.nat(4),
        text.map((each) => each.slice(0, 4)),
      ),
      { maxLength: 4 },
    ),
  )
  .map(([before, parts]) => {
    let end = 0;
    const splices = parts.map(([gap, length, added]) => {
      const start = Math.min(before.length, end + gap);
      end = Math.min(before.length, start + length);
      return { start, end, bytes: Buffer.from(added) };
    });
    const bytes = Buffer.from(before);
    return { before: bytes, splices };
  });

/** For each new line, the old lines that it comes from, and whether it is one of them unchanged. */
function originsOf(changes, oldCount) {
  const origins = [];
  let next = 1;
  for (const { line, removed, added } of [...changes, { line: oldCount + 1, removed: 0, added: 0 }]) {
    expect(line).toBeGreaterThanOrEqual(next);
    for (; next < line; next++) origins.push({ from: [next], isKept: true });
    const from = Array.from({ length: removed }, () => next++);
    for (let count = 0; count < added; count++) origins.push({ from });
  }
  return origins;
}

test("lines are followed through any splices, and through any difference", async () => {
  await check(
    fc.asyncProperty(spliced, ranges, async ({ before, splices }, marked) => {
      const pace = () => undefined;
      const after = await applySplices(before, splices, pace);
      const [oldLines, newLines] = [before, after].map((bytes) => splitLines(bytes.toString()));
      const inFile = subtractRanges(marked, [{ start: oldLines.length + 1, end: Number.POSITIVE_INFINITY }]);
      for (const changes of [await linesOfSplices(splices, before, UTF8, pace), linesBetween(before, after, UTF8)]) {
        const origins = originsOf(changes, oldLines.length);
        expect(origins.map(({ from, isKept }, index) => (isKept ? oldLines[from[0] - 1] : newLines[index]))).toEqual(
          newLines,
        );
        const expected = origins.flatMap(({ from }, index) =>
          from.some((line) => rangesInclude(inFile, line)) ? { start: index + 1, end: index + 1 } : [],
        );
        expect(followLines(inFile, changes)).toEqual(mergeRanges(expected));
      }
    }),
  );
});

test("subtracting ranges leaves exactly the other lines", () => {
  check(
    fc.property(ranges, ranges, (all, removed) => {
      const left = subtractRanges(all, removed);
      for (let line = 0; line < 20; line++)
        expect(rangesInclude(left, line)).toBe(rangesInclude(all, line) && !rangesInclude(removed, line));
    }),
  );
});
