// Compiles dist/filewright, with the files that each folder of src lists in its assets.json embedded.
import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { bundleClient } from "./build-client.ts";

export const project: string = resolve(import.meta.dirname, "..");

export interface BuildTarget {
  platform: string;
  arch: string;
  outfile: string;
  /** For another platform: its Bun, a folder whose node_modules holds its packages, and `musl` if it uses that. */
  cross?: { bun: string; packages: string; libc?: string };
}

const FLAGS = [
  "--compile",
  // Bytecode and code splitting make the first reply five times faster.
  "--minify",
  "--bytecode",
  "--format=esm",
  "--splitting",
  // Leaves out the parts of Bun that nothing here calls, which is a third of the binary.
  "--trim",
  // Nothing is formatted or sorted by locale, so only English is kept.
  "--trim-locales=en",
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

/** The higher level saves 1 MB and takes several times as long, which is worth it only for a release. */
const ZSTD_LEVELS = { own: 9, release: 19 };
const COMPRESSED_CACHE = join(project, "node_modules/.cache/filewright-assets");

/** Returns the path of a compressed copy, which is named after the content so that later builds find it. */
function compressed(file: string, level: number): string {
  const bytes = readFileSync(file);
  const cached = join(COMPRESSED_CACHE, `${Bun.hash(bytes).toString(16)}-${level}.zst`);
  if (existsSync(cached)) return cached;
  mkdirSync(COMPRESSED_CACHE, { recursive: true });
  const staged = `${cached}.${process.pid}`;
  writeFileSync(staged, Bun.zstdCompressSync(bytes, { level }));
  renameSync(staged, cached);
  return cached;
}

/** Copies a file or a folder, with every file compressed as `readAsset` expects. */
function copyCompressed(source: string, destination: string, level: number): void {
  if (statSync(source).isDirectory()) {
    for (const name of readdirSync(source)) copyCompressed(join(source, name), join(destination, name), level);
  } else {
    mkdirSync(dirname(destination), { recursive: true });
    copyFileSync(compressed(source, level), destination);
  }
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
      copyCompressed(source, join(assets, asset), cross ? ZSTD_LEVELS.release : ZSTD_LEVELS.own);
      if (asset.includes("/bin/")) {
        const hash = Bun.SHA256.hash(readFileSync(source), "hex");
        writeFileSync(join(assets, `${asset}.sha256`), Bun.zstdCompressSync(hash));
      }
      return source;
    });
    const [staged, metafile] = [join(staging, basename(outfile)), join(staging, "inputs.json")];
    const flags = [...FLAGS, `--asset=${assets}`, `--outfile=${staged}`, `--metafile=${metafile}`];
    // Bun itself is 10 MB larger on Windows. Less bytecode keeps that binary within the size limit, and slows its start a little.
    if (platform === "win32") flags.push("--bytecode-depth=1");
    if (cross)
      flags.push(
        `--target=bun-${platform.replace("win32", "windows")}-${arch}${cross.libc ? `-${cross.libc}` : ""}`,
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
  await bundleClient();
  const name = process.platform === "win32" ? "filewright.exe" : "filewright";
  build({ platform: process.platform, arch: process.arch, outfile: join(project, "dist", name) });
}
