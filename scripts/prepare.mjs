// npm runs this before it packs the project, which an install from git does too.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { bun, ensureBuilt, project, run } from "./ensure-built.mjs";

/**
 * For `npm install -g` from git, npm first runs an inner `npm install` in a temporary clone. That install inherits
 * `global`, so it links the clone into the global folder, and npm would then unpack the package through the link, over
 * the clone itself. This replaces the link with an empty folder.
 */
function undoLinkToTemporaryClone() {
  const { npm_config_global, npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall } = process.env;
  if (npm_config_global !== "true" || !prefix || isInnerInstall || !basename(project).startsWith("git-clone")) return;
  const link = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules/filewright");
  if (!existsSync(link) || realpathSync(link) !== realpathSync(project)) return;
  unlinkSync(link);
  mkdirSync(link);
}

ensureBuilt();
run(bun, ["scripts/build-client.ts"]);
undoLinkToTemporaryClone();
