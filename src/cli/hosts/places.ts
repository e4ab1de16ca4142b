// Where hosts keep their files.
import { isAbsolute, join } from "node:path";
import { exists, namesIn } from "../../files/lookup.ts";
import { isWithin, pathFrom } from "../../files/paths.ts";
import { peekAt } from "../../files/peek.ts";
import { homeFolder, userDataFolder, userSettingsFolder } from "../../platform/home.ts";
import { system } from "../../platform/system.ts";

export interface FileLocation {
  /** Absolute, or else relative to the project. */
  path: string;
  /** Another name under which the host reads it. */
  otherPath?: string;
}

function folderFrom(variable: string): string | undefined {
  const named = process.env[variable];
  return named && isAbsolute(named) ? named : undefined;
}

export function claudeCodeFolder(): string {
  return folderFrom("CLAUDE_CONFIG_DIR") ?? join(homeFolder(), ".claude");
}

/** Installed as a Windows package, it keeps its settings in a folder of that package's. */
export function claudeDesktopFolder(): string {
  const packages = join(userDataFolder(), "Packages");
  const packaged = (system.hasDriveLetters ? namesIn(packages) : [])
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages, name, "LocalCache/Roaming/Claude"));
  return packaged.find(exists) ?? join(userSettingsFolder(), "Claude");
}

export function codexFolder(): string {
  return folderFrom("CODEX_HOME") ?? join(homeFolder(), ".codex");
}

export function geminiFolder(): string {
  return join(folderFrom("GEMINI_CLI_HOME") ?? homeFolder(), ".gemini");
}

/** Zed does not use macOS's folder of settings, which is the one that no variable moves. */
export function zedFolder(): string {
  return join(system.settingsFolder.variable ? userSettingsFolder() : join(homeFolder(), ".config"), "zed");
}

export function isInProject({ path }: FileLocation): boolean {
  return !isAbsolute(path);
}

/** Of a file's two names, this takes the one that has our entry, or else the one that is there. */
export function locate(place: FileLocation, project: string): string {
  if (!isInProject(place)) return place.path;
  const [usual, other] = [join(project, place.path), place.otherPath && join(project, place.otherPath)];
  return other && (peekAt(other)?.includes('"filewright"') || (exists(other) && !exists(usual))) ? other : usual;
}

/** Relative to the project, or else to the home folder. */
export function shownPath(path: string, project?: string): string {
  const home = homeFolder();
  if (project && project !== home && path !== project && isWithin(project, path)) return pathFrom(project, path);
  return home !== "/" && path !== home && isWithin(home, path) ? `~/${pathFrom(home, path)}` : path;
}
