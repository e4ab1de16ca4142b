// Compiles dist/filewright, with the files that each folder of src lists in its assets.json embedded.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const project = resolve(import.meta.dirname, "..");

export interface BuildTarget {
  platform: string;
  arch: string;
  outfile: string;
}

function assetsOf({ platform, arch }: BuildTarget): string[] {
  return [...new Bun.Glob("src/*/assets.json").scanSync({ cwd: project, absolute: true })]
    .flatMap((list) => JSON.parse(readFileSync(list, "utf8")) as string[])
    .map((asset) => asset.replace("{platform}", platform).replace("{arch}", arch))
    .map((asset) => asset.replace("{exe}", platform === "win32" ? ".exe" : ""));
}

export function build(target: BuildTarget): void {
  mkdirSync(dirname(target.outfile), { recursive: true });
  const staging = mkdtempSync(join(dirname(target.outfile), "build-"));
  try {
    const assets = join(staging, "assets");
    mkdirSync(assets);
    for (const asset of assetsOf(target)) {
      cpSync(join(project, asset), join(assets, asset), { recursive: true, dereference: true });
    }
    const staged = join(staging, basename(target.outfile));
    const flags = [
      "--compile",
      // Bytecode and split chunks make the first reply five times sooner.
      "--minify",
      "--bytecode",
      "--format=esm",
      "--splitting",
      // Otherwise the binary loads the .env and runs the bunfig.toml preload of whatever folder it starts in.
      "--no-compile-autoload-dotenv",
      "--no-compile-autoload-bunfig",
      `--asset=${assets}`,
      `--outfile=${staged}`,
    ];
    const { status } = spawnSync(process.execPath, ["build", ...flags, "src/main.ts"], {
      cwd: project,
      stdio: ["ignore", 2, 2],
    });
    if (status !== 0) throw new Error("bun build failed");
    // A rename, so that a running server keeps its binary.
    renameSync(staged, target.outfile);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  const name = process.platform === "win32" ? "filewright.exe" : "filewright";
  build({ platform: process.platform, arch: process.arch, outfile: join(project, "dist", name) });
}
