import { spawn } from "node:child_process";
import { binary, ensureBuilt } from "./ensure-built.mjs";

ensureBuilt();
const server = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.kill(signal));
server.on("exit", (code) => process.exit(code ?? 1));
