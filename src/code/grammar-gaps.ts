// Everyday code that a grammar rejects is reworded into code that it accepts. Offsets stay true.
import type { CodeLanguage } from "./languages.ts";
import { blank, withoutConditionals } from "./preprocessor.ts";

type Rewording = (text: string) => string;

/** Puts `word` in place of each match, or of what follows its first group, and fills up with spaces. */
function reword(pattern: RegExp, word = ""): Rewording {
  return (text) =>
    text.replace(pattern, (match, group) => {
      const kept = typeof group === "string" ? group : "";
      return kept + word + blank(match.slice(kept.length + word.length));
    });
}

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
/** Not for C++, whose standard library has variables of these names. */
const KERNEL_MARKS =
  /(?<!define\s|undef\s)\b__(?:read_mostly|ro_after_init|init(?:data|const)?|exit|user|iomem|rcu|percpu|force|packed|visible|maybe_unused)\b(?!\()/g;

const C_FAMILY: Rewording[] = [
  withoutConditionals,
  // API_EXPORT int f(void)
  reword(
    /^(?:[A-Z_][A-Z\d_]{4,}|__[a-z]\w{2,})(?=[ \t](?:void|bool|char|int|long|unsigned|double|const)\b)/gm,
    "const",
  ),
  reword(MARKING_MACROS),
  // list_for_each(item, list) {
  reword(/([;{}):/]\s*[ \t])\w*(?:for_?each|FOR_?EACH)\w*(?= ?\([^)])/g, "while"),
  // container_of(item, struct node, link)
  reword(/([(,]\s*)(?:struct|union|unsigned)(?= \w+,)/g),
  // va_arg(list, char *)
  reword(/(\bva_arg ?\(\w+, ?)[\w *]+(?=\))/g, "_"),
  // The grammar takes a `//` comment after a macro for part of its value.
  (text) =>
    text.replace(
      /^([ \t]*#[ \t]*define(?:[^"\n/]|"[^"\n]*"|\/(?![/*]))*)\/\/..(.*)/gm,
      (_, macro, rest) => `${macro}/*${blank(rest)}*/`,
    ),
];

/** JSX takes a bare `&` in text and attributes, and its grammar does not. In code, `|` fits wherever `&` does. */
const withoutAmpersands: Rewording = (text) => text.replaceAll("&", "|");

/** Makes a plain name of each match, which the grammar would take for a keyword. */
function asName(pattern: RegExp): Rewording {
  return (text) => text.replace(pattern, (word) => word.toUpperCase());
}

/** After a line with no semicolon, `in_stock` or a member named `in` is taken for the operator. */
const namesLikeIn = asName(/\bin(?=(?:stanceof)?[_$\d]|\??:)/g);

const TYPESCRIPT: Rewording[] = [
  namesLikeIn,
  // abstract: string, [symbol: string], n < unique.length
  asName(/\b(?:(?:abstract|symbol)(?=\??:)|unique\b(?!\s+symbol))/g),
  // interface A<in out T>
  reword(/([<,] ?)(?:in out|in|out)(?= [A-Z]\w*(?:[,>]| =| extends))/g),
  // export { default } from "a" with { type: "json" }
  reword(/(\bfrom ["'][^"'\n]*["']) with \{[^{}]*\}/g),
  // export type * from "a"
  reword(/^(export )type(?= \*)/gm),
  // import("a").B<C>, f<typeof import("a")>()
  reword(/\bimport\((?:"[\w@./-]+"|'[\w@./-]+')\)/g, "_"),
  // sql<Row[]>`…`, styled.div<{ onPick: () => void }>`…`
  reword(/([\w)])<(?:[^`<>{}/]|\{[^`{}]*\}|<[^`<>{}]*>)+>(?=`)/g),
];

const REWORDINGS: Partial<Record<CodeLanguage, Rewording[]>> = {
  C: [...C_FAMILY, reword(KERNEL_MARKS)],
  "C++": C_FAMILY,
  "C#": [withoutConditionals],
  JavaScript: [namesLikeIn, withoutAmpersands],
  TypeScript: TYPESCRIPT,
  TSX: [...TYPESCRIPT, withoutAmpersands],
};

/** The text to hand to the language's parser. */
export function parsable(language: CodeLanguage, text: string): string {
  return (REWORDINGS[language] ?? []).reduce((reworded, next) => next(reworded), text);
}
