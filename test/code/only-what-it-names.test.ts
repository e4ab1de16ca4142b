// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are code
import { expect, test } from "bun:test";
import fc from "fast-check";
import { Document, isScalar, visit } from "yaml";
import { languageOf } from "../../src/code/languages.ts";
import { tryEdits } from "../support/edit-properties.ts";
import { serve } from "../support/server.ts";
import { FILES } from "./samples.ts";

const FLAGS = ["--allow-unread", "--stateless"];

/** A row is a file, its text, a symbol, the new text, and then the text that results or the code of the refusal. */
async function expectEdits(rows, more = {}) {
  const { server, folder } = serve({}, FLAGS);
  const wrong = [];
  for (const [file_path, text, symbol, new_str, expected] of rows) {
    for (const save of [(lf) => lf, (lf) => `\ufeff${lf.replaceAll("\n", "\r\n")}`]) {
      folder.write(file_path, save(text));
      const { error } = await server.request("edit_file", {
        file_path,
        command: "replace_symbol",
        symbol,
        new_str,
        ...more,
      });
      const isRefusal = /^[a-z]+_[a-z]+$/.test(expected);
      const got = [error?.data.code, folder.text(file_path)];
      if (!Bun.deepEquals(got, isRefusal ? [expected, save(text)] : [undefined, save(expected)]))
        wrong.push(JSON.stringify([text, symbol, new_str, error?.message, got[1]]));
    }
  }
  expect(wrong).toEqual([]);
}

test("a write takes no name for the end of another, unless it is nested there", () =>
  expectEdits([
    ["a.json", '{"a": {"version": 1}, "b": {"version": 2}}\n', "version", "3", "no_match"],
    ["a.yml", "a:\n  b:\n    c: 1\n", "b.c", "2", "no_match"],
    ["a.yml", "example.com: 1\n", "com", "2", "no_match"],
    ["a.toml", "[tool.ruff]\nfix = true\n", "ruff", "", "no_match"],
    ["a.json", '{"a#b": 1}\n', "a.b", "2", "no_match"],
    ["a.json", '{"a.b": 1, "a": {"b": 2}}\n', "a.b", "3", "ambiguous_match"],
    ["a.json", '{"a": 1, "a ": 2}\n', "a ", "3", '{"a": 1, "a ": 3}\n'],
    ["a.css", "button.primary {}\n", "primary", "", "no_match"],
    ["a.css", "button.primary {}\n", ".primary", "", "no_match"],
    ["a.css", "div#main {}\na::before {}\n", "div.main", "", "no_match"],
    ["a.css", "div#main {}\ndiv.main {}\n", "div#main", "", "div.main {}\n"],
    ["a.css", "@media print {\n  .a {}\n  b.a {}\n}\n", ".a", "", "@media print {\n  b.a {}\n}\n"],
    ["a.md", "# Using Node.js\nText.\n", "js", "", "no_match"],
    ["a.md", "# Use\n## Use\nText.\n", "## Use", "", "# Use\n"],
    ["a.md", "# A\n## v1.2\n## 2\n", "2", "", "# A\n## v1.2\n"],
    ["a.js", 'it("reads config.json", () => {});\n', "json", "", "no_match"],
    ["a.js", 'x = {\n  "user.save": () => {},\n};\n', "save", "", "no_match"],
    ["a.ts", 'declare module "*.svg" {}\n', "svg", "", "no_match"],
    ["a.tf", 'zone "example.com" {\n}\n', "com", "", "no_match"],
    ["a.tf", 'resource "a" "b" {\n}\n', "a.b", "", ""],
    ["a.cc", "void Cart::add() {}\nint n;\n", "Cart::add", "", "int n;\n"],
  ]));

test("a read still finds a key by the end of its path, and a refused write or copy names the whole path", async () => {
  const { server } = serve({ "p.json": '{\n"scripts": {\n"version": "x"\n}\n}\n' }, FLAGS);
  expect((await server.call("read_file", { file_path: "p.json", symbol: "version" })).start_line).toBe(3);
  for (const hunk of [
    "*** Update File: p.json\n*** Replace: version\n+1",
    "*** Add File: q\n*** Copy from: p.json#version",
  ]) {
    const error = await server.fail("apply_patch", { patch: `*** Begin Patch\n${hunk}\n*** End Patch` });
    expect([error.code, error.suggestions[0]]).toEqual(["no_match", "scripts.version"]);
  }
});

const YAML = "a:\n  k: old\n  z: 1\n";
const yaml = (line) => YAML.replace("k: old", line);

test("a key keeps its name, unless the new text plainly has another", () =>
  expectEdits([
    ...[
      "#ff0000",
      "echo note: done",
      "note: done",
      "x: 1\ny: 2",
      "k: #fff",
      "fix #12",
      "!important",
      "! grep x",
      "- item",
      "one\ntwo",
      "a:\n  k: new",
    ].map((text) => ["a.yml", YAML, "a.k", text, "ambiguous_match"]),
    ...["*.js", "@me", "k: echo note: done", "[1", "z: old"].map((text) => [
      "a.yml",
      YAML,
      "a.k",
      text,
      "syntax_error",
    ]),
    ["a.yml", YAML, "a.k", '"#ff0000"', yaml('k: "#ff0000"')],
    ["a.yml", YAML, "a.k", "http://b:80/#c", yaml("k: http://b:80/#c")],
    ["a.yml", YAML, "a.k", "---", yaml("k: ---")],
    ["a.yml", YAML, "a.k", "new # why", yaml("k: new # why")],
    ["a.yml", YAML, "a.k", "- x\n- y", yaml("k:\n    - x\n    - y")],
    ["a.yml", YAML, "a.k", "|\nx: 1\n# y", yaml("k: |\n    x: 1\n    # y")],
    ["a.yml", YAML, "a.k", "|\n  x: 1\n  # y", yaml("k: |\n    x: 1\n    # y")],
    ["a.yml", YAML, "a.k", "renamed: old", yaml("renamed: old")],
    ["a.yml", YAML, "a.k", "  other: new", yaml("other: new")],
    ["a.yml", YAML, "a.k", "j: 0\nk: new", yaml("j: 0\n  k: new")],
    ["a.yml", YAML, "a.k", "# k: old", yaml("# k: old")],
    ["a.yml", YAML, "a", "k: new\nz: 2", "ambiguous_match"],
    ["a.yml", YAML, "a", "  k: new\n  y: 2", "a:\n  k: new\n  y: 2\n"],
    ["a.yml", "a:\nb: 1\n", "a", "x", "a: x\nb: 1\n"],
    ["a.yml", "- x\n- y\n", "0", "echo note: done", "ambiguous_match"],
    ["a.yml", "- a: 1\n  b: 2\n", "0.a", "- c: 3", "- c: 3\n  b: 2\n"],
    ["a.yml", "a: {k, j: 1}\n", "a.k", "2", "ambiguous_match"],
    ["a.json", "[1, 2]\n", "0", "//cdn.example/a", "ambiguous_match"],
    ["a.toml", 'env = "x"\n', "env", "LEVEL=1", "ambiguous_match"],
    ["a.toml", "[a] # why\nk = 1\n", "a", "j = 2", "[a] # why\nj = 2\n"],
    ["a.yml", "a: {k: 1}\n", "a.k", "x, y", "ambiguous_match"],
    ["a.yml", "a: [1, 2]\n", "a.0", "b: c", "ambiguous_match"],
    ["a.json", '{"a": 1, "b": 2}\n', "a", '"c": 3', '{"c": 3, "b": 2}\n'],
    ["a.json", '{"a": 1, "b": 2}\n', "a", '"b": 3', "invalid_arguments"],
    ["a.json", '{"a": 1, "b": 2}\n', "a", "vitest run", "syntax_error"],
    ["a.json", '{"a": 1, "b": 2}\n', "a", "//cdn.example/a", "ambiguous_match"],
    ["a.json", '{"a": {"b": 2}}\n', "a", '"b": 3', "ambiguous_match"],
    ["a.json", '{"a": {"b": 2}}\n', "a.b", '"a.b": 3', "ambiguous_match"],
    ["a.json", "[1, 2]\n", "0", "3, 4", "[3, 4, 2]\n"],
    ["a.toml", '[a]\nk = "x"\n', "a.k", "#ff0000", "ambiguous_match"],
    ["a.toml", "a.k = 1\n", "a.k", "k = 2", "ambiguous_match"],
    ["a.toml", "[a]\nk = 1\nz = 2\n", "a.k", "k = 1\n[b]", "invalid_arguments"],
    ["a.toml", "[a]\nk = 1\n[b]\nk = 2\n", "b", "y = 3", "[a]\nk = 1\n[b]\ny = 3\n"],
    ["a.toml", "[[a]]\n[a.b]\nk = 1\n[[a]]\nk = 2\n", "a.0", "", "[[a]]\nk = 2\n"],
  ]));

test("a YAML value takes its tag with it, and leaves its anchor and its comment", () =>
  expectEdits([
    ["a.yml", "BucketName: !Ref Name\n", "BucketName", "my-bucket", "BucketName: my-bucket\n"],
    ["a.yml", "a: !Ref b\n", "a", "!Sub c", "a: !Sub c\n"],
    ["a.yml", "a: !GetAZs\nb: 1\n", "a", "c", "a: c\nb: 1\n"],
    ["a.yml", "a: !If\n  - b\nc: 1\n", "a", "d", "a: d\nc: 1\n"],
    ["a.yml", "a: b\n", "a", "!If\n- c\n- d", "a: !If\n  - c\n  - d\n"],
    ["a.yml", "a: !Sub |\n  b\nc: 1\n", "a", "d", "a: d\nc: 1\n"],
    ["a.yml", "- !Ref a\n", "0", "b", "- b\n"],
    ["a.yml", "a: [!Ref b, c]\n", "a.0", "", "a: [c]\n"],
    ["a.yml", "a: [b, !Ref c]\n", "a.1", "d", "a: [b, d]\n"],
    ["a.yml", "&k a: 1\nb: 2\n", "a", "", "b: 2\n"],
    ["a.yml", "? a\n: 1\nb: 2\n", "a", "", "b: 2\n"],
    ["a.yml", "a: !T &x 1\nb: *x\n", "a", "2", "a: &x 2\nb: *x\n"],
    ["a.yml", "a: &x\n  k: 1\nb: *x\n", "a", "[]", "a: &x []\nb: *x\n"],
    ["a.yml", "a: &x 1\nb: *x\n", "b", "2", "a: &x 1\nb: 2\n"],
    ["a.yml", "a: &x 1\nb: *x\n", "a", "a: 2", "syntax_error"],
    ["a.yml", "a: &x 1\nb: *x\n", "a", "", "syntax_error"],
    ["a.yml", "a:   1 # why\n", "a", "2", "a:   2 # why\n"],
    ["a.yml", "a: # why\n  k: 1\n", "a", "2", "# why\na: 2\n"],
    ["a.yml", "a: 1\n  # note\nb: 2\n", "a", "|\n  x", "invalid_arguments"],
    ["a.yml", "a: &x # why\n  k: 1\nb: 2\n", "a.k", "", "a: &x {} # why\nb: 2\n"],
    ["a.yml", "a:\n- k\n", "a.0", "", "a: []\n"],
    ["a.yml", "- k: 1\n- 2\n", "0.k", "", "- {}\n- 2\n"],
    ["a.yml", "a: 1\n---\na: 2\nb: 3\n", "a#2", "", "a: 1\n---\nb: 3\n"],
  ]));

test("edits by key are judged together, and say what else they reach", async () => {
  const files = { "a.yml": "a: &x\n  k: 1\nb: *x\nc:\n  d: 1\n  e: 2\n", "a.toml": "[a]\nk = 1\n[a.b]\n" };
  const { server, folder } = serve(files, ["--allow-unread"]);
  const batch = (file_path, edits) => ({
    file_path,
    edits: Object.entries(edits).map(([symbol, new_str]) => ({ command: "replace_symbol", symbol, new_str })),
  });
  expect((await server.call("edit_file", batch("a.yml", { "a.k": "2" }))).notes.join()).toContain("*x");
  expect((await server.call("edit_file", batch("a.toml", { a: "" }))).notes.join()).toContain('"a.b"');
  expect((await server.fail("edit_file", batch("a.yml", { "c.d": "f: 1", "c.e": "f: 2" }))).code).toBe("syntax_error");
  expect(await server.fail("edit_file", batch("a.yml", { b: "1", "c.e": "#f" }))).toMatchObject({ edit_index: 1 });
  await server.call("edit_file", batch("a.yml", { a: "", b: "", "c.d": "", "c.e": "" }));
  expect(folder.text("a.yml")).toBe("c: {}\n");
});

test("a value alone leaves the comment above its key", () =>
  expectEdits([["a.yml", "# Why.\na: 1\n", "a", "2", "# Why.\na: 2\n"]], { with_comment: true }));

test("other code on a declaration's lines stays", () =>
  expectEdits([
    ["a.ts", "class A { m() {} n() {} }\n", "A.m", "", "class A { n() {} }\n"],
    ["a.ts", "class A { m() {} n() {} }\n", "A.m", "m() { b; }", "class A { m() { b; } n() {} }\n"],
    ["a.ts", "class A { m() {} n() {} }\n", "A.m", "class A { m() { b; } n() {} }", "class A { m() { b; } n() {} }\n"],
    ["a.ts", "class A { m() {} n() {} }\n", "A.m", "class A { m() { b; } }", "ambiguous_match"],
    ["a.ts", "class A {\n  m() {} }\n", "A.m", "m() { b; }", "class A {\n  m() { b; } }\n"],
    ["a.js", "const a = 1, b = 2;\n", "a", "", "const b = 2;\n"],
    ["a.js", "const a = 1, b = 2;\n", "b", "", "const a = 1;\n"],
    ["a.js", "const a = 1, b = 2;\n", "b", "b = 3;", "const a = 1, b = 3;\n"],
    ["a.js", "const a = 1, b = 2;\n", "b", "const b = 3;", "ambiguous_match"],
    ["a.js", "const a = 1,\n  b = 2;\nc = 3;\n", "b", "", "const a = 1;\nc = 3;\n"],
    ["a.js", "const a = 1,\n  b = 2;\n", "a", "", "const b = 2;\n"],
    ["a.js", "function f() {} /* About\n g. */\nfunction g() {}\n", "f", "", "/* About\n g. */\nfunction g() {}\n"],
    ["a.js", "function f() {} run();\n", "f", "function f() {} // why", "ambiguous_match"],
    ["a.py", "a = 1; b = 2\n", "a", "", "b = 2\n"],
    ["a.py", "a = b = 1\n", "a", "", "ambiguous_match"],
    ["a.c", "int a, b;\n", "a", "long a;", "ambiguous_match"],
    ["a.c", "int a, b;\n", "a", "long a, b;", "long a, b;\n"],
    ["a.c", "enum E { A, B, C };\n", "E.B", "", "enum E { A, C };\n"],
    ["A.java", "enum E {\n  A,\n  B;\n  int n;\n}\n", "E.B", "", "enum E {\n  A;\n  int n;\n}\n"],
    [
      "a.kt",
      "enum class E {\n  A,\n  B, ;\n  fun f() {}\n}\n",
      "E.B",
      "",
      "enum class E {\n  A,\n  ;\n  fun f() {}\n}\n",
    ],
    ["a.css", "a{top:0}b{top:1}i{top:2}\n", "b", "b{top:3}", "a{top:0}b{top:3}i{top:2}\n"],
    ["a.css", ":root { --a: 1; --b: 2; }\n", "--a", "", ":root { --b: 2; }\n"],
    ["a.vue", "<script>function f() {}</script>\n", "f", "", "<script></script>\n"],
  ]));

test("new text that would lose or change the code around it is refused", () => {
  const python = (f) => `class A:\n    x = 1\n${f}\n    def h(self): pass\ndef g(): pass\n`;
  const methods = python("    def f(self): pass");
  return expectEdits([
    ["a.py", methods, "A.f", "def f(self): return 2", "invalid_arguments"],
    ["a.py", methods, "g", "    def g(): return 2", "invalid_arguments"],
    ["a.py", methods, "A.f", "# new\n    def f(self): return 2", python("# new\n    def f(self): return 2")],
    ["a.py", "class A:\n    def f(self): pass\n", "A.f", "  def f(self): 2", "class A:\n  def f(self): 2\n"],
    ["a.c", "static struct S {\n  int a;\n} table[] = {{1}};\n", "S", "", "ambiguous_match"],
    ["a.c", "struct S {\n  int a;\n} s1;\n", "S", "struct S { long a; };", "ambiguous_match"],
    ["a.c", "typedef struct S {\n  int a;\n} T;\nint z;\n", "T", "", "int z;\n"],
    ["a.js", "exports.f = exports.g = function () {};\n", "f", "", "ambiguous_match"],
    ["a.js", 'if (a)\n  test("one", () => {});\ntest("two", () => {});\n', "one", "", "invalid_arguments"],
    ["a.cs", "class A {\n  [Old]\n#if DEBUG\n  void F() {}\n#endif\n}\n", "A.F", "", "invalid_arguments"],
    ["a.cpp", "class A {\n  UPROPERTY(Edit)\n  int x;\n  int y;\n};\n", "A.x", "", "class A {\n  int y;\n};\n"],
    ["a.css", "a {\n  --g: 1; /* c */\n  --h: 2;\n}\n", "--g", "--g: 4", "a {\n  --g: 4; /* c */\n  --h: 2;\n}\n"],
    ["a.css", "a {\n  --g: 1;\n  --h: 2;\n}\n", "--g", "--g: 4; --i: 5", "a {\n  --g: 4; --i: 5;\n  --h: 2;\n}\n"],
    ["a.css", "a { --g: 1; --h: 2; }\n", "--g", "--g: 4", "a { --g: 4; --h: 2; }\n"],
    ["a.css", "a { --g: 1; --h: 2; }\n", "--g", "--g: 4 } b { top: 0", "ambiguous_match"],
    ["a.yml", YAML, "a.k", "  echo note: done", "ambiguous_match"],
    ["a.yml", "a:\n  env: {}\n", "a.env", "  FOO: 1", "ambiguous_match"],
    ["a.yml", "run: |\n  old\n", "run", "#!/bin/sh\nmake all", "ambiguous_match"],
    ["a.yml", YAML, "a.k", "!cancelled() && x", "ambiguous_match"],
  ]);
});

test("an Unreal macro is an attribute only at the start of a line, and hides no code after it", () =>
  expectEdits([
    ["a.cpp", "// not a UPROPERTY(Edit)\nint x;\nint y;\n", "x", "", "// not a UPROPERTY(Edit)\nint y;\n"],
    ["a.cpp", "#define UPROPERTY(...)\nint x;\nint y;\n", "x", "", "#define UPROPERTY(...)\nint y;\n"],
    ["a.cpp", "class A {\n  UFUNCTION() void f()\n  {}\n  int y;\n};\n", "A.f", "", "class A {\n  int y;\n};\n"],
    ["a.cpp", "UPROPERTY(Edit, meta = (Min = 0))\nint x;\nint y;\n", "x", "", "int y;\n"],
  ]));

test("a move takes the declaration alone from a shared line", async () => {
  const { server, folder } = serve({ "a.js": "let a; function f() {}\n" }, ["--allow-unread"]);
  const patch =
    "*** Begin Patch\n*** Add File: b.js\n*** Copy from: a.js#f\n*** Update File: a.js\n*** Replace: f\n*** End Patch";
  await server.call("apply_patch", { patch });
  expect([folder.text("a.js"), folder.text("b.js")]).toEqual(["let a;\n", "function f() {}\n"]);
});

/** In each text, the marks are around what `f` owns. */
const OWNED = [
  ["a.kt", '«@Deprecated("x")\nfun f() = listOf(1)\n»\nfun g() {}\n'],
  [
    "a.kt",
    '@file:JvmName("A")\n«/** F. */\n@A @B("x")\n@C(\n  1,\n)\nprivate fun f() = listOf(1)\n»@D("y")\nfun g() = 1\n',
  ],
  ["a.kt", "«@Target(A.B)\nannotation class f\n»\nfun g() {}\n"],
  ["a.ts", "// Copyright 2020 A.\n// Use it freely.\n«function f() {}\n»"],
  ["a.ts", "/* @license MIT */\n«/** F. */\nfunction f() {}\n»"],
  ["a.ts", "// @ts-nocheck\n«// Checks the license.\n// eslint-disable-next-line\nfunction f() {}\n»"],
  ["a.ts", "class A {\n  a = 1; // A.\n«  // F.\n  @B()\n  // More.\n  @C f() {} // F.\n»  // G.\n  g() {}\n}\n"],
  ["a.py", "# -*- coding: utf-8 -*-\n«@a\ndef f():\n    pass\n    # F.\n»# G.\ndef g(): pass\n"],
  ["a.py", "def g():\n    pass\n    # G.\n«# F.\ndef f(): pass\n»"],
  ["a.c", "int a; // About\n       // a.\n«int f;\n»"],
  ["a.c", "int a;\n/**< A. */\n«__attribute__((cold))\nint f(void) {}\n»"],
  ["a.c", "«#define f \\\n  int a; \\\n  /* B. */ \\\n  int b;\n»int g;\n"],
  ["a.swift", "«/// F.\n///  - encoding: Its encoding.\nfunc f() {}\n»"],
  ["a.c", "«#ifdef A\nint f(int a) {\n#else\nint f(long a) {\n#endif\n}\n»int g;\n"],
  ["a.js", "«const f = 1\n»// G.\n;[1].map(g)\n"],
  ["a.cc", "«//! F.\ntemplate <class T>\n[[nodiscard]]\nint f() {}\n»"],
  ["a.rs", "//! The module.\n#![allow(a)]\n«/// F.\n\n#[a]\n// More.\n#[b]\nfn f() {}\n»"],
  ["a.rs", "//! The module.\n«fn f() {}\n»"],
  ["a.zig", "//! The module.\n«/// F.\nfn f() void {}\n»"],
  ["a.go", "package a\n\n«// F.\n//\n//go:noinline\nfunc f() {}\n»// G.\nfunc g() {}\n"],
  ["A.java", "class A {\n«  /** F. */\n  @B(\n    1)\n  void f() {}\n»  @C int g;\n}\n"],
  ["a.cs", "class A {\n  #region B\n«  /// F.\n  [C]\n  void f() {}\n»  #endregion\n}\n"],
  ["a.cs", "class A {\n«  /// F.\n#if B\n  [C]\n#endif\n  void f() {}\n»  void g() {}\n}\n"],
  ["a.php", "<?php\n«/** F. */\n#[A]\nfunction f() {}\n»"],
  ["a.rb", "# frozen_string_literal: true\n«# F.\nsig { void }\ndef f; end\n»"],
  ["a.rb", "«def f = puts(<<~A)\n  text\nA\n»def g; end\n"],
  ["Rakefile", '«desc "F."\ntask "f" do\nend\n»'],
  ["a.swift", "// MARK: - B\n«/// F.\n@available(iOS 13, *)\nfunc f() {}\n»/// G.\nfunc g() {}\n"],
  ["a.scala", "object A:\n«  @b\n  def f =\n    1\n»\n  /** G. */\n  def g = 2\n"],
  ["a.dart", "«/// F.\n@deprecated\nconst f = 1;\n»const g = 2;\n"],
  ["a.dart", "class A {\n«  @override\n  final int f = 1;\n»  @override\n  void g() {}\n}\n"],
  ["a.ex", 'defmodule A do\n  @moduledoc "A."\n«  @impl true\n  @doc "F."\n  # More.\n  def f, do: 1\n»end\n'],
  ["a.ex", 'defmodule A do\n«  @doc "F."\n\n  def f, do: 1\n»  def g, do: 2\nend\n'],
  ["a.ex", "defmodule A do\n  @spec g() :: 2\n«  @spec f() :: 1\n  def f, do: 1\n»  def g, do: 2\nend\n"],
  ["a.m", "#import <A.h>\n«API_AVAILABLE(ios(13.0))\n@interface f : A\n@end\n»"],
  ["a.lua", "--- @module a\n«function f() end\n»-- G.\nfunction g() end\n"],
  ["a.sh", "#!/bin/sh\n# SPDX-License-Identifier: MIT\n«f() { :; }\n»"],
  ["a.css", "/*! Released under the MIT licence. */\n«/* F. */\nf {}\n»"],
  ["a.tf", "«# F.\nf {\n}\n»# G.\ng {\n}\n"],
  ["a.yml", "# yaml-language-server: $schema=a\n«f: 1\n»g: 2\n"],
  ["a.yml", "g:\n  a: 1\n  # b: 2\n«# F.\nf: 1\n»"],
  ["a.md", '# g\n\n«<a id="f"></a>\n# f\nText.\n»\n[a]: b\n'],
  ["a.md", "«# f\nText.\n»\n<!-- G. -->\n# g\n"],
];

test("a declaration takes its own annotations and comments, and no one else's", () =>
  expectEdits(
    OWNED.map(([name, text]) => [name, text.replace(/[«»]/g, ""), "f", "", text.replace(/«.*»/s, "")]),
    { with_comment: true },
  ));

test("a Swift file parses the same way every time", async () => {
  const text = (name) => `func ${name}() {\n  log("\\(#function)", #"raw"#)\n}\nfunc last() {}\n`;
  const { server } = serve({ "a.swift": text("a"), "b.swift": text("b"), "c.swift": text("c") });
  for (const symbol of "abc")
    expect(await server.call("read_file", { file_path: `${symbol}.swift`, symbol })).toMatchObject({
      end_line: 3,
      notes: [],
    });
});

async function faultsIn(server, folder, name) {
  const trials = await Array.fromAsync(tryEdits(server, folder.path(name), languageOf(name, folder.text(name))));
  expect(trials.length).toBeGreaterThan(0);
  return trials.filter(({ fault, refusal }) => fault ?? (refusal && !/declared together/.test(refusal)));
}

test("in every language, a declaration's own text changes nothing, and deleting it leaves the rest", async () => {
  const { server, folder } = serve(FILES, FLAGS);
  for (const name of Object.keys(FILES)) expect([name, await faultsIn(server, folder, name)]).toEqual([name, []]);
}, 60_000);

test("after an edit by key, another parser finds the old data with only that key changed", async () => {
  const name = fc.constantFrom("a", "b", "c d", "e.f", "#g");
  const { tree } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(1, "x, # y", "two\nlines\n", "#fff"),
      tie("tree"),
      fc.array(tie("value"), { maxLength: 2 }),
    ),
    tree: fc.dictionary(name, tie("value"), { minKeys: 1, maxKeys: 3, noNullPrototype: true }),
  }));
  const decorated = (data, options) => {
    const document = new Document(data, { aliasDuplicateObjects: false });
    let count = 0;
    visit(document, (role, node) => {
      if (role === "key" && count++ % 3 === 0) node.commentBefore = ` above ${count}`;
      else if (role !== "key" && isScalar(node) && typeof node.value === "string")
        Object.assign(node, count++ % 2 ? { tag: "!T" } : { comment: ` beside ${count}` });
    });
    return document.toString(options);
  };
  const inline = (value) =>
    Array.isArray(value)
      ? `[${value.map(inline).join(", ")}]`
      : typeof value === "object"
        ? `{ ${pairs(value).join(", ")} }`
        : JSON.stringify(value);
  const pairs = (table) => Object.entries(table).map(([key, value]) => `"${key}" = ${inline(value)}`);
  const layouts = [
    ["a.json", (data) => JSON.stringify(data)],
    ["a.json", (data) => JSON.stringify(data, null, "\t")],
    ["a.yml", (data) => decorated(data, { indentSeq: false })],
    ["a.yml", (data) => decorated(data, { collectionStyle: "flow" })],
    ["a.yml", (data) => `${decorated(data, { indent: 4 })}x: 0\n---\nx: 1\ny: 2\n`],
    ["a.toml", (data) => `[t]\n${pairs(data).join(" # why\n")}\n\n[[u]]\nk = 1\n`],
  ];
  const { server, folder } = serve({}, FLAGS);
  for (const [index, data] of fc.sample(tree, { seed: 1, numRuns: 36 }).entries()) {
    const [file, print] = layouts[index % layouts.length];
    folder.write(file, print(data));
    expect([print(data), await faultsIn(server, folder, file)]).toEqual([print(data), []]);
  }
}, 60_000);
