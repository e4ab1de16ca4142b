// The grammars parse C, C++ and C# without expanding macros, so what misleads them most is blanked. Offsets stay true.
import type { Span } from "./lines.ts";

const MACRO = String.raw`(?:__[a-z]\w*|_?[A-Z][A-Z\d_]{2,})`;
const MARKING_MACROS = new RegExp(
  [
    // int __init start(void), char __user *name
    String.raw`(?<=\b(?:void|bool|char|short|int|long|float|double) )${MACRO}(?=\s+(?:\w|\*+\w))`,
    // void f() const LOCKS(mutex) {, namespace a VISIBILITY(default) {
    String.raw`(?<=(?:\)|\bconst|\bnamespace \w+)(?: |\r?\n +))${MACRO}(?:\([^()]*\))?(?=\s*\{)`,
    // class EXPORT Name {
    String.raw`(?<=\bclass )${MACRO}(?= \w+\s*(?:final\s*)?[:{])`,
    // Q_OBJECT or __BEGIN_DECLS, alone in its paragraph
    String.raw`(?<=^[ \t]{0,8})[A-Z\d]*_[A-Z\d_]+(?=\r?\n(?:\r?\n|\s*(?:public|private|protected):))`,
  ].join("|"),
  "gm",
);
const CONDITIONAL = /^[ \t]*#[ \t]*(if|el|endif)(?:.*\\\r?\n)*(?:(?!\/\*).)*/gm;

export function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

/** Without the macros that only mark a declaration. */
export function withoutMarkingMacros(text: string): string {
  return text.replace(MARKING_MACROS, blank);
}

/** Whether a branch leaves a bracket or a signature open, so that the next branch opens it a second time. */
function endsOpen(branch: string): boolean {
  const count = (brackets: RegExp): number => branch.match(brackets)?.length ?? 0;
  return count(/[{(]/g) !== count(/[})]/g) || /^[^#\n]*\)$/.test(branch.trimEnd().split("\n").at(-1) ?? "");
}

/** Without `#if` and its kin. All branches stay, unless they cannot follow each other: then the first does. */
export function withoutConditionals(text: string): string {
  const blanked: Span[] = [];
  const open: { branchFrom: number; skippedFrom?: number }[] = [];
  for (const { 0: directive, 1: word, index: from } of text.matchAll(CONDITIONAL)) {
    const to = from + directive.length;
    const current = word === "endif" ? open.pop() : open.at(-1);
    if (word === "if") open.push({ branchFrom: to });
    if (word === "el" && current) {
      if (endsOpen(text.slice(current.branchFrom, from))) current.skippedFrom ??= from;
      current.branchFrom = to;
    }
    const start = word === "endif" ? (current?.skippedFrom ?? from) : from;
    while ((blanked.at(-1)?.from ?? -1) >= start) blanked.pop();
    blanked.push({ from: start, to });
  }
  const parts = blanked.map(
    ({ from, to }, at) => text.slice(blanked[at - 1]?.to ?? 0, from) + blank(text.slice(from, to)),
  );
  return parts.join("") + text.slice(blanked.at(-1)?.to ?? 0);
}
