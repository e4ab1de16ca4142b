// Builds dist/client: `filewright/client` and the npm package's launcher, which run on Node, Bun and Deno.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const project = resolve(import.meta.dirname, "..");
export const CLIENT_FOLDER: string = join(project, "dist/client");

/** The modules whose declarations make up the client's types. */
const DECLARED = ["index", "error", "tools"];

/** Bundles the libraries in, so that the package has no dependencies. Returns the path of every file that went in. */
export async function bundleClient(): Promise<string[]> {
  const { metafile } = await Bun.build({
    entrypoints: ["index", "launcher"].map((name) => join(project, `src/client/${name}.ts`)),
    outdir: CLIENT_FOLDER,
    target: "node",
    metafile: true,
  });
  return Object.keys(metafile?.inputs ?? {}).map((input) => resolve(input));
}

/** Writes the .d.ts files. It runs tsc over the whole server, so an ordinary build leaves it out. */
export function declareClient(): void {
  const emitted = mkdtempSync(join(tmpdir(), "filewright-types-"));
  try {
    const flags = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly", "--rootDir", "."];
    // Its status is ignored, because it also fails for modules of the server whose declarations are not needed.
    const tsc = ["node_modules/typescript/bin/tsc", ...flags, "--outDir", emitted];
    const { stdout } = spawnSync("node", tsc, { cwd: project, encoding: "utf8" });
    for (const name of DECLARED) {
      const file = join(emitted, `src/client/${name}.d.ts`);
      if (!existsSync(file)) throw new Error(`tsc wrote no declarations for src/client/${name}.ts.\n${stdout}`);
      // A consumer's compiler expects imports to name JavaScript.
      writeFileSync(join(CLIENT_FOLDER, `${name}.d.ts`), readFileSync(file, "utf8").replaceAll('.ts";', '.js";'));
    }
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  await bundleClient();
  declareClient();
}
