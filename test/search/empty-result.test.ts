import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { finding, REPOSITORY, TRACE, warm } from "./support.ts";

describe.each([
  ["a walk", ["--no-index"]],
  ["the index", []],
])("with %s", (_name, args) => {
  async function noting(files, links = {}, more = []) {
    const { folder, server } = finding(files, [...args, ...more], { env: TRACE });
    if (args.length === 0) await warm(server);
    for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path(name));
    return async (pattern, params, tool = "grep") => (await server.call(tool, { pattern, ...params })).notes.join("\n");
  }

  test("no cause that did not apply is named", async () => {
    const notes = await noting({ ...REPOSITORY, ".gitignore": "gen/\n", "a.ts": "naïve" }, { dangling: "nowhere" });
    expect([await notes("absent"), await notes("café"), await notes("**/*.go", {}, "glob")]).toEqual(["", "", ""]);
  });

  test("ignore rules are named when they hid something that the search wanted", async () => {
    const files = { ".ignore": "gen/\n*.log\nkeys\n", "gen/a.ts": "", "src/b.log": "", "src/c.ts": "", keys: "" };
    const notes = await noting(files, {}, ["--deny", "keys"]);
    expect(await notes("absent")).toStartWith("Ignore rules hid gen/, src/b.log.");
    expect(await notes("absent", { type: "ts" })).toStartWith("Ignore rules hid gen/.");
    expect(await notes("absent", { glob: "src/*.ts" })).toBe("");
    expect(await notes("absent", { include_ignored: true })).toBe("");
    expect(await notes("src/*.go", {}, "glob")).toBe("");
    expect(await notes("src/*.log", {}, "glob")).toStartWith("Ignore rules hid src/b.log.");
  });

  test("links, documents and binary files are named", async () => {
    const files = { "docs/a.md": "hit", "site/a.pdf": "%PDF-1.4\n", "site/b.docx": "PK\x03\0", "site/c.o": "\x01\0" };
    const notes = await noting(files, { "site/docs": "../docs" });
    expect((await notes("hit", { path: "site" })).split("\n")).toEqual(
      ["not followed: site/docs.", "2 documents", "1 binary file."].map(expect.stringContaining),
    );
    expect(await notes("site/*/*.md", {}, "glob")).toContain("not followed: site/docs.");
  });

  test("a text file with a NUL is named when it holds the text", async () => {
    const notes = await noting({ "a.log": "start\0\0\0\nneedle\n", "b.log": "other\0\n" });
    for (const more of [{}, { glob: "*.log" }]) expect(await notes("needle", more)).toStartWith("It is in a.log, ");
    expect(await notes("absent")).toContain("2 binary files");
  });

  test("a pattern that meant something else gets a note", async () => {
    const notes = await noting({ a: "alpha f(x) cafe\u0301 \u00fcber" });
    expect(await notes("alpha\\|beta")).toContain("literal bar");
    expect(await notes("al\\+pha")).toContain('"al+pha" matches');
    expect(await notes("f(x)")).toContain("literal: true");
    expect(await notes("al.*a", { literal: true })).toContain("Leave out literal");
    expect(await notes("caf\u00e9")).toContain("cafe\\x{301}");
    expect(await notes("u\u0308ber")).toContain("\\x{fc}ber");
    expect(await notes("alpha", { glob: "*.go" })).toContain('none fits glob "*.go"');
    expect([await notes("g(x)"), await notes("(.*", { literal: true })]).toEqual(["", ""]);
  });
});
