// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are code
import { expect, test } from "bun:test";
import fc from "fast-check";
import { parse, stringify } from "yaml";
import { symbolEdit } from "../../src/code/tasks.ts";
import { serve } from "../support/server.ts";
import { splitOutline } from "./samples.ts";

const PACKAGE =
  '{\n  "name": "a",\n  "scripts": {\n    "lint": "b", // why\n    "test": "c"\n  },\n  "files": ["d", "e"]\n}\n';
const WORKFLOW = `on: push # why
jobs:
  build:
    if: \${{ a }}
    # About steps.
    steps:
      - uses: a
        with: {b: 1, c: 2}
      - run: |
          # text
          d
    # The end.
  "a.b": ~
`;
const CARGO =
  '[package]\nname = "a" # why\n\n# About bin.\n[[bin]]\npath = "b"\n\n[dependencies]\nserde = { version = "1", features = ["c"] }\nd.e = 1\n';
const FILES = { "a.jsonc": PACKAGE, "a.yml": WORKFLOW, "a.toml": CARGO, "one.json": '{"a":1,"b":{"c":[1,2]},"d":3}' };

test("an outline lists the keys, and --outline-over leaves a data file as text", async () => {
  const { server } = serve(FILES, ["--outline-over", "2"]);
  const rows = async (name) =>
    splitOutline(await server.call("read_file", { file_path: `${name}:outline` })).rows.split("\n");
  expect(await rows("a.jsonc")).toEqual([
    '2   "name": "a",',
    '3   "scripts": { …',
    '4     "lint": "b",',
    '5     "test": "c"',
    '7   "files": ["d", "e"]',
  ]);
  expect((await rows("a.yml")).map((row) => Number.parseInt(row, 10))).toEqual([1, 2, 3, 4, 6, 7, 8, 9, 13]);
  expect((await rows("a.toml")).slice(0, 3)).toEqual(["1 [package] …", '2 name = "a"', "5 [[bin]] …"]);
  for (const file_path of Object.keys(FILES)) expect((await server.call("read_file", { file_path })).kind).toBe("text");
});

test("a large file's outline stops at the last level that is short", async () => {
  const packages = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`p${n}`, { version: n, dev: true }]));
  const { server } = serve({ "a.json": JSON.stringify({ packages }, null, 2) });
  expect(splitOutline(await server.call("read_file", { file_path: "a.json:outline" })).rows.split("\n")).toHaveLength(
    101,
  );
  expect((await server.call("read_file", { file_path: "a.json", symbol: "p7.version", style: "raw" })).content).toBe(
    '      "version": 7,\n',
  );
});

test.each([
  ["LF", (text) => text],
  ["CRLF, a BOM and no final newline", (text) => `\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`],
])("a key is read by its path, and replacing it with that changes no byte, with %s", async (_, save) => {
  const { server } = serve(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)])));
  for (const [file_path, symbol, expected] of [
    ["a.jsonc", "scripts.lint", '    "lint": "b", // why'],
    ["a.jsonc", "files.1", '"e"'],
    ["one.json", "b", '"b":{"c":[1,2]}'],
    ["a.yml", "jobs.build.steps.0", "      - uses: a\n        with: {b: 1, c: 2}"],
    ["a.yml", "jobs.build.steps.1.run", "      - run: |\n          # text\n          d"],
    ["a.yml", "jobs.build.steps.0.with.c", "c: 2"],
    ["a.yml", "jobs.a.b", '  "a.b": ~'],
    ["a.toml", "bin.0", '[[bin]]\npath = "b"'],
    ["a.toml", "dependencies.serde.features", 'features = ["c"]'],
    ["a.toml", "dependencies.d.e", "d.e = 1"],
  ]) {
    const { content } = await server.call("read_file", { file_path, symbol, style: "raw" });
    const { changed } = await server.call("edit_file", {
      file_path,
      command: "replace_symbol",
      symbol,
      new_str: content,
    });
    expect([symbol, content.replaceAll("\r", "").trimEnd(), changed]).toEqual([symbol, expected, false]);
  }
});

test("replace_symbol keeps commas, indentation and comments right", async () => {
  const { server, folder } = serve({}, ["--allow-unread", "--stateless"]);
  for (const [file_path, symbol, new_str, old, expected, with_comment] of [
    ["a.jsonc", "scripts.lint", '"lint": "x"', '"b",', '"x",'],
    ["a.jsonc", "scripts.lint", '"lint": "x" // new', '"b", // why', '"x", // new'],
    ["a.jsonc", "scripts.test", '    "test": "x",\n', '"c"', '"x"'],
    ["a.jsonc", "scripts.test", '"test": "c",\n"more": "x"', '"c"', '"c",\n    "more": "x"'],
    ["a.jsonc", "name", '{\n  "x": 1\n}', '"a"', '{\n    "x": 1\n  }'],
    ["a.jsonc", "scripts.test", "", ', // why\n    "test": "c"', " // why"],
    ["a.jsonc", "name", "", '  "name": "a",\n', ""],
    ["a.jsonc", "files.0", "", '"d", ', ""],
    ["one.json", "b.c", '"c":[]', "[1,2]", "[]"],
    ["one.json", "a", "2", '"a":1', '"a":2'],
    ["one.json", "d", "", ',"d":3', ""],
    ["a.yml", "on", "on: [pull]", "push", "[pull]"],
    ["a.yml", "on", "on: |\n  x", "on: push # why", "# why\non: |\n  x"],
    ["a.yml", "jobs.build.if", "if:\n    x: 1", "if: ${{ a }}", "if:\n        x: 1"],
    [
      "a.yml",
      "jobs.build.steps.0",
      "- run: x\n  name: y",
      "- uses: a\n        with: {b: 1, c: 2}",
      "- run: x\n        name: y",
    ],
    [
      "a.yml",
      "jobs.build.steps.0",
      "run: x\nname: y",
      "- uses: a\n        with: {b: 1, c: 2}",
      "- run: x\n        name: y",
    ],
    ["a.yml", "jobs.build.steps", "[]", /steps:.*d\n(?= {4}#)/s, "steps: []\n"],
    ["a.yml", "jobs.build.steps.0.uses", "uses: x", "uses: a", "uses: x"],
    ["a.yml", "jobs.build.steps.0.uses", "x", "uses: a", "uses: x"],
    ["a.yml", "jobs.build.steps.0.uses", "", "uses: a\n        ", ""],
    ["a.yml", "jobs.build.steps.0.with.b", "", "b: 1, ", ""],
    ["a.yml", "jobs.build.steps", "# New.\nsteps: []", /# About steps.*d\n/s, "# New.\n    steps: []\n", true],
    ["a.toml", "package.name", '"x#"', '"a"', '"x#"'],
    ["a.toml", "dependencies.serde.version", 'version = "2"', '"1"', '"2"'],
    ["a.toml", "dependencies.serde.features", "", ', features = ["c"]', ""],
    ["a.toml", "bin.0", "", '# About bin.\n[[bin]]\npath = "b"\n', "", true],
  ]) {
    folder.write(file_path, FILES[file_path]);
    const { notes } = await server.call("edit_file", {
      file_path,
      command: "replace_symbol",
      symbol,
      new_str,
      with_comment,
    });
    expect([symbol, folder.text(file_path), notes]).toEqual([symbol, FILES[file_path].replace(old, expected), []]);
  }
});

test("replacing or removing any key changes that key alone", async () => {
  const name = fc.constantFrom("a", "b", "c d", "e");
  const { tree } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, "x, # y", "two\nlines"),
      tie("tree"),
      fc.array(tie("value"), { minLength: 2, maxLength: 3 }),
    ),
    tree: fc.dictionary(name, tie("value"), { minKeys: 2, noNullPrototype: true }),
  }));
  const pathsIn = (value) =>
    Object.entries(typeof value === "object" ? value : {}).flatMap(([key, inner]) => [
      [key],
      ...pathsIn(inner).map((path) => [key, ...path]),
    ]);
  const layouts = fc.constantFrom(
    ["JSON", (value) => JSON.stringify(value)],
    ["JSON", (value) => JSON.stringify(value, null, 2)],
    ["YAML", (value) => stringify(value, { aliasDuplicateObjects: false })],
  );
  const property = fc.asyncProperty(
    tree,
    fc.nat(),
    fc.option(tree),
    layouts,
    async (data, pick, value, [language, print]) => {
      const paths = pathsIn(data);
      const path = paths[pick % paths.length];
      const expected = JSON.parse(JSON.stringify(data));
      const [parent, last] = [path.slice(0, -1).reduce((inner, key) => inner[key], expected), path.at(-1)];
      if (value) parent[last] = value;
      else if (Array.isArray(parent)) parent.splice(Number(last), 1);
      else delete parent[last];
      const member = print(Array.isArray(parent) ? [value] : { [last]: value });
      const newText = value ? (language === "JSON" ? member.slice(1, -1) : member) : "";
      const text = print(data);
      const { replacements } = await symbolEdit({ language, text, symbol: path.join("."), newText });
      const edited = replacements
        .sort((a, b) => b.start - a.start)
        .reduce((all, each) => all.slice(0, each.start) + each.text + all.slice(each.end), text);
      expect(language === "JSON" ? JSON.parse(edited) : parse(edited)).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a key that shares its line is shown alone, which is no whole read", async () => {
  const { server, folder } = serve(FILES);
  await server.call("read_file", { file_path: "one.json" });
  folder.write("one.json", '{"a":2,"b":3}');
  expect(await server.call("read_file", { file_path: "one.json", symbol: "a", style: "plain" })).toMatchObject({
    content: '1\t"a":2',
    total_lines: 1,
  });
  expect((await server.fail("write_file", { file_path: "one.json", content: "{}" })).code).toBe("stale_revision");
});

test("a TOML table that is only the start of others' names suggests those", async () => {
  const { server } = serve(FILES);
  expect((await server.fail("read_file", { file_path: "a.toml", symbol: "bin" })).suggestions).toEqual(["bin.0"]);
});

test("a key that several YAML documents have is chosen by its number", async () => {
  const { server, folder } = serve({ "a.yaml": "kind: A\n---\nkind: B\n" }, ["--allow-unread"]);
  const edit = { file_path: "a.yaml", command: "replace_symbol", new_str: "kind: C" };
  expect(await server.fail("edit_file", { ...edit, symbol: "kind" })).toMatchObject({
    code: "ambiguous_match",
    symbols: ["kind#1", "kind#2"],
  });
  await server.call("edit_file", { ...edit, symbol: "kind#2" });
  expect(folder.text("a.yaml")).toBe("kind: A\n---\nkind: C\n");
});

test("a YAML template has keys and no false alarm, but a block that tags may continue is not replaced", async () => {
  const { server } = serve({});
  const content =
    '{{- if .on }}\nname: {{ .name }}-a\nlabels:\n  {{- include "b" . | nindent 2 }}\nport: <%= c %>\n{{- end }}\n';
  expect((await server.call("write_file", { file_path: "a.yaml", content, validate_syntax: true })).notes).toEqual([]);
  const edit = { file_path: "a.yaml", command: "replace_symbol", new_str: "name: {{ .other }}" };
  expect((await server.fail("edit_file", { ...edit, symbol: "labels" })).code).toBe("syntax_error");
  expect((await server.call("edit_file", { ...edit, symbol: "name" })).diff).toContain(
    "-name: {{ .name }}-a\n+name: {{ .other }}\n",
  );
});

test.each([
  ["a.yml", "  build:", "   build: [", 3],
  ["a.yml", "on: push", "on: push\non: pull", 2],
  ["a.yml", "on: push", "on: *.js", 1],
  ["a.toml", 'path = "b"', 'path = "b', 6],
  ["a.toml", "d.e = 1", "d.e = 1\nd.e = 2", 11],
])("%s: an added error is refused", async (file_path, old_str, new_str, line) => {
  const { server } = serve(FILES, ["--allow-unread"]);
  const error = await server.fail("edit_file", { file_path, old_str, new_str, validate_syntax: true });
  expect([error.code, error.line >= line]).toEqual(["syntax_error", true]);
});

test("a YAML alias needs an earlier anchor in its own document, except in a template", async () => {
  const { server } = serve({});
  const refusal = async (content) => {
    const args = { file_path: "a.yml", content, validate_syntax: true, dry_run: true };
    const { result, error } = await server.request("write_file", args);
    return error?.message ?? result.notes.join();
  };
  for (const valid of ["a: &x {b: 1}\nc:\n  <<: *x\n", "&k a: 1\nb: *k\n", "a: '*.js'\n", "{{ include x }}\na: *x\n"])
    expect(await refusal(valid)).toBe("");
  for (const invalid of ["a: *x\nb: &x 1\n", "a: &x 1\n---\nb: *x\n"])
    expect(await refusal(invalid)).toContain("*x has no anchor");
});

test("a broken file shows the keys that it can, and one that holds the error is not replaced", async () => {
  const files = {
    "a.json": '{\n"a": 1,\n"b": {\n"c": [1,\n"d": 2\n}\n',
    "a.toml": "[a]\nb = 1\n[c]\nd = \n",
    "deep.json": "[".repeat(200_000),
  };
  const { server } = serve(files, ["--allow-unread"]);
  for (const file_path of ["a.json", "a.toml"]) {
    expect((await server.call("read_file", { file_path, mode: "outline" })).notes.join()).toContain("does not parse");
    expect((await server.call("read_file", { file_path, symbol: "a" })).notes).toEqual([]);
  }
  expect(
    (await server.fail("edit_file", { file_path: "a.json", command: "replace_symbol", symbol: "b", new_str: "" })).code,
  ).toBe("syntax_error");
  expect((await server.fail("read_file", { file_path: "deep.json:outline" })).code).toBe("too_large");
});

test.each([
  ["a.json", '{\n  "a": 1,\n  "b": 2, // why\n  "c": 3\n}\n', "c b", '{\n  "a": 1\n}\n'],
  ["a.json", '{\n  "a": 1,\n  "b": 2,\n  "c": 3\n}\n', "a b c", "{\n}\n"],
  ["a.json", '{"a": 1, "b": 2, "c": 3}', "b c", '{"a": 1}'],
  ["a.json", '{"a": {"b": 2}, "c": 3}', "a.b c", '{"a": {}}'],
  ["a.toml", "x = {a = 1, b = 2, c = 3}\n", "x.a x.b x.c", "x = {}\n"],
  ["a.yml", "- a: 1\n  b: 2\n  c: 3\n", "0.a 0.b", "- c: 3\n"],
  ["a.yml", "- a: 1\n  b: 2\n  c: 3\n", "0.b 0.c", "- a: 1\n"],
])("one batch removes neighbouring keys of %s: %j, %s", async (file_path, text, keys, expected) => {
  const { server, folder } = serve({ [file_path]: text }, ["--allow-unread"]);
  const edits = keys.split(" ").map((symbol) => ({ command: "replace_symbol", symbol, new_str: "" }));
  await server.call("edit_file", { file_path, edits });
  expect(folder.text(file_path)).toBe(expected);
});
