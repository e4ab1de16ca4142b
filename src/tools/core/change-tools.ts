// What the tools that change files have in common.
import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { lstatIfPresent } from "../../files/lookup.ts";
import { isSelector } from "../../text/selector.ts";
import { quoted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { splitAfterFile } from "../../workspace/paths/suffix.ts";
import { boolean, string } from "./schema.ts";

export const dryRunArgument = v.optional(boolean(), false);
export const changeArguments = { revision: v.optional(string()), dry_run: dryRunArgument };
export const validateArgument = v.optional(boolean("Refuse new syntax errors"), false);

/** Files whose suffix may name a member or a table, and not only lines. */
const CONTAINER = /\.(zip|jar|tar|tgz|gz|sqlite3?|db3?)$/i;

/** The real path that a change to `input` goes to. With `entry`, a symlink there is itself the thing to change. */
export function pathToChange(
  input: string,
  { workspace: { roots }, session }: Call,
  options?: { entry: boolean },
): string {
  let path: string;
  try {
    path = roots.forWriting(input, session, options);
  } catch (error) {
    throw roots.errorAbout(input, error);
  }
  const [file, suffix] = (!lstatIfPresent(path) && splitAfterFile(input, (each) => roots.absolute(each))) || [];
  if (file && suffix && (isSelector(suffix) || CONTAINER.test(file))) {
    throw new ToolError(
      "invalid_arguments",
      `Selectors such as ${quoted(suffix)} are for reading. To change ${roots.show(file)}, name it alone.`,
      { path: roots.absolute(file) },
    );
  }
  return path;
}
