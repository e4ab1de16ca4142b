import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { isWindows } from "./runtime.ts";

export function userCacheFolder(): string {
  const named = isWindows ? process.env.LOCALAPPDATA : process.env.XDG_CACHE_HOME;
  if (named && isAbsolute(named)) return named;
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
}
