// What a call can see or change, as far as its arguments tell. The scheduler lets calls pass a change that is held up.
import { basename } from "node:path";
import { lstatIfPresent, realPath, realPathOfEntry } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { parseAddress } from "../../workspace/address.ts";
import type { Roots } from "../../workspace/paths/roots.ts";
import type { Order } from "./tool.ts";

/** Files, and folders with all that they hold. Undefined stands for everything. */
export type Footprint = string[] | undefined;

/** A search of one folder also obeys the ignore files above it. */
const IGNORE_FILE = /^\.(git|rg)?ignore$/;

export function overlap(a: Footprint, b: Footprint): boolean {
  if (!a || !b || [...a, ...b].some((path) => IGNORE_FILE.test(basename(path)))) return true;
  return a.some((one) => b.some((other) => isWithin(one, other) || isWithin(other, one)));
}

function pathsBehind(input: string | undefined, order: Order, roots: Roots): Footprint {
  if (input === undefined) return undefined;
  // A change goes to exactly the name that it gives.
  const path = order === "change" ? input : parseAddress(input, roots).path;
  // `#Cart.add` looks in every root.
  if (path === "") return undefined;
  const named = roots.absolute(path);
  const real = realPath(named);
  const stats = lstatIfPresent(real);
  // A read of a missing name may find a look-alike, and a file with hard links has names that we do not know.
  if (stats ? stats.isFile() && stats.nlink > 1n : order !== "change") return undefined;
  return [roots.absolute(input), named, realPathOfEntry(named), real];
}

export function footprintOf(inputs: (string | undefined)[] | undefined, order: Order, roots: Roots): Footprint {
  try {
    const each = inputs?.map((input) => pathsBehind(input, order, roots));
    return each?.every((paths) => paths !== undefined) ? each.flat() : undefined;
  } catch {
    // The call will report its bad path itself.
    return undefined;
  }
}
