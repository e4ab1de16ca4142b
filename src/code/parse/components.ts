// Finds the code in a Vue or Svelte component, which is otherwise markup.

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
export function scriptsOnly(text: string): string {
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
