import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolReference } from "../scripts/tool-reference.ts";
import { ERROR_CODES } from "../src/errors.ts";
import { scratch } from "./support/scratch.ts";
import { command, serve } from "./support/server.ts";

const docs = join(import.meta.dir, "../docs");
const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));

/** Runs an example in `folder`, with the filewright under test on the PATH. */
function runExample(folder, program, name, ...args) {
  const bin = scratch({ filewright: `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")} "$@"\n` });
  chmodSync(bin.path("filewright"), 0o755);
  const env = { ...process.env, PATH: `${bin.root}:${process.env.PATH}`, XDG_CACHE_HOME: bin.root };
  return execFileSync(program, [join(docs, "examples", name), ...args], { cwd: folder.root, env, encoding: "utf8" });
}

test("the editor example keeps both saves", () => {
  const folder = scratch({ "a.txt": "title\n\nbody\n" });
  expect(runExample(folder, "node", "editor-client.mjs", "a.txt")).toContain("+Added by someone else.");
  expect(folder.text("a.txt")).toBe("TITLE\n\nbody\nAdded by someone else.\n");
});

test("the shell example renames in every file", () => {
  const folder = scratch({ "a b.txt": "old.name\r\nold.name\r\n", "d/c": "x old.name", other: "old-name" });
  runExample(folder, "sh", "rename.sh", "old.name", "new");
  expect(["a b.txt", "d/c", "other"].map(folder.text)).toEqual(["new\r\nnew\r\n", "x new", "old-name"]);
});

test("docs/tools.md is what the schemas give (npm run docs writes it)", () => {
  expect(readFileSync(join(docs, "tools.md"), "utf8")).toBe(toolReference(command));
});

test("every error code is documented", () => {
  const protocol = readFileSync(join(docs, "protocol.md"), "utf8");
  expect(ERROR_CODES.filter((code) => !protocol.includes(`\`${code}\``))).toEqual([]);
});

const withoutCodeBlocks = (path) => readFileSync(path, "utf8").replace(/^```.*?^```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsIn(path) {
  const headings = withoutCodeBlocks(path).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link leads to a file, and to a heading in it", () => {
  const topPages = ["README", "CONTRIBUTING", "SECURITY", "CHANGELOG"].map((name) => `../${name}.md`);
  const broken = [...pages, ...topPages].flatMap((page) => {
    const prose = withoutCodeBlocks(join(docs, page)).replace(/`[^`\n]*`/g, "");
    return [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(docs, dirname(page), file) : join(docs, page);
        return !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
});

test("filewright:// serves every page, with selectors, and no group on", async () => {
  const { server } = serve();
  const { content } = await server.call("read_file", { file_path: "filewright://" });
  for (const page of pages) {
    const address = `filewright://${page.replace(".md", "")}`;
    expect(content).toContain(address);
    expect((await server.call("read_file", { file_path: `${address}:raw` })).content).toBe(
      readFileSync(join(docs, page), "utf8"),
    );
  }
  expect((await server.call("read_file", { file_path: "filewright://reading.md:1+1" })).content).toBe(
    "1\t# Reading text",
  );
  expect((await server.call("read_file", { offset: 2, limit: 1 })).path).toBe("filewright://reading");
  expect((await server.fail("read_file", { file_path: "filewright://../package" })).code).toBe("not_found");
  expect(await server.fail("read_file", { file_path: "nope://x" })).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("filewright://"),
  });
});

test("every source file that the architecture names is there", () => {
  const examples = ["tools/append-line.ts", "formats/wav.ts"];
  const named = readFileSync(join(docs, "architecture.md"), "utf8").match(/(?<=`)[\w/-]+\.(ts|json)(?=`)/g);
  const isThere = (name) => ["../src", ".."].some((folder) => existsSync(join(docs, folder, name)));
  expect(named.filter((name) => !isThere(name))).toEqual(examples);
});
