// Which runtime and system this is, and the small differences between Bun and Deno.
import { join, parse } from "node:path";
import type { SQLInputValue, StatementSync } from "node:sqlite";

export const isDeno: boolean = "Deno" in globalThis;
export const isCompiled: boolean = !isDeno && Bun.isStandaloneExecutable;
export const isLinux: boolean = process.platform === "linux";
export const isWindows: boolean = process.platform === "win32";

/** The command line that starts another filewright process the way this one was started: as a binary or from source. */
export function selfCommand(...args: string[]): [string, ...string[]] {
  if (isCompiled) return [process.execPath, ...args];
  return [process.execPath, ...(isDeno ? ["run", "-A"] : []), join(import.meta.dirname, "../main.ts"), ...args];
}

/**
 * Returns the working directory and changes to the file system's root. Otherwise an import that was not bundled would
 * load from the `node_modules` of the project being served.
 */
export function leaveWorkingDirectory(): string {
  const directory = process.cwd();
  process.chdir(parse(directory).root);
  return directory;
}

/** Forces a garbage collection, for use after work that allocated a lot. */
export function collectGarbage(): void {
  if (isDeno) {
    // V8 defines `gc` only in contexts that are created after this flag is set.
    process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
    process.getBuiltinModule("node:vm").runInNewContext("gc()");
  } else Bun.gc(true);
}

/** Starts a collection that runs beside the program, and usually looks only at new objects. */
export function collectYoungGarbage(): void {
  if (!isDeno) Bun.gc(false);
}

/** Makes code run `factor` times as often as usual before it is compiled. Deno has no such setting. */
export function delayCompiling(factor: number): void {
  if (!isDeno) Bun.unsafe.setJITPolicy(factor);
}

/** Yields a SQLite statement's rows one at a time, and throws if the statement fails partway. */
export function* iterateRows(statement: StatementSync, parameters: SQLInputValue[]): Generator<unknown> {
  yield* statement.iterate(...parameters);
  // Deno's iterator stops silently at an error, and only `all` reports it. Running `all` is affordable here, because
  // the caller has already accepted every row.
  if (isDeno) statement.all(...parameters);
}

export function numberFromEnv(name: string, fallback: number): number {
  const text = process.env[name] ?? "";
  return /^\d+$/.test(text) ? Number(text) : fallback;
}
