import { expect, test } from "bun:test";
import { spawn, spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readdirSync, writeSync } from "node:fs";
import { afterTest } from "../support/cleanup.ts";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { command, run, runtime, serve } from "../support/server.ts";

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
  const options = { cwd: folder.root, encoding: "utf8", timeout: 50_000 };
  expect(Number(spawnSync("sh", ["-c", script, "sh", ...command], options).stdout)).toBe(500);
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
