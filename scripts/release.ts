// bun scripts/release.ts [TARGET...]
// Builds a binary for each platform into dist/release, with checksums, licences and the npm packages.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build, project } from "./build.ts";
import { bundleClient, declareClient } from "./build-client.ts";
import { licenceNotices } from "./licences.ts";
import { packMain, packPlatform } from "./npm-packages.ts";

/** Bun's package for each platform. */
const TARGETS: Record<string, string> = {
  "linux-x64": "bun-linux-x64",
  "linux-arm64": "bun-linux-aarch64",
  "linux-x64-musl": "bun-linux-x64-musl",
  "linux-arm64-musl": "bun-linux-aarch64-musl",
  "darwin-arm64": "bun-darwin-aarch64",
  "darwin-x64": "bun-darwin-x64",
  "win32-x64": "bun-windows-x64",
};

const MAX_BINARY_BYTES = 130e6;

const output = join(project, "dist/release");
const packages = join(project, "dist/platform-packages");
const lockfile = JSON.parse(readFileSync(join(project, "package-lock.json"), "utf8"));

function digest(algorithm: "sha256" | "sha512", path: string, encoding: "hex" | "base64"): string {
  return new Bun.CryptoHasher(algorithm).update(readFileSync(path)).digest(encoding);
}

/**
 * npm installs only this platform's packages, so this fetches another platform's and checks it against the lockfile.
 */
function unpack(name: string): string {
  const { version, integrity } = lockfile.packages[`node_modules/${name}`];
  const folder = join(packages, "node_modules", name);
  const tarball = join(packages, `${name.slice(1).replace("/", "-")}-${version}.tgz`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(tarball)) {
    execFileSync("npm", ["pack", `${name}@${version}`, "--loglevel=error"], {
      cwd: packages,
      stdio: ["ignore", "ignore", 2],
    });
  }
  if (`sha512-${digest("sha512", tarball, "base64")}` !== integrity)
    throw new Error(`${tarball} is not what the lockfile names.`);
  execFileSync("tar", ["-xzf", tarball, "--strip-components=1", "-C", folder]);
  return folder;
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS);
const unknown = wanted.find((name) => !TARGETS[name]);
if (unknown) throw new Error(`There is no target ${unknown}. Choose from ${Object.keys(TARGETS).join(", ")}.`);

rmSync(output, { recursive: true, force: true });
const bundled = await bundleClient();
declareClient();
const binaries = wanted.map((target) => {
  const [platform = "", arch = "", libc] = target.split("-");
  const exe = platform === "win32" ? ".exe" : "";
  // ripgrep's Linux builds are static, so the same one serves glibc and musl.
  unpack(`@vscode/ripgrep-${platform}-${arch}`);
  const bun = join(unpack(`@oven/${TARGETS[target]}`), `bin/bun${exe}`);
  const outfile = join(output, `filewright-${target}${exe}`);
  bundled.push(...build({ platform, arch, outfile, cross: { bun, packages, libc } }));
  const { size } = statSync(outfile);
  console.log(`${basename(outfile)}: ${Math.round(size / 1e6)} MB`);
  if (size > MAX_BINARY_BYTES) throw new Error(`That is over the limit of ${MAX_BINARY_BYTES / 1e6} MB.`);
  return { target, outfile };
});

const licences = join(output, "LICENSES.txt");
writeFileSync(licences, licenceNotices(bundled));
const files = [...binaries.map(({ outfile }) => outfile), licences];
const sums = files.map((file) => `${digest("sha256", file, "hex")}  ${basename(file)}\n`);
writeFileSync(join(output, "SHA256SUMS"), sums.join(""));

for (const { target, outfile } of binaries) packPlatform(target, outfile, licences, join(output, "npm"));
packMain(Object.keys(TARGETS), licences, join(output, "npm"));
