import { spawnSync } from "node:child_process";
import { bun, ensureBuilt, project } from "./ensure-built.mjs";

ensureBuilt();
const args = ["test", "--timeout=60000", ...process.argv.slice(2)];
process.exit(spawnSync(bun, args, { cwd: project, stdio: "inherit" }).status ?? 1);
