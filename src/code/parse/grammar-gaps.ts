// What a grammar is given in place of a file: a component's scripts without its markup, and valid, everyday code that
// the grammar rejects rewritten into code that it accepts. The length stays, so an index in the tree fits the original.
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { blank, subtractSpans, withBlanks } from "./source-lines.ts";

/** A component's own scripts start a line. Comments are matched so that a script inside one is passed over. */
const SCRIPT = /<!--.*?(?:-->|$(?!.))|^(<script\b(?:[^>"']|"[^"]*"|'[^']*')*>)(.*?)(?:<\/script\s*>|$(?!.))/gms;
const OTHER_LANGUAGE = /\b(lang=["']?(?![jt]sx?\b|typescript|["'])|type=["'][^"']*(json|template))/;

export function isComponent(language: CodeLanguage): language is "Vue" | "Svelte" {
  return language === "Vue" || language === "Svelte";
}

function scriptsIn(text: string): Span[] {
  return [...text.matchAll(SCRIPT)].flatMap(({ 1: tag, 2: code = "", index }) =>
    tag && !OTHER_LANGUAGE.test(tag) ? [{ start: index + tag.length, end: index + tag.length + code.length }] : [],
  );
}

/** Blanks all but the scripts. */
function scriptsOnly(text: string): string {
  return withBlanks(text, subtractSpans({ start: 0, end: text.length }, scriptsIn(text)));
}

/** What a grammar is given of a file. */
export function codeOf(language: CodeLanguage, text: string): string {
  return isComponent(language) ? scriptsOnly(text) : text;
}

/** Comments, styles and scripts, which are passed over, and the name in a component's tag. */
const ANY_MARKUP = String.raw`<!--.*?-->|<(?:style|script)\b.*?</(?:style|script)>|</?([A-Z][\w.]*)`;
/** The group that matches is code, and ends the match. */
const MARKUP_CODE = {
  // {{ a }}, :b="a", v-if="a"
  Vue: new RegExp(String.raw`${ANY_MARKUP}|\{\{(.*?)(?=\}\})|\s(?:v-|[:@#])[^\s=>]*=(?:"([^"]*)|'([^']*))`, "gs"),
  // {a}, {#if a}, use:a
  Svelte: new RegExp(
    String.raw`${ANY_MARKUP}|\{(?:[#:/@]\w+)?((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)|\s(?:use|transition|in|out|animate):(\w+)`,
    "gs",
  ),
};
const TEXT_IN_CODE = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*?(?:`|\$\{)|\}[^`{}]*(?:`|\$\{)/g;

/** Tells which words of a component are outside its scripts, and which of those are in an expression or name a tag. */
export function codeInMarkup(
  language: "Vue" | "Svelte",
  text: string,
): Record<"isMarkup" | "isCode", (word: Span) => boolean> {
  const scripts = scriptsIn(text);
  let code = "";
  for (const match of text.matchAll(MARKUP_CODE[language])) {
    const expression = match.slice(1).find(Boolean) ?? "";
    code = code.padEnd(match.index + match[0].length - expression.length) + expression.replace(TEXT_IN_CODE, blank);
  }
  return {
    isMarkup: (word) => !scripts.some(({ start, end }) => start <= word.start && word.start < end),
    isCode: ({ start }) => code[start] === text[start],
  };
}

type Workaround = (text: string) => string;

/** Replaces each match with `word`, padded with spaces. If the pattern has a group, that start of the match is kept. */
function replaceWith(pattern: RegExp, word = ""): Workaround {
  return (text) =>
    text.replace(pattern, (match, group) => {
      const kept = typeof group === "string" ? group : "";
      return kept + word + blank(match.slice(kept.length + word.length));
    });
}

const CONDITIONAL = /^[ \t]*#[ \t]*(if|el|endif)(?:.*\\\r?\n)*(?:(?!\/\*).)*/gm;

/** Whether a branch leaves a bracket or a signature open, so that the next branch opens it a second time. */
function endsOpen(branch: string): boolean {
  const count = (brackets: RegExp): number => branch.match(brackets)?.length ?? 0;
  return count(/[{(]/g) !== count(/[})]/g) || /^[^#\n]*\)$/.test(branch.trimEnd().split("\n").at(-1) ?? "");
}

/**
 * Blanks `#if`, `#else`, `#endif` and the like, which the grammars accept at best between whole statements.
 * The code of every branch is kept, unless the branches cannot follow each other: then only the first is. An `#if` with
 * no `#endif` is left in place, so that the parser reports it.
 */
function withoutConditionals(text: string): string {
  const blanked: Span[] = [];
  const open: { start: number; branchStart: number; skippedStart?: number }[] = [];
  for (const { 0: directive, 1: word, index: start } of text.matchAll(CONDITIONAL)) {
    const end = start + directive.length;
    const current = word === "endif" ? open.pop() : open.at(-1);
    if (word === "if") open.push({ start, branchStart: end });
    if (word === "el" && current) {
      if (endsOpen(text.slice(current.branchStart, start))) current.skippedStart ??= start;
      current.branchStart = end;
    }
    const blankStart = word === "endif" ? (current?.skippedStart ?? start) : start;
    while ((blanked.at(-1)?.start ?? -1) >= blankStart) blanked.pop();
    blanked.push({ start: blankStart, end });
  }
  const unended = new Set(open.map(({ start }) => start));
  return withBlanks(
    text,
    blanked.filter(({ start }) => !unended.has(start)),
  );
}

const MACRO = String.raw`(?:__[a-z]\w*|_?[A-Z][A-Z\d_]{2,})`;
const ATTRIBUTE_MACROS = new RegExp(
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
/** The Linux kernel's attribute macros. They are kept in C++, whose standard library has variables with these names. */
const KERNEL_ATTRIBUTES =
  /(?<!define\s|undef\s)\b__(?:read_mostly|ro_after_init|init(?:data|const)?|exit|user|iomem|rcu|percpu|force|packed|visible|maybe_unused)\b(?!\()/g;

const C_FAMILY: Workaround[] = [
  withoutConditionals,
  // API_EXPORT int f(void)
  replaceWith(
    /^(?:[A-Z_][A-Z\d_]{4,}|__[a-z]\w{2,})(?=[ \t](?:void|bool|char|int|long|unsigned|double|const)\b)/gm,
    "const",
  ),
  replaceWith(ATTRIBUTE_MACROS),
  // int f(int count UNUSED)
  replaceWith(/(\w[ *]+\w+ )(?:(?:[A-Z]+_)*UNUSED|__(?:[a-z]+_)?unused)(?=[,)])/g),
  // list_for_each(item, list) {
  replaceWith(/([;{}):/]\s*[ \t])\w*(?:for_?each|FOR_?EACH)\w*(?= ?\([^)])/g, "while"),
  // container_of(item, struct node, link)
  replaceWith(/([(,]\s*)(?:struct|union|unsigned)(?= \w+,)/g),
  // va_arg(list, char *)
  replaceWith(/(\bva_arg ?\(\w+, ?)[\w *]+(?=\))/g, "_"),
  // The grammar parses a `//` comment after a macro as part of the macro's value.
  (text) =>
    text.replace(
      /^([ \t]*#[ \t]*define(?:[^"\n/]|"[^"\n]*"|\/(?![/*]))*)\/\/..(.*)/gm,
      (_, macro, rest) => `${macro}/*${blank(rest)}*/`,
    ),
];

const CPP: Workaround[] = [
  // Qt's `Q_OBJECT` and `public slots:` would hide the method after them.
  replaceWith(/(\b(?:public|protected|private) )(?:slots|Q_SLOTS)(?= ?:)|\bQ_OBJECT\b/g),
  // void run(Options options = {})
  replaceWith(/(= ?)\{\}(?=[,)])/g, "0"),
];

/** `API_AVAILABLE(ios(13.0))` above a class. */
export const AVAILABILITY = /^(?:API|NS)_\w*AVAILABLE\w*\(.*\)(?=\s*@)/gm;

const OBJECTIVE_C: Workaround[] = [
  replaceWith(/^NS_ASSUME_NONNULL_\w+/gm),
  replaceWith(AVAILABILITY),
  // typedef NS_ENUM(NSInteger, Colour) {
  (text) =>
    text.replace(
      /\btypedef (?:NS|CF)_\w*(?:ENUM|OPTIONS)\([\w ]+,( *\w+)\)/g,
      (head, name) => `${"enum".padEnd(head.length - name.length - 1)}${name} `,
    ),
];

const WORKAROUNDS: Partial<Record<CodeLanguage, Workaround[]>> = {
  C: [...C_FAMILY, replaceWith(KERNEL_ATTRIBUTES)],
  "C++": [...C_FAMILY, ...CPP],
  "Objective-C": [...OBJECTIVE_C, ...C_FAMILY],
  "C#": [withoutConditionals],
  // The grammar takes every `&raw` for the start of `&raw const` or `&raw mut`.
  Rust: [replaceWith(/(&)raw\b(?!\s+(?:const|mut)\b)/g, "Raw")],
  Swift: [withoutConditionals],
  Vue: [scriptsOnly],
  Svelte: [scriptsOnly],
};

/** The text to hand to the language's parser. */
export function rewriteForParser(language: CodeLanguage, text: string): string {
  return (WORKAROUNDS[language] ?? []).reduce((rewritten, next) => next(rewritten), text);
}
