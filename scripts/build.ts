// Compiles dist/filewright, with the files that each folder of src lists in its assets.json embedded.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export const project: string = resolve(import.meta.dirname, "..");

export interface BuildTarget {
  platform: string;
  arch: string;
  outfile: string;
  /** For another platform: its Bun, and a folder whose node_modules holds its packages. */
  cross?: { bun: string; packages: string };
}

const FLAGS = [
  "--compile",
  // Bytecode and split chunks make the first reply five times sooner.
  "--minify",
  "--bytecode",
  "--format=esm",
  "--splitting",
  // Leaves out the parts of Bun that nothing here calls, which is a third of the binary.
  "--trim",
  // Otherwise the binary loads the .env and runs the bunfig.toml preload of whatever folder it starts in.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

function assetsOf({ platform, arch }: BuildTarget): string[] {
  return [...new Bun.Glob("src/*/assets.json").scanSync({ cwd: project, absolute: true })]
    .flatMap((list) => JSON.parse(readFileSync(list, "utf8")) as string[])
    .map((asset) => asset.replace("{platform}", platform).replace("{arch}", arch))
    .map((asset) => asset.replace("{exe}", platform === "win32" ? ".exe" : ""));
}

/** Returns the path of every file that went into the binary. */
export function build(target: BuildTarget): string[] {
  const { platform, arch, outfile, cross } = target;
  mkdirSync(dirname(outfile), { recursive: true });
  const staging = mkdtempSync(join(dirname(outfile), "build-"));
  try {
    const assets = join(staging, "assets");
    const embedded = assetsOf(target).map((asset) => {
      const source = join(cross && existsSync(join(cross.packages, asset)) ? cross.packages : project, asset);
      cpSync(source, join(assets, asset), { recursive: true, dereference: true });
      return source;
    });
    const [staged, metafile] = [join(staging, basename(outfile)), join(staging, "inputs.json")];
    const flags = [...FLAGS, `--asset=${assets}`, `--outfile=${staged}`, `--metafile=${metafile}`];
    if (cross)
      flags.push(
        `--target=bun-${platform.replace("win32", "windows")}-${arch}`,
        `--compile-executable-path=${cross.bun}`,
      );
    const { status } = spawnSync(process.execPath, ["build", ...flags, "src/main.ts"], {
      cwd: project,
      stdio: ["ignore", 2, 2],
    });
    if (status !== 0) throw new Error("bun build failed");
    // A rename, so that a running server keeps its binary.
    renameSync(staged, outfile);
    const { inputs } = JSON.parse(readFileSync(metafile, "utf8"));
    return [...embedded, ...Object.keys(inputs).map((input) => resolve(project, input))];
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  const name = process.platform === "win32" ? "filewright.exe" : "filewright";
  build({ platform: process.platform, arch: process.arch, outfile: join(project, "dist", name) });
}
