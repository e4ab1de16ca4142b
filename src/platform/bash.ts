import { existsSync } from "node:fs";
import { join } from "node:path";
import { isWindows } from "./runtime.ts";

/** The bash to run. The one on a Windows PATH is usually WSL's, which sees other files, so Git's comes first. */
export function bashProgram(): string {
  const fromGit = isWindows && join(process.env.ProgramFiles ?? "", "Git/bin/bash.exe");
  return fromGit && existsSync(fromGit) ? fromGit : "bash";
}

/** A bash word for the working directory, as this system's other programs spell it. */
export const WORKING_DIRECTORY_WORD: string = isWindows ? '"$(pwd -W)"' : '"$PWD"';
