// The grammars of C, C++ and C# take `#if` only between whole statements, so it is blanked. Offsets stay true.
import type { Span } from "./lines.ts";

const CONDITIONAL = /^[ \t]*#[ \t]*(if|el|endif)(?:.*\\\r?\n)*(?:(?!\/\*).)*/gm;

export function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

/** Whether a branch leaves a bracket or a signature open, so that the next branch opens it a second time. */
function endsOpen(branch: string): boolean {
  const count = (brackets: RegExp): number => branch.match(brackets)?.length ?? 0;
  return count(/[{(]/g) !== count(/[})]/g) || /^[^#\n]*\)$/.test(branch.trimEnd().split("\n").at(-1) ?? "");
}

/**
 * Without `#if` and its kin. All branches stay, unless they cannot follow each other: then the first does.
 * An `#if` that is never ended stays too, for the parser to find fault with.
 */
export function withoutConditionals(text: string): string {
  const blanked: Span[] = [];
  const open: { from: number; branchFrom: number; skippedFrom?: number }[] = [];
  for (const { 0: directive, 1: word, index: from } of text.matchAll(CONDITIONAL)) {
    const to = from + directive.length;
    const current = word === "endif" ? open.pop() : open.at(-1);
    if (word === "if") open.push({ from, branchFrom: to });
    if (word === "el" && current) {
      if (endsOpen(text.slice(current.branchFrom, from))) current.skippedFrom ??= from;
      current.branchFrom = to;
    }
    const start = word === "endif" ? (current?.skippedFrom ?? from) : from;
    while ((blanked.at(-1)?.from ?? -1) >= start) blanked.pop();
    blanked.push({ from: start, to });
  }
  const unended = new Set(open.map(({ from }) => from));
  const holes = blanked.filter(({ from }) => !unended.has(from));
  const parts = holes.map(({ from, to }, at) => text.slice(holes[at - 1]?.to ?? 0, from) + blank(text.slice(from, to)));
  return parts.join("") + text.slice(holes.at(-1)?.to ?? 0);
}
