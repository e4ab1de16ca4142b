import { spawnSync } from "node:child_process";
import { bun, ensureBuilt, project } from "./ensure-built.mjs";

ensureBuilt();
// client.ts sets this too, but on Bun a child spawned without `env` gets the environment from before that change.
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
const args = ["test", "--timeout=60000", ...process.argv.slice(2)];
process.exit(spawnSync(bun, args, { cwd: project, stdio: "inherit", env }).status ?? 1);
