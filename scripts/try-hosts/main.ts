// `npm run try-hosts [-- HOST...]`: installs the real hosts, and runs the trials where there is no network but loopback.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { defaultStateFolder } from "../../src/platform/home.ts";
import { HOSTS } from "./hosts.ts";

const cache = `${defaultStateFolder()}-hosts`;

/** Install scripts start the hosts, so they run later, without a network. */
function download(): void {
  mkdirSync(cache, { recursive: true });
  const dependencies = Object.fromEntries(HOSTS.map((host) => [host.package, host.version]));
  writeFileSync(join(cache, "package.json"), JSON.stringify({ private: true, dependencies }));
  execFileSync("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: cache, stdio: "inherit" });
}

/**
 * Runs a command in namespaces of its own, with none of the user's variables. It can reach only loopback, and every
 * process that it starts ends with it. Returns whether it succeeded.
 */
function runIsolated(home: string, ...command: string[]): boolean {
  const namespaces = ["--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"];
  const PATH = [join(cache, "node_modules/.bin"), process.env.PATH, "/usr/sbin", "/sbin"].join(delimiter);
  const { status, error } = spawnSync(
    "unshare",
    [...namespaces, "sh", "-c", 'ip link set lo up && "$@"', "sh", ...command],
    {
      cwd: cache,
      env: { PATH, HOME: home },
      stdio: "inherit",
    },
  );
  if (error) throw new Error("try-hosts needs Linux, with unshare (util-linux) and ip (iproute2).", { cause: error });
  return status === 0;
}

const names = process.argv.slice(2);
const unknown = names.find((name) => !HOSTS.some((host) => host.name === name));
if (unknown) throw new Error(`There is no host ${unknown}. The hosts are ${HOSTS.map(({ name }) => name).join(", ")}.`);

download();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-hosts-")));
const passed =
  runIsolated(scratch, "npm", "rebuild", "--offline", "--loglevel=error", ...HOSTS.map((host) => host.package)) &&
  runIsolated(scratch, process.execPath, join(import.meta.dirname, "trials.ts"), scratch, ...names);
if (passed) rmSync(scratch, { recursive: true });
else console.log(`Each host's output, and every request that it sent the model, is in ${scratch}.`);
process.exitCode = passed ? 0 : 1;
