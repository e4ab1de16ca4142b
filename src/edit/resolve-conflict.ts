// Resolves merge conflicts by deleting the markers and the sides that are not taken, so the lines that stay keep their bytes.

import { ToolError } from "../errors.ts";
import { isPaceDue } from "../pace.ts";
import { type Conflict, ConflictParser, type Side } from "../text/conflict-markers.ts";
import { withoutEnding } from "../text/newlines.ts";
import { formatRanges, subtractRanges } from "../text/ranges.ts";
import { listed } from "../text/wording.ts";
import { replaceLines } from "./commands.ts";
import type { TextDocument } from "./document.ts";
import type { Paced } from "./paced.ts";
import type { Replacement } from "./replacement.ts";

export const TAKES = ["ours", "theirs", "both", "base"] as const;
export type Take = (typeof TAKES)[number];

function sidesTaken(conflict: Conflict, take: Take): Side[] {
  const where = `The conflict at lines ${conflict.start}-${conflict.end}`;
  if (conflict.dividers) {
    const message = `${where} has ======= at lines ${listed(conflict.dividers)}, so its sides are unclear. Use replace_lines.`;
    throw new ToolError("ambiguous_match", message, { lines: conflict.dividers });
  }
  if (take === "both") return [conflict.ours, conflict.theirs];
  const side = conflict[take];
  if (side) return [side];
  const message = `${where} has no base. Take ours, theirs or both; git checkout --conflict=diff3 writes the base.`;
  throw new ToolError("invalid_arguments", message);
}

export function* findConflicts(fileName: string, document: TextDocument): Paced<ConflictParser> {
  const parser = new ConflictParser(fileName);
  for (let line = 1; line <= document.lineCount; line++) {
    if (isPaceDue(line)) yield [line, document.lineCount];
    parser.add(withoutEnding(document.text.slice(document.startOfLine(line), document.startOfLine(line + 1))));
  }
  return parser;
}

/** The conflict that holds `line`, or all of them if there is no line. */
export function conflictsAt(conflicts: Conflict[], line: number | undefined): Conflict[] {
  const chosen = conflicts.filter(({ start, end }) => line === undefined || (start <= line && line <= end));
  if (chosen.length > 0) return chosen;
  const places = listed(conflicts.map((conflict) => formatRanges([conflict])));
  throw new ToolError("no_match", `Line ${line} is in no conflict. Pass a line of ${places}, or omit start_line.`);
}

export function* resolveConflicts(document: TextDocument, conflicts: Conflict[], take: Take): Paced<Replacement[]> {
  const replacements: Replacement[] = [];
  for (const [index, conflict] of conflicts.entries()) {
    if (isPaceDue(index)) yield [index, conflicts.length];
    const kept = sidesTaken(conflict, take).filter(({ start, end }) => start <= end);
    for (const lines of subtractRanges([conflict], kept)) replacements.push(replaceLines(document, lines, ""));
  }
  return replacements;
}
