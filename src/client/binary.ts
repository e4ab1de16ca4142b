// Finds the binary that was installed with this package.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { familySync, MUSL } from "detect-libc";
import { FilewrightError } from "./error.ts";

/** This platform's name among a release's binaries and packages, such as `linux-x64-musl`. */
export function thisTarget(): string {
  return `${process.platform}-${process.arch}${familySync() === MUSL ? "-musl" : ""}`;
}

/** A clone or a tarball holds the binary itself. From a registry, it comes in an optional package for the platform. */
export function findBinary(): string {
  const file = process.platform === "win32" ? "filewright.exe" : "filewright";
  const built = fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));
  if (existsSync(built)) return built;
  const name = `filewright-${thisTarget()}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/${file}`);
  } catch {
    throw new FilewrightError(
      "disconnected",
      `The package ${name}, which holds the binary, is not installed. Install filewright again with its optional dependencies, or build it from source if there is none for this platform.`,
    );
  }
}
