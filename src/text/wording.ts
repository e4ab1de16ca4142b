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

/** A caller's text, made safe and short enough to repeat in a message. */
export function quoted(text: string): string {
  return JSON.stringify(clip(text, 200));
}

/** The first few of a list, and how many are left. */
export function listed(items: readonly (string | number)[], most = 20): string {
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + more;
}

/** The names that `wanted` may be a slip for, nearest first. */
export function nearNames(wanted: string, names: Iterable<string>, most = 3): string[] {
  const target = wanted.slice(0, 255).toLowerCase();
  const stem = (name: string): string => name.replace(/(?<=.)\.[^.]*$/, "");
  const tolerance = Math.max(1, Math.floor(target.length / 3));
  return [...new Set(names)]
    .map((name) => {
      const lower = name.toLowerCase();
      const apart = distance(target, lower);
      return { name, apart: stem(lower) === stem(target) ? Math.min(apart, tolerance) : apart };
    })
    .filter(({ apart }) => apart <= tolerance)
    .sort((a, b) => a.apart - b.apart)
    .slice(0, most)
    .map(({ name }) => name);
}
