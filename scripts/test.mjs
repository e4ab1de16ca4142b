import { spawnSync } from "node:child_process";
import { bun, ensureBuilt, project } from "./ensure-built.mjs";

ensureBuilt();
// Set here as well as in client.ts, since Bun starts a child with no `env` in the environment that it began with.
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
const args = ["test", "--timeout=60000", ...process.argv.slice(2)];
process.exit(spawnSync(bun, args, { cwd: project, stdio: "inherit", env }).status ?? 1);
