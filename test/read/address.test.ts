import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readSync, rmSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import fc from "fast-check";
import { formatAddress, formatSelector, parseAddress, parseSelector } from "../../src/workspace/address.ts";
import { scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const rootsAt = ({ root }) => ({ absolute: (path) => resolve(root, path) });
const madeOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(""));

/** Names that are full of the grammar's own signs. */
const name = madeOf("a", "é", " ", ":", "#", "?", "*", "{", ",", "-", "5", ":raw", ":1-2", "#L3", "?q=");
const range = fc
  .tuple(fc.integer({ min: 1, max: 999 }), fc.oneof(fc.nat(99), fc.constant(Number.POSITIVE_INFINITY)))
  .map(([start, more]) => ({ start, end: start + more }));
const selector = fc.record(
  {
    ranges: fc.array(range, { minLength: 1, maxLength: 3 }),
    raw: fc.constant(true),
    mode: fc.constantFrom("outline", "conflicts"),
  },
  { requiredKeys: [] },
);

test("a selector is parsed as it was written", () => {
  const property = fc.property(selector, (each) => {
    expect(parseSelector(formatSelector(each))).toEqual(each);
  });
  fc.assert(property, { seed: 1 });
});

test("a file of any name is found before whatever follows it, unless a file has that whole name", () => {
  const folder = scratch();
  const roots = rootsAt(folder);
  const regex = { pattern: "a:#|b", ignoreCase: true, before: 2, after: 0 };
  const ending = fc.oneof(
    selector.map((each) => ({ suffix: formatSelector(each) })),
    fc.constantFrom(
      { suffix: ":dir/member#1.ts:5" },
      { suffix: "?q=SELECT * FROM data" },
      { suffix: "", symbol: "Cart::add#2" },
      { suffix: ":/a:#|b/i-2", regex },
    ),
  );
  const property = fc.property(name, ending, (path, rest) => {
    const address = { path, type: "file", ...rest };
    const written = formatAddress(address);
    folder.write(path, "");
    expect(parseAddress(written, roots)).toEqual(address);
    folder.write(written, "");
    expect(parseAddress(written, roots)).toEqual({ path: written, type: "file", suffix: "" });
    for (const each of [path, written.split("/")[0]]) rmSync(folder.path(each), { recursive: true, force: true });
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test("no part of any input is lost", () => {
  const roots = rootsAt(scratch({ a: "", "a:5": "", "d/a": "", "d#/a": "" }));
  const input = madeOf("a", "d", "/", ":", "#", "?", "*", ":/", "i", "-5", ":5", ":outline", "?q=", "x://");
  const property = fc.property(input, (text) => {
    expect(formatAddress(parseAddress(text, roots))).toBe(text);
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});

test.each([
  ["a#L36", { path: "a", type: "file", suffix: ":36-36" }],
  ["a#L36C2-L40C9", { path: "a", type: "file", suffix: ":36-40" }],
  ["d#L36", { path: "d", type: "folder", symbol: "L36", suffix: "" }],
  ["d/*.py#f", { path: "d/*.py", type: "glob", suffix: "#f" }],
  ["gone.csv?q=SELECT * FROM data", { path: "gone.csv?q=SELECT * FROM data", suffix: "" }],
  ["a:/../", { path: "a", regex: { pattern: ".." } }],
])("%s", (input, address) => {
  expect(parseAddress(input, rootsAt(scratch({ a: "", "d/a": "" })))).toMatchObject(address);
});

test("the slashes of a file URL are no regex", () => {
  const folder = scratch({ "d/a": "" });
  const roots = { absolute: (path) => path.replace("file://", "") };
  const path = `file://${folder.path("d")}`;
  expect(parseAddress(`${path}/`, roots)).toEqual({ path: `${path}/`, type: "folder", suffix: "" });
  expect(parseAddress(`${path}:/x/`, roots)).toMatchObject({ path, regex: { pattern: "x" } });
});

test("a regex after a FIFO's name takes nothing from it", async () => {
  const { folder, server } = serve();
  execFileSync("mkfifo", [folder.path("pipe")]);
  const pipe = openSync(folder.path("pipe"), constants.O_RDWR | constants.O_NONBLOCK);
  writeSync(pipe, "x\n");
  expect((await server.fail("read_file", { file_path: "pipe:/x/" })).code).toBe("unsupported");
  expect(readSync(pipe, Buffer.alloc(9))).toBe(2);
  closeSync(pipe);
});
