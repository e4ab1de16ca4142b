import { diffArrays } from "diff";

/** Old lines from `oldStart` up to `oldEnd`, and the new lines that take their place. */
export interface Difference {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** Past these, all that lies between the first and last difference counts as one, which is still correct. */
const EFFORT = { maxEditLength: 2000, timeout: 250 };

export function differences(oldLines: string[], newLines: string[]): Difference[] {
  const shorter = Math.min(oldLines.length, newLines.length);
  let head = 0;
  while (head < shorter && oldLines[head] === newLines[head]) head++;
  let tail = 0;
  while (tail < shorter - head && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  const all = { oldStart: head, oldEnd: oldLines.length - tail, newStart: head, newEnd: newLines.length - tail };
  const [removed, added] = [oldLines.slice(head, all.oldEnd), newLines.slice(head, all.newEnd)];
  const parts = removed.length * added.length > 2 ? diffArrays(removed, added, EFFORT) : undefined;
  if (!parts) return removed.length + added.length > 0 ? [all] : [];

  const found: Difference[] = [];
  let open: Difference | undefined;
  let [oldAt, newAt] = [head, head];
  for (const part of parts) {
    if (!part.added && !part.removed) open = undefined;
    else if (!open) {
      open = { oldStart: oldAt, oldEnd: oldAt, newStart: newAt, newEnd: newAt };
      found.push(open);
    }
    if (!part.added) oldAt += part.count;
    if (!part.removed) newAt += part.count;
    if (open) Object.assign(open, { oldEnd: oldAt, newEnd: newAt });
  }
  return found;
}
