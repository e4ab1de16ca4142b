// Installs the committed project the ways that a stranger would, outside the checkout, and uses each result.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { project } from "./build.ts";

const PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 9 20 Td (Words in print) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-install-")));

function folder(name: string): string {
  mkdirSync(join(scratch, name), { recursive: true });
  return join(scratch, name);
}

/** The user's own environment, without what `npm run` has added to it. */
const environment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cafile))/.test(name)),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((path) => !path.includes("node_modules"))
    .join(delimiter),
};

function run(cwd: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd, env: environment, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
}

/** With nothing on the PATH and an empty home folder, so that everything must come from the binary. */
function use(binary: string, how: string): void {
  const [cwd, home] = [folder("work"), folder(`home of ${how}`)];
  writeFileSync(join(cwd, "a.py"), "def greet(name):\n    text = 'hello'\n    return text + name\n");
  writeFileSync(join(cwd, "a.pdf"), PDF);
  const call = (...args: string[]): string =>
    execFileSync(binary, ["call", ...args], { cwd, env: { PATH: "", HOME: home }, encoding: "utf8" });
  assert.match(call("search_local", "greet"), /a\.py/);
  assert.match(call("read_file", "a.py:outline"), /def greet\(name\)/);
  assert.match(call("read_file", "a.pdf"), /Words in print/);
  console.log(`${how}: searches, outlines and reads a PDF`);
}

function install(name: string, source: string): string {
  run(scratch, "npm", "install", "--global", "--prefix", folder(name), source);
  return join(scratch, name, "bin/filewright");
}

try {
  const clone = join(scratch, "clone");
  run(scratch, "git", "clone", "--quiet", project, clone);
  use(install("from-git", `git+${pathToFileURL(clone)}`), "npm install -g from git");

  assert.match(run(clone, "npm", "start", "--", "call", "read_file", "README.md"), /^README\.md \| sha256:/);
  console.log("npm start in a fresh clone: prints the result and nothing else");

  run(clone, "npm", "pack", "--pack-destination", folder("packed"));
  const [tarball = ""] = readdirSync(folder("packed"));
  use(install("from-tarball", join(folder("packed"), tarball)), "npm install -g from the tarball");

  const alone = join(folder("alone"), "filewright");
  copyFileSync(join(clone, "dist/filewright"), alone);
  rmSync(clone, { recursive: true });
  use(alone, "the binary alone");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
