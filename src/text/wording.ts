// Helpers for writing messages and notes.
import { distance } from "fastest-levenshtein";
import { MIB } from "../limits.ts";
import { clip } from "./characters.ts";

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function sizeInWords(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const [unit, size] = bytes < MIB ? ["KiB", 1024] : bytes < 1024 * MIB ? ["MiB", MIB] : ["GiB", 1024 * MIB];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}

/** Quotes a caller's text, escaped and shortened so that a message can safely repeat it. */
export function quoted(text: string): string {
  return JSON.stringify(clip(text, 200));
}

/** Joins the first `max` items with commas, and says how many more there are. */
export function listed(items: readonly (string | number)[], max = 20): string {
  const more = items.length > max ? ` and ${items.length - max} more` : "";
  return items.slice(0, max).join(", ") + more;
}

/** The names of which `wanted` may be a misspelling, nearest first. */
export function nearNames(wanted: string, names: Iterable<string>, max = 3): string[] {
  const target = wanted.slice(0, 255).toLowerCase();
  const stem = (name: string): string => name.replace(/(?<=.)\.[^.]*$/, "");
  const tolerance = Math.max(1, Math.floor(target.length / 3));
  return [...new Set(names)]
    .map((name) => {
      const lower = name.toLowerCase();
      const edits = distance(target, lower);
      return { name, edits: stem(lower) === stem(target) ? Math.min(edits, tolerance) : edits };
    })
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, max)
    .map(({ name }) => name);
}

/** Below this many bytes saved, a model is better off with whole paths. */
const MIN_SAVING = 100;

/** The folder, with its slash, that is worth saying once for all of these paths. It is "" if there is none. */
export function commonFolder(paths: string[]): string {
  const [first = ""] = paths;
  let folder = first.slice(0, first.lastIndexOf("/") + 1);
  while (!paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder.length * (paths.length - 1) >= MIN_SAVING ? folder : "";
}
