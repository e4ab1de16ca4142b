// The user's home, cache and data folders. In many containers there is no home, or one that cannot be written.
import { existsSync, lstatSync, mkdirSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { hasPermission } from "./file-system.ts";
import { isWindows, numberFromEnv } from "./runtime.ts";
import { type System, system } from "./system.ts";

/** With no `HOME` and no passwd entry this is `/`, which is also what Docker gives such a user. */
export function homeFolder(): string {
  try {
    return homedir() || "/";
  } catch {
    return "/";
  }
}

function canCreate(path: string): boolean {
  return existsSync(path) || dirname(path) === path ? hasPermission("write", path) : canCreate(dirname(path));
}

/** We run programs from this folder, so it must be ours, and no other user may write to it. */
function privateTemporaryFolder(): string {
  const folder = join(tmpdir(), `filewright-${process.getuid?.()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  const isOurs = stats.isDirectory() && stats.uid === process.getuid?.() && !(stats.mode & 0o022);
  return isOurs ? folder : mkdtempSync(`${folder}-`);
}

export function defaultStateFolder(): string {
  const { variable, underHome } = system.cacheFolder;
  const named = process.env[variable];
  if (named && isAbsolute(named)) return join(named, "filewright");
  const home = homeFolder();
  const usual = join(home, underHome, "filewright");
  return isWindows || (home !== "/" && canCreate(usual)) || !canCreate(tmpdir()) ? usual : privateTemporaryFolder();
}

function userFolder({ variable, underHome }: System["settingsFolder"], env: NodeJS.ProcessEnv): string {
  const named = variable && env[variable];
  return named && isAbsolute(named) ? named : join(homeFolder(), underHome);
}

export function userDataFolder(env: NodeJS.ProcessEnv = process.env): string {
  return userFolder(system.dataFolder, env);
}

export function userSettingsFolder(): string {
  return userFolder(system.settingsFolder, process.env);
}

/** The history is no cache, so by default it is not in the state folder, which a cleaner may empty. */
export function defaultHistoryFolder(env: NodeJS.ProcessEnv = process.env): string {
  return join(userDataFolder(env), "filewright", "history");
}

export function historyQuotaMib(): number {
  return numberFromEnv("FILEWRIGHT_HISTORY_MIB", 2048) || 1;
}

/** The variables that give another process the same history and quota as this one has. */
export function historyVariables(): Record<string, string> {
  return { [system.dataFolder.variable]: userDataFolder(), FILEWRIGHT_HISTORY_MIB: `${historyQuotaMib()}` };
}
