import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bun, ensureBuilt, project } from "./ensure-built.mjs";

ensureBuilt();
// client.ts sets this too, but on Bun a child spawned without `env` gets the environment from before that change.
// A test that names no state folder must not reach the user's own history.
const history = mkdtempSync(join(tmpdir(), "filewright-history-"));
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", XDG_STATE_HOME: history };
const args = ["test", "--timeout=60000", ...process.argv.slice(2)];
const { status } = spawnSync(bun, args, { cwd: project, stdio: "inherit", env });
rmSync(history, { recursive: true, force: true });
process.exit(status ?? 1);
