// TEMPORARY: use parseAddress and possibleSplits in workspace/address.ts
import { tryStat } from "../../files/lookup.ts";
import { possibleSplits } from "../address.ts";

export { possibleSplits };
export const MAX_SPLITS = 32;

export function splitAfterFile(input: string, absolute: (path: string) => string): [string, string] | undefined {
  return possibleSplits(input).find(([path]) => tryStat(absolute(path), { follow: true })?.isDirectory() === false);
}
