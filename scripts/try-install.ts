// Installs the committed project in each way that a new user could, outside the checkout, and tries each result.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { thisTarget } from "../src/client/binary.ts";
import { project } from "./build.ts";
import { startRegistry, VERDACCIO } from "./local-registry.ts";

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

type Environment = Record<string, string | undefined>;

/** The user's own environment, without what `npm run` has added to it. */
const environment: Environment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cafile))/.test(name)),
  ),
  PATH: process.env.PATH?.split(delimiter)
    .filter((path) => !path.includes("node_modules"))
    .join(delimiter),
  XDG_CACHE_HOME: folder("cache"),
  XDG_STATE_HOME: folder("state"),
};

function run(cwd: string, [command = "", ...args]: string[], env = environment): string {
  return execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
}

/** By default the PATH and the home folder are empty, to show that the binary needs nothing else installed. */
function checkCommand(how: string, command: string[], env: Environment = { PATH: "", HOME: folder(how) }): void {
  const cwd = folder("work");
  writeFileSync(join(cwd, "a.py"), "def greet(name):\n    text = 'hello'\n    return text + name\n");
  writeFileSync(join(cwd, "a.pdf"), PDF);
  const call = (...args: string[]): string => run(cwd, [...command, "call", ...args], env);
  assert.match(call("search_local", "greet"), /a\.py/);
  assert.match(call("read_file", "a.py:outline"), /def greet\(name\)/);
  assert.match(call("read_file", "a.pdf"), /Words in print/);
  assert.throws(() => call("read_file", "missing"), { status: 1 });
  console.log(`${how}: searches, outlines and reads a PDF`);
}

function installGlobally(name: string, source: string): string[] {
  run(scratch, ["npm", "install", "--global", "--prefix", folder(name), source]);
  return [join(scratch, name, "bin/filewright")];
}

/** Installs the package into a new project, and serves that project through the client and the package's command. */
function checkAsDependency(how: string, source: string, env = environment): void {
  const cwd = folder(how);
  writeFileSync(join(cwd, "package.json"), "{}");
  run(cwd, ["npm", "install", "--ignore-scripts", source], env);
  assert.ok(existsSync(join(cwd, "node_modules/filewright/dist/client/index.d.ts")));
  const script = `import { connect } from "filewright/client";
    for (const command of [undefined, ["node_modules/.bin/filewright"]]) {
      const files = await connect({ command });
      console.log((await files.read_file({ file_path: "package.json" })).kind);
      await files.close();
    }`;
  assert.equal(run(cwd, ["node", "--input-type=module", "--eval", script]), "text\ntext\n");
  console.log(`${how}: filewright/client reads a file`);
}

async function checkRegistry(clone: string): Promise<void> {
  run(clone, ["npm", "run", "release", "--", thisTarget()]);
  run(scratch, ["npm", "install", "--prefix", folder("registry"), "--ignore-scripts", "--no-audit", VERDACCIO]);
  using registry = await startRegistry(folder("registry"));
  // npm reads its settings from variables in either case, and none of the user's may send a package elsewhere.
  const inherited = Object.entries(environment).filter(([name]) => !/^npm_/i.test(name));
  const env = { ...Object.fromEntries(inherited), ...registry.environment };
  const packages = join(clone, "dist/release/npm");
  for (const tarball of readdirSync(packages)) run(scratch, ["npm", "publish", join(packages, tarball)], env);
  checkCommand("npx from a registry", ["npx", "--yes", "filewright"], env);
  checkAsDependency("npm install from a registry", "filewright", env);
}

try {
  const clone = join(scratch, "clone");
  run(scratch, ["git", "clone", "--quiet", project, clone]);
  checkCommand("npm install -g from git", installGlobally("from-git", `git+${pathToFileURL(clone)}`));

  assert.match(run(clone, ["npm", "start", "--", "call", "read_file", "README.md"]), /^README\.md \| sha256:/);
  console.log("npm start in a fresh clone: prints the result and nothing else");

  run(clone, ["npm", "pack", "--pack-destination", folder("packed")]);
  const tarball = join(folder("packed"), readdirSync(folder("packed"))[0] ?? "");
  checkCommand("npm install -g from the tarball", installGlobally("from-tarball", tarball));
  checkAsDependency("npm install from the tarball", tarball);

  await checkRegistry(clone);

  const alone = join(folder("alone"), "filewright");
  copyFileSync(join(clone, "dist/release", `filewright-${thisTarget()}`), alone);
  rmSync(clone, { recursive: true });
  checkCommand("the release binary alone", [alone]);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
