// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are code
import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { rewrites } from "../../src/code/tasks.ts";
import { serve } from "../support/server.ts";
import { tokensOf } from "../support/tokens.ts";

const FRAMES = {
  go: "package a\nfunc f() {\n@\n}\n",
  rs: "fn f() {\n@\n}\n",
  c: "void f() {\n@\n}\n",
  dart: "void f() {\n@\n}\n",
  java: "class A { void f() {\n@\n} }\n",
  cs: "class A { void f() {\n@\n} }\n",
  php: "<?php\n@\n",
  vue: "<template><p>it's</p></template>\n<script>\n@\n</script>\n",
};

/** The code after the rewrite `pattern → replacement`, or else why it was left alone. */
async function rewritten(extension, rewrite, code) {
  const [pattern, replacement] = rewrite.split(/ → ?/);
  const [before, after] = (FRAMES[extension] ?? "@\n").split("@");
  const text = before + code + after;
  const [found] = await rewrites({ sources: [{ name: `a.${extension}`, text }], pattern, replacement });
  expect([found.patternError, found.errorLine]).toEqual([undefined, undefined]);
  if (found.leftAlone?.length > 0 && found.matches.length === 0) return { left: found.leftAlone[0].obstacle };
  const result = found.matches.reduceRight((all, m) => all.slice(0, m.start) + m.text + all.slice(m.end), text);
  return result.slice(before.length, -after.length);
}

const cases = (rows) =>
  test.each(rows)("%s: %j on %j", async (extension, rewrite, code, expected) => {
    expect(await rewritten(extension, rewrite, code)).toEqual(expected);
  });
const [CODE, COMMENT, CONTEXT] = [{ left: "code" }, { left: "comment" }, { left: "context" }];

describe("code that the pattern does not mention", () => {
  const check = "if ($C) { $$$B } → if (ok($C)) { $$$B }";
  cases([
    ["js", check, "if (x) { a() } else { b() }", "if (ok(x)) { a() } else { b() }"],
    ["java", "if ($C) $A; → if (ok($C)) $A;", "if (x) a();\nelse b();", "if (ok(x)) a();\nelse b();"],
    ["py", "if $C:\n    $$$B → if $C:\n    c()", "if x:\n    a()\nelse:\n    b()", CODE],
    ["swift", "if $C { $$$B } → f($C)", "if x { a() } else { b() }", CODE],
    ["go", "if $C { $$$B } → if !$C { $$$B }", "if x {\n\ta()\n} else {\n}", "if !x {\n\ta()\n} else {\n}"],
    ["js", "if ($C) { $$$B } → while ($C) { $$$B }", "if (x) { a() } else { b() }", CODE],
    ["py", "if $C:\n    $$$B → while $C:\n    $$$B", "if x:\n    a()\nelse:\n    b()", CODE],
    ["js", "if ($C) { $A } → $C && $A", "if (x) { a() } else { b() }", CODE],
    ["py", "from m import a → from n import a", "from m import a, b, c", CODE],
    ["py", "from m import a → from n import a", "from m.x import a", CODE],
    ["js", "var $A = $B → let $A = $B", "var a = 1, b = 2;", CODE],
    ["js", "function f() { $$$B } → function g() { $$$B }", "async function f() { a }", "async function g() { a }"],
    ["js", "function f() { $$$B } → const f = () => { $$$B }", "async function f() { a }", CODE],
    ["py", "def f(): $$$B → def g(): $$$B", "@x\nasync def f():\n  a\n  b", "@x\nasync def g():\n  a\n  b"],
    ["js", "try { $$$A } catch { $$$B } → $$$A", "try { a } catch { b } finally { c }", CODE],
    ["rb", "old($A) → fresh($A)", "old(1) { |x| x }", "fresh(1) { |x| x }"],
    ["rb", "old($A) → wrap(old($A))", "old(1) { |x| x }", CODE],
    ["rb", "puts $A → log($A)", "puts a, b", "log(a, b)"],
    ["js", "[$A] → f($A)", "[a, ,]", CODE],
    ["js", "f($A, $_) → g($A)", "f(a, b /* gone? */)", COMMENT],
    ["js", "f($A, $$$) → g($A)", "f(a, b, /* gone */ c)", "g(a)"],
    ["js", "f($A, $B) → g($A)", "f(a, () => { /* gone */ })", "g(a)"],
    ["js", "$A && $A() → $A?.()", "a.b && a.b(); a && b();", "a.b?.(); a && b();"],
  ]);
});

describe("what only looks like a match", () => {
  cases([
    ["css", "margin: 10px; → margin: 1em;", "a { margin: 20px; top: 10px; }", "a { margin: 20px; top: 10px; }"],
    ["dart", "f('a') → g()", "f('a'); f('b');", "g(); f('b');"],
    ["php", "$_GET[$A] → input($A)", "f($_GET['a'], $row['b']);", "f(input('a'), $row['b']);"],
  ]);
});

describe("comments", () => {
  const post = "send($A, $B) → post($A, $B)";
  cases([
    ["js", post, "send(a, // cents\n  b)", "post(a, // cents\n  b)"],
    ["rs", post, "send(/* to */ a, b /* c */);", "post(/* to */ a, b /* c */);"],
    ["py", post, "send(\n    a,  # one\n    b,  # two\n)", "post(\n    a,  # one\n    b,  # two\n)"],
    ["dart", post, "send(a, // cents\n  b);", "post(a, // cents\n  b);"],
    ["js", "send($A, $B) → post($B, $A)", "send(a, // cents\n  b)", COMMENT],
    ["js", "$A.old() → $A.fresh()", "a\n  // why\n  .old()", "a\n  // why\n  .fresh()"],
    ["js", "f($$$A) → g($$$A).h()", "f(a // c\n)", "g(a // c\n).h()"],
    ["js", "f($$$A) → [$$$A]", "f(a // c\n);", "[a // c\n];"],
    ["js", "return $A → return f($A)", "{ return a // c\n}", "{ return f(a) // c\n}"],
    ["js", "var $A = $B → let $A = f($B)", "var a = 1\n// c\n;[b] = c", "let a = f(1)\n// c\n;[b] = c"],
    ["js", "f($A) → g($A) // new", "f(a).b", CONTEXT],
    ["py", "f($A) → g($A)  # noqa", "x = f(a)", "x = g(a)  # noqa"],
    [
      "py",
      "if $C:\n    $$$B → with x:\n    if $C:\n        $$$B",
      "if a:\n    # why\n    b()  # c",
      "with x:\n    if a:\n        # why\n        b()  # c",
    ],
  ]);
});

describe("separators and layout", () => {
  cases([
    ["js", "f($A, $B) → g($A, $B)", "f( a,b )", "g(a, b)"],
    ["js", "f($A, $B) → g($A, $B)", "f(\n  a,\n  b,\n)", "g(\n  a,\n  b,\n)"],
    ["js", "f($A, $B) → g($A, $B)", "f(\r\n\ta,\r\n\tb,\r\n)", "g(\r\n\ta,\r\n\tb,\r\n)"],
    ["js", "f($A, $B) → g($B, $A)", "f(\n  a,\n  b,\n)", "g(b, a)"],
    ["js", "f($$$A) → g($$$A, 1)", "f(a, b,)", "g(a, b, 1)"],
    ["js", "var $A = $B → let $A = f($B)", "var a = 1;", "let a = f(1);"],
    ["js", "var $A = $B → let $A = $B;", "var a = 1;", "let a = 1;"],
    ["rb", "puts $A → log $A", "puts(a, b).c", "log(a, b).c"],
    ["js", "f($A) →", "switch (a) { case 1: f(1); f(2)\n}", "switch (a) { case 1: ; \n}"],
    ["py", "with $A:\n  $$$B → $$$B", "if a:\n  with b:\n    c\n    d", "if a:\n  c\n  d"],
    ["go", "f($A) → g($A + 1)", "f(a); f(b...)", "g(a + 1); f(b...)"],
    ["js", "debugger →", "a(); debugger;", "a(); "],
    ["js", "if ($C) { return $A } → if ($C) return $A;", "if (a) { return b; }", "if (a) return b;"],
    ["py", "$A + $B → add($A, $B)", "x = a + \\\n  b", "x = add(a, b)"],
    ["js", "f($A) → g($A", "f(a)", "g(a"],
  ]);
});

describe("a string's text is never indented", () => {
  const inBlock = "run($A) → go(\n  $A\n)";
  cases([
    ["js", inBlock, "run(`a\nb ${c}\n`)", "go(\n  `a\nb ${c}\n`\n)"],
    ["js", inBlock, "run([\n  `a\nb`,\n])", "go(\n  [\n    `a\nb`,\n  ]\n)"],
    ["py", inBlock, 'run("""a\n b\\n\n""")', 'go(\n  """a\n b\\n\n"""\n)'],
    ["go", "run($A) → do(\n\t$A,\n)", "run(`a\nb`)", "do(\n\t`a\nb`,\n)"],
    ["rs", inBlock, 'run(r#"a\nb"#); run("a\nb");', 'go(\n  r#"a\nb"#\n); go(\n  "a\nb"\n);'],
    ["java", inBlock, 'run("""\n a\n """);', 'go(\n  """\n a\n """\n);'],
    ["cs", inBlock, 'run(@"a\nb");', 'go(\n  @"a\nb"\n);'],
    ["kt", inBlock, 'run("""a\nb""")', 'go(\n  """a\nb"""\n)'],
    ["swift", inBlock, 'run("""\na\n""")', 'go(\n  """\na\n"""\n)'],
    ["scala", inBlock, 'run(s"""a\nb""")', 'go(\n  s"""a\nb"""\n)'],
    ["dart", inBlock, "run('''a\nb''');", "go(\n  '''a\nb'''\n);"],
    ["lua", inBlock, "run([[a\nb]])", "go(\n  [[a\nb]]\n)"],
    ["ex", inBlock, "run(~s(a\nb))", "go(\n  ~s(a\nb)\n)"],
    ["php", inBlock, "run(<<<X\na\nX);", "go(\n  <<<X\na\nX\n);"],
    ["tf", inBlock, "x = run(<<X\na\nX\n)", "x = go(\n  <<X\na\nX\n)"],
    ["rb", "if $C\n  $$$B\nend → $$$B", "if a\n  f(<<X)\n  b\nX\nend", "f(<<X)\n  b\nX"],
    ["rb", "run($A) → a($A)\nb()", "run(<<X)\n  text\nX", CONTEXT],
    ["js", "run($A) → go(`a\nb`,\n  $A)", "{\n  run(x)\n}", "{\n  go(`a\nb`,\n    x)\n}"],
    ["py", 'run($A) → go("""a\n$A""")', "if a:\n  run([\n  ])", 'if a:\n  go("""a\n[\n  ]""")'],
  ]);
});

describe("precedence", () => {
  const twice = "twice($A) → $A * 2";
  cases([
    ...["js", "py", "rb", "kt", "lua", "ex", "vue"].map((extension) => [
      extension,
      twice,
      "x = twice(a + b) + 3 / twice(c) + twice(d.e(f))",
      "x = (a + b) * 2 + 3 / (c * 2) + d.e(f) * 2",
    ]),
    ...["go", "rs", "c", "java", "cs", "dart", "php"].map((extension) => [
      extension,
      twice,
      "f(twice(a + b), 3 / twice(c), twice(d(e)));",
      "f((a + b) * 2, 3 / (c * 2), d(e) * 2);",
    ]),
    ["swift", twice, "x = twice(a + b)", "x = (a + b) * 2"],
    ["scala", twice, "x = twice(a + b)", "x = (a + b) * 2"],
    ["js", twice, "x = twice(a).foo", "x = (a * 2).foo"],
    ["js", twice, "x = 3 / twice(a + b)", "x = 3 / ((a + b) * 2)"],
    ["js", twice, "x = y\ntwice(a + b)", CONTEXT],
    ["js", "f($A) → await f($A)", "async () => f(a).b + f(c)", "async () => (await f(a)).b + await f(c)"],
    ["js", "neg($A) → -$A", "x = neg(-a)", "x = -(-a)"],
    ["js", "String($A) → $A.toString()", "x = String(1)", "x = (1).toString()"],
    ["js", "f($A) → () => $A", "x = f({ a })", "x = () => ({ a })"],
    ["js", "f($A) → { a: $A }", "x = () => f(1)", "x = () => ({ a: 1 })"],
    ["ts", "cast($A) → $A as T<U>", "x = cast(a).b", "x = (a as T<U>).b"],
    ["ts", "cast($A) → $A as T", "x = cast(() => {})", "x = (() => {}) as T"],
    ["js", "pick($A) → { a: 1 }[$A]", "x = () => pick(b)", "x = () => ({ a: 1 }[b])"],
    ["js", "later($A) → () => $A", "x = a && later(b)", "x = a && (() => b)"],
    ["ts", "wait($A) → await $A", "x = wait(a as T)", "x = await (a as T)"],
    ["js", "pow($A, $B) → $A ** $B", "x = pow(-a, -b)", "x = (-a) ** -b"],
    ["py", "no($A) → not $A", "x = no(a := b)", "x = not (a := b)"],
    ["js", "$A || $B → $A ?? $B", "x = a && b || c", "x = (a && b) ?? c"],
    ["js", "f($A) → g(`a $A`, '$A', get$A)", "f(b)", "g(`a b`, 'b', getb)"],
    ["js", "f($A) → a($A); b()", "f(1);", "a(1); b();"],
    ["js", "f($A) → const y = f($A)", "f(1);", "const y = f(1);"],
    ["js", "f($A) → a($A); b()", "if (x) f(1);", CONTEXT],
    ["js", "f($A); →", "if (x) f(1);\nnext();", CONTEXT],
    ["js", "f($A) →", "x = f(1)\nnext()", CONTEXT],
    ["py", "f($A) →", "if x:\n  f(1)\nnext()", CONTEXT],
    ["js", "f($A) → // c\ng($A)", "{ return f(1) }", "{ return (// c\ng(1)) }"],
    ["py", "f($A) → a($A)\nb()", "if x: f(1)", CONTEXT],
    ["py", "eq($A, $B) → $A == $B", "eq(a < b, c)", "(a < b) == c"],
    ["py", "return $A → return f($A)", "return a, b", "return f((a, b))"],
    ["py", "f($A) → $A", "x = f(a +\n  b)", "x = (a +\n  b)"],
    ["go", "return $A → return $A, nil", "return a, b", "return a, b, nil"],
    [
      "rs",
      "f($A) → assert!($A, $A * 2)",
      "f(a + b); f(c.d());",
      "assert!(a + b, (a + b) * 2); assert!(c.d(), c.d() * 2);",
    ],
    ["sh", "go $A → a $A; b", "x && go y", CONTEXT],
  ]);
});

describe("a comment on a header's line stays there", () => {
  const [check, unwrap] = ["if $C:\n    $$$B", "with $C:\n    $$$B → $$$B"];
  cases([
    ["py", `${check} → ${check}`, "if a:  # noqa\n    b()", "if a:  # noqa\n    b()"],
    ["py", `${check} → ${check}\n    c()`, "if a:  # noqa\n  b()\n  d()", "if a:  # noqa\n    b()\n    d()\n    c()"],
    ["py", unwrap, "for i in x:\n    a()\nwith lock:  # why\n    b()", COMMENT],
    ["py", "with $C: $$$B → $$$B", "with lock:  # why\n    b()", COMMENT],
    ["py", unwrap, "with lock:\n    # why\n    b()", "# why\nb()"],
    ["js", "if ($C) {\n  $$$B\n} → if (!$C) {\n  $$$B\n}", "if (a) { // why\n  b()\n}", "if (!a) { // why\n  b()\n}"],
  ]);
});

describe("a trailing comma makes no tuple and no hole", () => {
  cases([
    ["py", "check($A) → assert ($A)", "check(\n    a == b,\n)", "assert(\n    a == b\n)"],
    ["rs", "f($A) → ($A)", "let x = f(a,);", "let x = (a);"],
    ["js", "f($$$A) → g($$$A, 1)", "f(\n  a, // c\n);", "g(a, // c\n1);"],
    ["js", "f($$$A) → [$$$A, 1]", "x = f(/* none */);", "x = [/* none */ 1];"],
  ]);
});

describe("where a grammar is looser than its language", () => {
  const GRAMMAR = { left: "grammar" };
  cases([
    ["kt", "$A.isEmpty() → isBlank($A)", "val d = !x.isEmpty()", GRAMMAR],
    ["kt", "f($A) → g($A)", "val d = !f(x)", GRAMMAR],
    ["kt", "f($A) → g($A)", "val d = !h(f(x))", "val d = !h(g(x))"],
    ["kt", "str($A) → $A.toString()", "val c = str(-a)", "val c = (-a).toString()"],
    ["kt", "str($A) → $A.toString()", "val c = str(!a.b())", "val c = (!a.b()).toString()"],
    ["swift", "$A.count → len($A)", "let e = a + x.count", GRAMMAR],
    ["swift", "$A == $B → same($A, $B)", "let e = a == b && c", GRAMMAR],
    ["swift", "$A == nil → none($A)", "let e = a == nil && c", GRAMMAR],
    ["swift", "str($A) → $A.text", "let b = str(a + b)", "let b = (a + b).text"],
    ["swift", "f($A) → $A + n", "let b = f(x).y", "let b = (x + n).y"],
    ["scala", "$A * $B → mul($A, $B)", "val x = a + b * c", GRAMMAR],
    ["py", "band($A, $B) → $A & $B", "band(a ^ b, c)", "(a ^ b) & c"],
    ["py", "bxor($A, $B) → $A ^ $B", "bxor(a, b) & c", "(a ^ b) & c"],
    ["py", "f($A) → -$A", "y = await f(b)", "y = await (-b)"],
    ["php", "sq($A) → $A ** 2", "$x = sq(-$a);", "$x = (-$a) ** 2;"],
    ["rs", "f($A) → $A as u8", "let b = f(a).z();", "let b = (a as u8).z();"],
    ["js", "keys($A) → $A.keys()", "keys({a:1});", "({a:1}).keys();"],
    ["js", "call($A) → $A()", "call(function(){});", "(function(){})();"],
    ["js", "function $F() { $$$B } → const $F = () => { $$$B }", "export default function h() { x }", CONTEXT],
  ]);
});

test("matches that are left alone are named, and the others are rewritten", async () => {
  const files = { "a.py": "from m import a\nfrom m import a, b\n", "b.py": "from m import (a)  # c\n" };
  const { folder, server } = serve(files, ["--allow-unread"]);
  const args = { match: "syntax", pattern: "from m import a", replacement: "from n import a", path: "a.py" };
  const { count, notes } = await server.call("replace_in_files", args);
  expect([count, folder.text("a.py")]).toEqual([1, "from n import a\nfrom m import a, b\n"]);
  expect(notes).toEqual([expect.stringMatching(/^Left 1 match alone, as code .*: a\.py:2\.$/)]);
  expect(await server.fail("replace_in_files", args)).toMatchObject({
    code: "no_match",
    message: expect.stringMatching(/^No match can be rewritten safely\. Left 1 .*a\.py:2/),
  });
});

describe("a pattern replaced by itself, or with one word changed, changes no other token and no comment", () => {
  // `·` takes white space or a comment, and `«a»` may be left out.
  const call = (string) => `old(·a + 1·,·${string}·«,»·)`;
  const calls = ["old($A, $B)", "old($$$A)", "old($A, $$$B)"];
  test.each([
    [
      "ts",
      [
        call("`x\n y`"),
        "«async »function old(·a·)«: T» {·b()«;»·}",
        "if (·old·)·{·a()·}«·else·{ b() }»",
        "let old =·1«, b = 2»«;»",
      ],
      [...calls, "function old($$$A) { $$$B }", "if (old) {\n    $$$B\n}", "let old = $A"],
    ],
    [
      "py",
      [
        call('"""x\n y"""'),
        "«@d\n»«async »def old(·a·):«  # c»\n  b()«\n  c()»",
        "if old:\n«  # c\n»  a()«\nelse:\n  b()»",
        "from old import a«, b»",
      ],
      [...calls, "def old($A):\n    b()", "if old:\n    $$$B", "if old: $$$B", "from old import $A"],
    ],
    [
      "go",
      ["old(·a,·`x\n y`«,·»)", "if old {·a()\n}« else {·b() }»"],
      [...calls, "if old { $$$B }", "if old {\n\t$$$B\n}"],
    ],
    [
      "rs",
      [`${call('"x"')};`, "if old·{·a();·}«·else { b(); }»", "«pub »fn old(·a: T«,»·) {·}"],
      [...calls, "if old { $$$B }", "fn old($$$A) { $$$B }"],
    ],
    ["java", ['old(·a,·"""\n y"""·);', "if (old)·a()·;«·else b();»"], [...calls, "if (old) $A;"]],
    [
      "rb",
      ["old(·a,·'x'«,»·)« { b }»", "if old« # c»\n  a«\nelse\n  b»\nend", "old a«,·b»"],
      [...calls, "if old\n  $$$B\nend", "old $A"],
    ],
  ])("in %s", async (extension, statements, patterns) => {
    const comments = ["py", "rb"].includes(extension) ? [" # c\n"] : [" // c\n", "/* c */"];
    const space = fc.constantFrom("", " ", "\n    ", ...comments);
    const pieceOf = (piece) =>
      piece === "·"
        ? space
        : piece[0] === "«"
          ? fc.oneof(fc.constant(""), sampleOf(piece.slice(1, -1)))
          : fc.constant(piece);
    const sampleOf = (marked) => fc.tuple(...marked.split(/(«.*?»|·)/s).map(pieceOf)).map((pieces) => pieces.join(""));
    let renamed = 0;
    const property = fc.asyncProperty(
      fc.tuple(...statements.map(sampleOf)),
      fc.constantFrom(...patterns),
      fc.constantFrom("old", "fresh"),
      async (lines, pattern, word) => {
        const code = lines.join("\n");
        const result = await rewritten(extension, `${pattern} → ${pattern.replace("old", word)}`, code);
        // Only further items of a list, which would share the change, stop such a rewrite.
        if (result.left) return void expect([result, pattern]).toEqual([CODE, expect.stringMatching(/^(let|from) /)]);
        if (result.includes("fresh")) renamed++;
        expect(tokensOf(result.replaceAll("fresh", "old"))).toEqual(tokensOf(code));
      },
    );
    await fc.assert(property, { seed: 22, numRuns: 150 });
    expect(renamed).toBeGreaterThan(30);
  });
});
