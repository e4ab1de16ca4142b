#!/usr/bin/env node
// The `filewright` command of the npm package. It runs the binary, and passes on signals and the exit status.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { findBinary } from "./binary.ts";

function fail(error: unknown): never {
  console.error(`filewright: ${(error as Error).message}`);
  process.exit(1);
}

try {
  const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  child.on("error", fail);
  child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
} catch (error) {
  fail(error);
}
