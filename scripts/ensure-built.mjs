// Installs and builds whatever is missing or out of date. Plain Node, because Bun is one of the things it installs.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const project = fileURLToPath(new URL("..", import.meta.url));
export const bun = join(project, "node_modules/bun/bin/bun.exe");
const binary = join(project, "dist", process.platform === "win32" ? "filewright.exe" : "filewright");

const BUILD_INPUTS = [
  "src",
  "docs",
  "scripts/build.ts",
  "scripts/build-client.ts",
  "package.json",
  "package-lock.json",
];

/** When anything at or under `path` last changed, or 0 if it is missing. */
function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return 0;
  const children = stats.isDirectory() ? readdirSync(path) : [];
  return Math.max(stats.mtimeMs, ...children.map((name) => changedAt(join(path, name))));
}

export function run(command, args, options) {
  // stdin and stdout belong to the server that is about to start.
  const { status, error } = spawnSync(command, args, { cwd: project, stdio: ["ignore", 2, 2], ...options });
  if (status === 0) return;
  console.error(`${command} ${args.join(" ")} failed${error ? `: ${error.message}` : ""}`);
  process.exit(1);
}

function npm(...args) {
  // During `npm install -g`, npm passes its own `global` setting down to us.
  run("npm", [...args, "--global=false", "--loglevel=warn"], { shell: process.platform === "win32" });
}

function isInstalled() {
  const packagesOf = (lockfile) => JSON.parse(readFileSync(join(project, lockfile), "utf8")).packages;
  // Until its install script has run, Bun's executable is a small placeholder.
  if (!existsSync(join(project, "node_modules/.package-lock.json")) || !existsSync(bun) || statSync(bun).size < 1e6)
    return false;
  const installed = packagesOf("node_modules/.package-lock.json");
  return Object.entries(packagesOf("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

export function ensureBuilt() {
  if (!isInstalled()) {
    // Only the two runtimes need their install scripts; the grammars' would compile native code that we never load.
    npm("ci", "--include=dev", "--ignore-scripts");
    npm("rebuild", "bun", "deno", "--ignore-scripts=false");
  }
  const builtAt = changedAt(binary);
  if (BUILD_INPUTS.some((input) => changedAt(join(project, input)) > builtAt)) run(bun, ["scripts/build.ts"]);
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) ensureBuilt();
