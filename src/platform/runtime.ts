import { join, parse } from "node:path";

export const isDeno: boolean = "Deno" in globalThis;
export const isCompiled: boolean = !isDeno && Bun.isStandaloneExecutable;
export const isLinux: boolean = process.platform === "linux";
export const isWindows: boolean = process.platform === "win32";
/** Whether this system's usual file systems take `A` and `a` for one name. */
export const namesIgnoreCase: boolean = isWindows || process.platform === "darwin";

const here = import.meta.dirname;

/** Where a file listed in an `assets.json` can be read, given its path from the top of the project. */
export function assetPath(path: string): string {
  return isCompiled ? join(here, "assets", path) : join(here, "../..", path);
}

/** The command line that starts another filewright of the same kind as this one. */
export function selfCommand(...args: string[]): [string, ...string[]] {
  if (isCompiled) return [process.execPath, ...args];
  return [process.execPath, ...(isDeno ? ["run", "-A"] : []), join(here, "../main.ts"), ...args];
}

/**
 * Returns the working directory and moves out of it: an import that was not bundled would otherwise load from the
 * `node_modules` of the project being served.
 */
export function leaveWorkingDirectory(): string {
  const directory = process.cwd();
  process.chdir(parse(directory).root);
  return directory;
}
