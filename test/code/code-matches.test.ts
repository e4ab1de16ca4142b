// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are code
import { describe, expect, test } from "bun:test";
import { checkSyntaxPattern } from "../../src/code/rewrite/pattern.ts";
import { identifiers, rewrites } from "../../src/code/tasks.ts";

describe("identifiers", () => {
  // `«foo»` marks the places that count.
  const samples = {
    "a.ts":
      "// foo\nconst «foo» = { «foo»: 'foo', $foo: `😀 foo ${«foo»}` };\ntype T = «foo»<a.«foo»>; /foo/; food;\n«foo»: for (;;) break «foo»;",
    "a.tsx": 'const a = <«foo» «foo»="foo">foo {«foo»}</«foo»>;',
    "a.py": 'def «foo»(«foo»=1):\n    """foo"""\n    return f"foo {«foo».«foo»!r}" + "foo" # foo\n',
    "a.go": 'package a\ntype «foo» struct { «foo» int `foo` }\nvar _ = «foo»{«foo»: len("foo")} // foo\n',
    "a.rs": '///foo\nfn «foo»() { println!("foo {«foo»} {{foo}} {«foo»:?}", «foo»); let s = "{foo}"; }',
    "a.c": '#include <foo>\n#define A(x) «foo»(x, "foo") // foo\n#if «foo» /* foo */\nint «foo»(void);\n#endif\n',
    "A.java": 'class «foo» { /** foo */ @«foo» «foo» f() { return «foo».of("foo"); } }',
    "a.cs": 'class A { string «foo» => $"foo {«foo»}" + @"foo" + "foo"; }',
    "a.rb": 'def «foo»\n  @«foo» = "foo #{«foo»}" + %w[foo] + foo?\n  send(:«foo»)\nend # foo\n',
    "a.php": "foo<?php function «foo»($«foo») { return \"foo $«foo»\" . 'foo'; }",
    "a.kt": 'fun «foo»() = "foo $«foo» ${«foo»()}" + "foo" // foo\n',
    "a.swift": 'func «foo»() { print("foo \\(«foo»)", "foo") } // foo\n',
    "a.scala": 'def «foo» = s"foo $«foo» ${«foo»}" + "foo" // foo\n',
    "a.dart": "var «foo» = 'foo $«foo» ${«foo»}' + 'foo'; // foo\n",
    "a.lua": 'local «foo» = «foo»("foo", [[foo]]) -- foo\n',
    "a.ex": 'def «foo», do: «foo»("foo #{«foo»}", :«foo», «foo»: ~s(foo)) # foo\n',
    "a.zig": 'const «foo» = «foo»("foo"); // foo\n',
    "a.tf": 'a = "foo ${var.«foo»}" # foo\nb = "foo"\n«foo» = 1\n',
    "a.sh": "«foo»() { echo \"foo $«foo» ${«foo»}\" 'foo'; } # foo\n«foo»\n",
    "a.m": '@implementation «foo»\n- (void)«foo»:(int)«foo» { [«foo» «foo»:@"foo"]; } // foo\n@end\n',
    "a.css": '.«foo», #«foo» { animation: «foo»; content: "foo" } .foo-bar {} /* foo */\n',
    "a.vue":
      '<template><p class="foo" :a="«foo» + \'foo\'" @click="«foo»()">foo {{ «foo» }}</p><!-- {{ foo }} --></template>\n<script setup>\nconst «foo» = "foo";\n</script>\n<style>p { foo: 1 }</style>',
    "a.svelte":
      '<script>\nlet «foo» = "foo";\n</script>\n{#if «foo»}<p use:«foo» a={{ b: «foo» }}>foo {`foo ${«foo»}`}</p>{/if}',
  };
  test.each(Object.entries(samples))("in %s", async (name, marked) => {
    const text = marked.replace(/[«»]/g, "");
    const [found] = await identifiers({ sources: [{ name, text }], identifier: "foo" });
    const shown = found.matches.reduceRight(
      (all, { start, end }) => `${all.slice(0, start)}«foo»${all.slice(end)}`,
      text,
    );
    expect(shown).toBe(marked);
    expect(found.errorLine).toBeUndefined();
  });

  test("an error counts only where the name is", async () => {
    const sources = [
      { name: "a.js", text: "foo();\nlet a = = 1;\n" },
      { name: "b.js", text: "foo();\nlet a = = foo;\n" },
      { name: "c.js", text: "let a = `x\n\nfoo();\n" },
      { name: "d.txt", text: "foo" },
    ];
    const found = await identifiers({ sources, identifier: "foo" });
    expect(found.map((each) => Boolean(each.errorLine))).toEqual([false, true, true, false]);
    expect(found[3].hasNoGrammar).toBe(true);
  });

  test("a keyword is not a name, but a name that the grammar mistakes for one is", async () => {
    const sources = [{ name: "a.ts", text: "abstract class A {}\ntype B = { abstract: string };" }];
    expect((await identifiers({ sources, identifier: "abstract" }))[0].matches).toEqual([{ start: 31, end: 39 }]);
  });
});

describe("syntax patterns", () => {
  async function replaced(name, text, pattern, replacement) {
    const [found] = await rewrites({ sources: [{ name, text }], pattern, replacement });
    expect(found.patternError).toBeUndefined();
    return found.matches.reduceRight(
      (all, match) => all.slice(0, match.start) + match.text + all.slice(match.end),
      text,
    );
  }

  test.each([
    ["a.ts", "f('😀', @);"],
    ["a.py", "x = '😀' + @\n"],
    ["a.go", "package a\nfunc f() { @ }"],
    ["a.rs", "fn f() { @; }"],
    ["a.c", "void f() { int x = @; }"],
    ["a.cpp", "void f() { @; }"],
    ["A.java", "class A { void f() { @; } }"],
    ["a.cs", "class A { void f() { @; } }"],
    ["a.rb", "x = @\n"],
    ["a.php", "<?php $x = @;"],
    ["a.kt", "fun f() { @ }\n"],
    ["a.swift", "func f() { @ }\n"],
    ["a.scala", "def f = @\n"],
    ["a.m", "#import <a.h>\nvoid f() { @; }\n"],
    ["a.lua", "local x = @\n"],
    ["a.ex", "x = @\n"],
    ["a.zig", "const x = @;\n"],
    ["a.vue", "<template><p>text</p></template>\n<script>\n@;\n</script>\n"],
    ["a.dart", "void f() { @; }"],
    ["a.tf", "x = @\n"],
    ["a.css", "a { b: @; }"],
    ["a.svelte", "<script>\n@;\n</script>"],
  ])("in %s", async (name, frame) => {
    const text = frame.replace("@", "log(1, g(2),  3)");
    expect(await replaced(name, text, "log($A, $$$REST)", "info($$$REST, $A)")).toBe(
      frame.replace("@", "info(g(2),  3, 1)"),
    );
  });

  test("a Dart call is matched though its grammar has no node for one", async () => {
    const text = "var x = 1 + a.add(2).length + b.sub(3) + this.add(4);";
    expect(await replaced("a.dart", text, "$O.add($A)", "add($O, $A)")).toBe(
      "var x = 1 + add(a, 2).length + b.sub(3) + add(this, 4);",
    );
    const chained = "var x = a.b().add(2);";
    expect(await replaced("a.dart", chained, "$O.add($A)", "add($O, $A)")).toBe("var x = add(a.b(), 2);");
  });

  test("a Go call with one argument is not taken for a conversion", async () => {
    const text = "package a\nfunc f() { fmt.Println(1) }";
    expect(await replaced("a.go", text, "fmt.Println($A)", "say($A)")).toBe("package a\nfunc f() { say(1) }");
  });

  test("in Dart, whose grammar has no node for a call, a pattern is a whole statement", async () => {
    expect(await replaced("a.dart", "void f() { log(1); }", "log($A);", "say($A);")).toBe("void f() { say(1); }");
  });

  test("an empty list takes its comma with it", async () => {
    expect(await replaced("a.js", "f();", "f($$$A)", "g(1, $$$A) + g($$$A, 1) + g(1, $$$A, 2)")).toBe(
      "g(1) + g(1) + g(1, 2);",
    );
  });

  test("new lines are indented to fit", async () => {
    const text = "def f():\n    if a:\n        b()\n        c()\n";
    expect(await replaced("a.py", text, "if $A:\n    $$$B", "with x:\n    if $A:\n        $$$B")).toBe(
      "def f():\n    with x:\n        if a:\n            b()\n            c()\n",
    );
  });

  test("nested matches are counted, and a pattern may suit only some languages", async () => {
    const sources = [
      { name: "a.js", text: "a === (b === c);" },
      { name: "a.py", text: "a == b" },
      { name: "b.js", text: "x = = a === b;" },
    ];
    const [js, python, broken] = await rewrites({ sources, pattern: "$A === $B", replacement: "is($A, $B)" });
    expect(js).toEqual({ matches: [{ start: 0, end: 15, text: "is(a, (b === c))" }], nested: 1, leftAlone: [] });
    expect(python.patternError).toStartWith("Python: ");
    expect(broken.errorLine).toBe(1);
  });

  test.each(["log($A", "a(); b();"])("%s is not a pattern", async (pattern) => {
    const [found] = await rewrites({ sources: [{ name: "a.js", text: "" }], pattern, replacement: "" });
    expect(found.patternError).toStartWith("JavaScript: ");
  });

  test("a replacement may use only what the pattern captures", () => {
    expect(() => checkSyntaxPattern("f($A, $$$)", "g($B)")).toThrow(
      "has $B, which the pattern does not capture. It captures $A.",
    );
    expect(() => checkSyntaxPattern("f($$$)", "g($$$)")).toThrow("has $$$");
    expect(() => checkSyntaxPattern("$A", "x")).toThrow("all code");
  });
});
