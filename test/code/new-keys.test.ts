import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { symbolEdit } from "../../src/code/tasks.ts";
import { serve } from "../support/server.ts";

/** The file after the edits, or the error. Each edit is a symbol and its new text. */
async function editor(cases) {
  const nameOf = (index) => `${index}.${cases[index][0]}`;
  const { server, folder } = serve(Object.fromEntries(cases.map(([, text], index) => [nameOf(index), text])));
  return async (index, pairs, create = true) => {
    const file_path = nameOf(index);
    await server.call("read_file", { file_path });
    const edits = pairs.map(([symbol, new_str]) => ({ command: "replace_symbol", symbol, new_str, create }));
    const { error } = await server.request("edit_file", { file_path, ...(edits[1] ? { edits } : edits[0]) });
    const text = readFileSync(join(folder.root, file_path), "utf8");
    if (error) expect(text).toBe(cases[index][1]);
    return error ? `${error.data.code}: ${error.message}` : text;
  };
}

const ADDED = [
  ["json", '{\n\t"a": 1\n}', "b", "2", '{\n\t"a": 1,\n\t"b": 2\n}'],
  [
    "json",
    '\ufeff{\r\n  "a": 1\r\n}\r\n',
    "b",
    '"b": {\n  "c": 2\n},',
    '\ufeff{\r\n  "a": 1,\r\n  "b": {\r\n    "c": 2\r\n  }\r\n}\r\n',
  ],
  [
    "jsonc",
    '{\n  "a": 1 // one\n  // end\n}\n',
    "b",
    "2 // two",
    '{\n  "a": 1, // one\n  "b": 2 // two\n  // end\n}\n',
  ],
  ["jsonc", '{\n  "a": 1, // one\n}\n', "b", "2", '{\n  "a": 1, // one\n  "b": 2,\n}\n'],
  ["jsonc", '{\n  "a": {\n    // none\n  }\n}\n', "a.b", "2", '{\n  "a": {\n    // none\n    "b": 2\n  }\n}\n'],
  ["json", '{\n    "a": {}\n}\n', "a.b", "2", '{\n    "a": {\n        "b": 2\n    }\n}\n'],
  ["json", "{}\n", "a", "1", '{\n  "a": 1\n}\n'],
  ["json", '{"a":{"b":1},"c":2}', "a.c", "3", '{"a":{"b":1,"c":3},"c":2}'],
  ["json", '{ "a": [1, 2] }', "a.2", "3", '{ "a": [1, 2, 3] }'],
  ["json", '{ "a": { "b": 1 } }', "b", "2", '{ "a": { "b": 1 }, "b": 2 }'],
  ["json", '{ "a": 1 }', "b.c", '"b.c": 2', '{ "a": 1, "b.c": 2 }'],
  ["json", '{ "a": 1 }', "a", "2", '{ "a": 2 }'],
  ["yml", "a:\n  b: 1 # one\n# About c.\nc: 2\n", "a.d", "x", "a:\n  b: 1 # one\n  d: x\n# About c.\nc: 2\n"],
  ["yml", "a:\r\n  b: 1\r\n  # c: 2\r\n", "d", "d: x", "a:\r\n  b: 1\r\n  # c: 2\r\nd: x\r\n"],
  ["yml", "a: # none\nb: 1", "a.c", "2", "a: # none\n  c: 2\nb: 1"],
  ["yml", "a: {} # none\nb: 1\n", "a.c", "|\n  x\n  y", "a: # none\n  c: |\n    x\n    y\nb: 1\n"],
  ["yml", "a: []\n", "a.0", "x", "a:\n  - x\n"],
  ["yml", "a: { b: 1 }\n", "a.c", "2", "a: { b: 1, c: 2 }\n"],
  ["yml", "a: [{}]\n", "a.0.c", "2", "a: [{ c: 2 }]\n"],
  ["yml", "a:\n  - b: 1\n  - b: 2\n", "a.0.c", "3", "a:\n  - b: 1\n    c: 3\n  - b: 2\n"],
  ["yml", "a:\n  - b: 1\n", "a.1", "b: 2\nc: 3", "a:\n  - b: 1\n  - b: 2\n    c: 3\n"],
  ["yml", "a:\n  b: 1\n", "a.c", "d: 1\ne:\n  - 2", "a:\n  b: 1\n  c:\n    d: 1\n    e:\n      - 2\n"],
  ["yml", "a:\n  b: 1\n", "a.c", "  c:\n    d: 1", "a:\n  b: 1\n  c:\n    d: 1\n"],
  ["yml", "a:\n  b: 1\n", "a.c", "- 1\n- 2", "a:\n  b: 1\n  c:\n    - 1\n    - 2\n"],
  ["yml", "a: |+\n  x\n\n", "b", "1", "a: |+\n  x\n\nb: 1\n"],
  ["yml", "a:\n  b: 1\n---\na:\n  b: 2\n", "a.c#2", "3", "a:\n  b: 1\n---\na:\n  b: 2\n  c: 3\n"],
  ["yml", "# Empty.\n", "a", "1", "# Empty.\na: 1\n"],
  ["toml", "[a]\nb = 1 # one\n\n[c]\n", "a.d", '"x"', '[a]\nb = 1 # one\nd = "x"\n\n[c]\n'],
  ["toml", "[a] # none\r\n[c]\r\n", "a.d", "d = [1]", "[a] # none\r\nd = [1]\r\n[c]\r\n"],
  ["toml", "a = { b = 1 }\n", "a.c", "2", "a = { b = 1, c = 2 }\n"],
  ["toml", "a = {}\n", "a.c", "2", "a = { c = 2 }\n"],
  ["toml", "a = 1\n\n[b]\n", "c d", "2", 'a = 1\n"c d" = 2\n\n[b]\n'],
  ["toml", "# About b.\n[b]\n", "a", "1", "a = 1\n\n# About b.\n[b]\n"],
  ["toml", "[a]\nb.c = 1\nd = 2\n", "a.b.e", "3", "[a]\nb.c = 1\nb.e = 3\nd = 2\n"],
  ["toml", "[a.b]\nc = 1\n\n[d]\n", "a.e", "f = 1\ng = 2", "[a.b]\nc = 1\n\n[a.e]\nf = 1\ng = 2\n\n[d]\n"],
  ["toml", "[a]\nb = 1\n", "c", "[c]\nd = 2", "[a]\nb = 1\n\n[c]\nd = 2\n"],
  ["toml", "[[a]]\nb = 1\n[a.c]\n\n[[a]]\n", "a.0.d", "2", "[[a]]\nb = 1\nd = 2\n[a.c]\n\n[[a]]\n"],
  ["toml", "[[a]]\nb = 1\n\n[c]\n", "a.1", "[[a]]\nb = 2", "[[a]]\nb = 1\n\n[[a]]\nb = 2\n\n[c]\n"],
  ["toml", "", "a", "1", "a = 1\n"],
];

test("create adds a key in the layout of its neighbours", async () => {
  const edit = await editor(ADDED);
  const results = [];
  for (const [index, [, , symbol, text]] of ADDED.entries()) results.push(await edit(index, [[symbol, text]]));
  expect(results).toEqual(ADDED.map((each) => each[4]));
});

const REFUSED = [
  ["json", '{ "a": 1 }', "b.c", "2", /^no_match.*there is no "b"/],
  ["json", '{ "a": 1 }', "a.c", "2", /^no_match.*neither a map nor a list/],
  ["json", '{ "a": [1] }', "a.c", "2", /^no_match.*next item is "a.1"/],
  ["json", '{ "a": 1 }', "b", '"c": 2', /^ambiguous_match.*would not add that key/],
  ["json", '{ "a": 1 }', "b", '"b": 2, "a": 3', /^invalid_arguments/],
  ["json", '{ "a": 1 }', "b", "word", /^syntax_error/],
  ["json", '{ "a": 1 }', "b", "", /^no_match/],
  ["json", '{ "a": 1 "c": 2 }', "b", "2", /^syntax_error/],
  ["yml", "a: 1\n", "b", "echo note: done", /^ambiguous_match/],
  ["yml", "a: {x: 1}\n", "a.y", "p, q", /^ambiguous_match/],
  ["yml", "a: 1\n", "b", "#ff0000", /^ambiguous_match/],
  ["yml", "a: 1\n", "b.c", "d: 1\ne: 2", /^no_match/],
  ["yml", "a: &x\n  b: 1\nc: *x\n", "c.d", "1", /^no_match/],
  ["yml", "a: 1\n---\nb: 1\n", "c", "1", /^ambiguous_match.*"c#N"/],
  ["toml", "[a]\nb = 1\n", "c.d", "1", /^no_match/],
  ["toml", "[a]\nb = 1\n", "a.c", "d = 1", /^ambiguous_match/],
  ["toml", "[a]\nb = 1\n", "c", "[d]\ne = 1", /^ambiguous_match/],
];

test("create refuses a key that has no parent, and text that might mean something else", async () => {
  const edit = await editor(REFUSED);
  for (const [index, [, , symbol, text, error]] of REFUSED.entries())
    expect(await edit(index, [[symbol, text]])).toMatch(error);
});

test("without create, the error names it only if the parent is there", async () => {
  const edit = await editor([["json", '{ "a": {}, "list": [1] }']]);
  expect(await edit(0, [["a.b", "1"]], false)).toMatch(/^no_match.*create: true/);
  expect(await edit(0, [["c.b", "1"]], false)).not.toMatch(/create|list\.0/);
});

test("a batch adds, replaces and removes keys of one parent", async () => {
  const text = '{\r\n  "a": 1,\r\n  "b": 2\r\n}\r\n';
  const edit = await editor([
    ["json", text],
    ["json", text],
    ["yml", "a:\n  b: 1\n"],
  ]);
  expect(
    await edit(0, [
      ["c", "{}"],
      ["b", ""],
      ["c.d", "4"],
      ["c.e", "5"],
      ["a", "0"],
    ]),
  ).toBe('{\r\n  "a": 0,\r\n  "c": {\r\n    "d": 4,\r\n    "e": 5\r\n  }\r\n}\r\n');
  expect(
    await edit(1, [
      ["c", "3"],
      ["c", "4"],
    ]),
  ).toMatch(/^invalid_arguments: edits\[1\]/);
  expect(
    await edit(2, [
      ["a.b", ""],
      ["a.c", "1"],
    ]),
  ).toBe("a:\n  c: 1\n");
});

test("a key can be added to any map, and nothing else changes", async () => {
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, "x y", "p\nq\n", null),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("map"),
    ),
    map: fc.dictionary(fc.constantFrom("a", "b", "c"), tie("value"), { noNullPrototype: true }),
  }));
  const mapsIn = (value, path) =>
    value && typeof value === "object"
      ? [
          ...(Array.isArray(value) ? [] : [{ value, path }]),
          ...Object.entries(value).flatMap(([key, inner]) => mapsIn(inner, `${path}${key}.`)),
        ]
      : [];
  const writers = [
    ["JSON", (data) => JSON.stringify(data)],
    ["JSON", (data) => JSON.stringify(data, null, 2)],
    ["YAML", (data) => stringify(data)],
    ["YAML", (data) => stringify(data, { indent: 4, indentSeq: false })],
    ["YAML", (data) => stringify(data, { collectionStyle: "flow", lineWidth: 30 })],
  ];
  const property = fc.asyncProperty(
    map,
    map,
    fc.constantFrom(...writers),
    fc.nat(),
    async (given, added, [language, write], pick) => {
      const data = structuredClone(given);
      const text = write(data);
      const maps = mapsIn(data, "");
      const { value, path } = maps[pick % maps.length];
      const newText = JSON.stringify(added, null, language === "JSON" ? 2 : 0);
      const { replacements } = await symbolEdit({ language, text, symbol: `${path}z`, newText, create: true });
      value.z = added;
      expect(
        parse(
          replacements.reduceRight((all, { start, end, text }) => all.slice(0, start) + text + all.slice(end), text),
        ),
      ).toEqual(data);
    },
  );
  await fc.assert(property, { numRuns: 500, seed: 1 });
});
