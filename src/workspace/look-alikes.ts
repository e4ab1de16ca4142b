import { basename, dirname, join } from "node:path";
import { ToolError } from "../errors.ts";
import { nearNames } from "../text/wording.ts";
import { lstatIfPresent, namesIn, realPath } from "./paths.ts";
import type { Roots } from "./roots.ts";

/** What is left of a name once the differences that nobody can see or type are gone. */
function plainName(name: string): string {
  return name
    .normalize("NFC")
    .replace(/[\u00a0\u2007\u202f]/g, " ")
    .replace(/[\u2018\u2019\u02bc]/g, "'");
}

/** The one existing path that looks just like this missing one, if there is exactly one. */
export function lookAlike(path: string): string | undefined {
  if (lstatIfPresent(path)) return path;
  const folder = lookAlike(dirname(path));
  if (!folder) return undefined;
  const exact = join(folder, basename(path));
  if (lstatIfPresent(exact)) return exact;
  const wanted = plainName(basename(path));
  const [only, another] = namesIn(folder).filter((name) => plainName(name) === wanted);
  return only && !another ? join(folder, only) : undefined;
}

/** The error for a missing path, with names near to its first missing part. */
export function notFound(path: string, roots: Roots): ToolError {
  let missing = path;
  while (!lstatIfPresent(dirname(missing))) missing = dirname(missing);
  const folder = realPath(dirname(missing));
  const names = roots.canRead(folder) ? namesIn(folder) : [];
  const suggestions = nearNames(basename(missing).replace(/:.*/, ""), names)
    .map((name) => join(folder, name))
    .filter((near) => near !== missing && !roots.denies(near, lstatIfPresent(near)?.isDirectory() ?? false));
  const nextStep = suggestions.length
    ? `Did you mean ${suggestions.map((near) => roots.show(near)).join(" or ")}?`
    : "Find it with glob or list_files.";
  return new ToolError("not_found", `${roots.show(path)} does not exist. ${nextStep}`, { path, suggestions });
}
