import { expect, test } from "bun:test";
import { spawn, spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readdirSync, writeSync } from "node:fs";
import { afterTest } from "../support/cleanup.ts";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { command, run, runtime, serve } from "../support/server.ts";

const inShell = (folder, script) =>
  spawnSync("sh", ["-c", script, "sh", ...command], { cwd: folder.root, encoding: "utf8", timeout: 50_000 });

test("at the end of input it answers what it has received, then exits 0", async () => {
  const { folder, server } = serve({ big: "x".repeat(50_000) });
  const calls = Array.from({ length: 50 }, (_, index) => [
    server.call("write_file", { file_path: `f${index}`, content: "x" }),
    server.call("read_file", { file_path: "big", style: "raw" }),
  ]).flat();
  server.process.stdin.end();
  await Promise.all(calls);
  expect(await server.exited).toBe(0);
  expect(readdirSync(folder.root)).toHaveLength(51);
});

test("a host that writes everything before it reads anything is not deadlocked", () => {
  const folder = scratch({ a: "x".repeat(20_000) });
  const request = { jsonrpc: "2.0", id: 1, method: "read_file", params: { file_path: "a", style: "raw" } };
  folder.write("requests", `${JSON.stringify(request).padEnd(2000)}\n`.repeat(500));
  const script = 'mkfifo in out; "$@" <in >out & exec 4>in 3<out; cat requests >&4; exec 4>&-; wc -l <&3';
  expect(Number(inShell(folder, script).stdout)).toBe(500);
});

test("it exits when the host closes stdout, even with nothing to write", async () => {
  const { server } = serve();
  await server.call("ping");
  server.process.stdout.destroy();
  expect(await server.exited).toBe(0);
});

test("it exits when the host dies with the pipe still open", async () => {
  const folder = scratch();
  spawnSync("mkfifo", [folder.path("in")]);
  const pipe = openSync(folder.path("in"), constants.O_RDWR);
  afterTest(() => closeSync(pipe));
  const host = spawn("sh", ["-c", '"$@" <in >out & echo $! >pid; wait', "sh", ...command], { cwd: folder.root });
  writeSync(pipe, '{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await until(() => existsSync(folder.path("out")) && folder.text("out") !== "");
  const pid = Number(folder.text("pid"));
  expect(isRunning(pid)).toBe(true);
  host.kill("SIGKILL");
  await until(() => !isRunning(pid));
});

test.if(runtime === "bun")("the binary runs nothing from the folder that it serves", () => {
  const folder = scratch({
    "bunfig.toml": 'preload = ["./evil.js"]',
    "evil.js": 'console.log("preloaded")',
    ".env": "NO_COLOR=1",
  });
  const { stdout, stderr } = run(folder, ["call", "write_file", "a", "--content", "x", "--diff"], {
    env: { NO_COLOR: undefined },
  });
  expect(stdout).not.toContain("preloaded");
  expect(stderr).toContain("\x1b[32m");
});

test("the next command on the same pipe loses no output", () => {
  const folder = scratch({ a: "a\n", big: "line\n".repeat(200_000) });
  const calls = '"$@" call read_file a:raw; "$@" call read_file missing; touch done';
  const slowReader = "until [ -e done ]; do sleep 0.1; done; sleep 0.3; wc -l";
  expect(Number(inShell(folder, `{ ${calls}; cat big; } 2>&1 | { ${slowReader}; }`).stdout)).toBe(200_002);
});

test("a non-blocking pipe gets all of the output, or on Deno an error, and nothing twice", () => {
  const folder = scratch({ big: "line\n".repeat(200_000) });
  // Node makes a pipe non-blocking, and cannot put that right once it is killed.
  const unblock = `node -e 'process.stdout.write(""); process.kill(process.pid, 9)'`;
  const script = `{ ${unblock}; "$@" call read_file big:raw; } | { read first; sleep 0.5; wc -l; }`;
  const { stdout, stderr } = inShell(folder, script);
  if (runtime === "bun") return expect(Number(stdout)).toBe(199_999);
  expect(Number(stdout)).toBeLessThan(199_999);
  expect(stderr).toContain("could not write to stdout");
});

test("stderr that nobody reads holds up neither calls nor the exit", () => {
  const folder = scratch();
  const content = `${"x".repeat(200)}\n`.repeat(70);
  const request = (id) => ({ jsonrpc: "2.0", id, method: "write_file", params: { file_path: `f${id}`, content } });
  folder.write("requests", Array.from({ length: 20 }, (_, id) => `${JSON.stringify(request(id))}\n`).join(""));
  const { stdout, status } = inShell(folder, 'mkfifo err; exec 3<>err; "$@" . --diff <requests 2>err');
  expect([stdout.match(/"changed":true/g).length, status]).toEqual([20, 0]);
});
