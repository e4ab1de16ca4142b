// The `type` argument of a search: one of ripgrep's file types, or else an extension.
import { basename } from "node:path";
import { ToolError } from "../errors.ts";
import { globMatcher, type Matcher } from "./path-matchers.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Search } from "./search.ts";

export interface FileType {
  /** The flags that make a walk keep to the type. */
  flags: string[];
  /** ripgrep applies those flags only in a walk, so other files are tested with this. */
  matches: Matcher;
  /** Call this if no file has the type: a name that is neither a type nor an extension in use is a mistake. */
  refuseIfUnknown(): void;
}

/** The globs of each file type, read once from `rg --type-list`. */
let globsByType: Map<string, string[]> | undefined;

async function readTypes(search: Search): Promise<Map<string, string[]>> {
  const types = new Map<string, string[]>();
  const addLine = (line: string): void => {
    const [name = "", ...globs] = line.trim().split(/[:,] /);
    types.set(name, globs);
  };
  await search.ripgrep(["--type-list"], splitRecords("\n", addLine));
  return types.set("all", [...types.values()].flat());
}

export async function fileTypeOf(search: Search, type: string): Promise<FileType> {
  const name = /^(?:\*?\.)?([\w+-]{1,100})$/.exec(type)?.[1];
  if (!name) {
    throw new ToolError("invalid_arguments", "type takes one name, such as ts, py, go or rust. For more, pass glob.");
  }
  globsByType ??= await readTypes(search);
  const known = globsByType.get(type.toLowerCase());
  const matchers = (known ?? [`*.${name}`]).map((glob) => globMatcher(glob));
  return {
    flags: known ? [`--type=${name.toLowerCase()}`] : [`--type-add=named:*.${name}`, "--type=named"],
    matches: (path) => matchers.some((matches) => matches(basename(path))),
    refuseIfUnknown() {
      if (known || globsByType?.values().some((globs) => globs.includes(`*.${name}`))) return;
      const nextStep = "Use a type such as ts, py, go or rust, or pass glob instead.";
      throw new ToolError(
        "invalid_arguments",
        `${name} is an unrecognized file type, and no file ends in .${name}. ${nextStep}`,
      );
    },
  };
}
