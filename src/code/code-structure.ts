// The structure of a file of code, as much of it as can be told where it does not parse.
import type { Parser } from "web-tree-sitter";
import { declarationsUnder } from "./declarations.ts";
import { parsable } from "./grammar-gaps.ts";
import type { CodeLanguage } from "./languages.ts";
import { paragraphsOf } from "./layout.ts";
import { Lines, type Span } from "./lines.ts";
import { parse, parserFor } from "./parser.ts";
import { blank } from "./preprocessor.ts";
import type { Rules } from "./rules/rule.ts";
import { RULES } from "./rules/table.ts";
import { type Declaration, type Structure, without } from "./structure.ts";
import { faultsIn } from "./tree-faults.ts";

interface Found extends Pick<Structure, "declarations" | "comments"> {
  faults: Span[];
}

function find(parser: Parser, rules: Rules, lines: Lines, part?: Span): Found {
  const only = part && {
    startIndex: part.from,
    endIndex: part.to,
    startPosition: lines.pointAt(part.from),
    endPosition: lines.pointAt(part.to),
  };
  const tree = parse(parser, lines.text, { only });
  try {
    return { ...declarationsUnder(tree.rootNode, rules, lines), faults: [...faultsIn(tree, lines.text)] };
  } finally {
    tree.delete();
  }
}

/** Declarations by where their names stand. */
type Places = Map<number, Declaration>;

/** Adds what a second parse has found, or has found better. */
function merge(places: Places, again: Found): void {
  for (const each of again.declarations) {
    const first = places.get(each.nameAt);
    if (!first && each.kind !== "member") places.set(each.nameAt, each);
    if (first?.unsure && !each.unsure) places.set(each.nameAt, { ...each, name: first.name });
  }
}

/** The text with the bodies of broken functions emptied and closed, so that they cannot hide what follows them. */
function withBodiesClosed(text: string, broken: Declaration[]): string {
  let closed = "";
  for (const { signature, to } of broken) {
    const inside = text.indexOf("{", (signature[0]?.to ?? to) - 1) + 1;
    if (inside <= closed.length || inside >= to) continue;
    closed += `${text.slice(closed.length, inside)}${blank(text.slice(inside, to - 1))}}`;
  }
  return closed + text.slice(closed.length);
}

/** Only what stands at the margin, and the comments. With a block left open inside it, a declaration parses only so. */
function marginOf({ text, written }: Lines, comments: Span[]): Lines {
  let margin = "";
  for (const { 0: line, index } of text.matchAll(/^[ \t].*/gm)) {
    for (const { from, to } of without({ from: index, to: index + line.length }, comments)) {
      margin += text.slice(margin.length, from) + " ".repeat(to - from);
    }
  }
  return new Lines(margin + text.slice(margin.length), written);
}

/** One error can derail the parser for the rest of the file, so it gets more tries at what follows. */
function recovered(found: Found, lines: Lines, parser: Parser, rules: Rules): Declaration[] {
  const { faults, comments, declarations } = found;
  const places: Places = new Map(declarations.map((each) => [each.nameAt, each]));
  const unsure = declarations.filter((each) => each.unsure);
  const broken = unsure.filter(({ kind }) => kind === "function");
  const closed = withBodiesClosed(lines.text, broken);
  if (closed !== lines.text) merge(places, find(parser, rules, new Lines(closed, lines.written)));
  for (const each of broken) places.set(each.nameAt, each);
  const derailed = [...faults, ...unsure].filter(({ from, to }) => lines.numberAt(from) < lines.numberAt(to));
  const margin = marginOf(lines, comments);
  for (const paragraph of paragraphsOf(lines.text)) {
    const inComment = without({ from: paragraph.from - 1, to: paragraph.from }, comments).length === 0;
    const isDerailed = derailed.some(({ from, to }) => from < paragraph.to && paragraph.from < to);
    if (!isDerailed || inComment) continue;
    const alone = find(parser, rules, lines, paragraph);
    merge(places, alone);
    if (alone.faults.length === 0) continue;
    for (const each of find(parser, rules, margin, paragraph).declarations) {
      if (each.kind === "function" && !places.has(each.nameAt)) places.set(each.nameAt, { ...each, unsure: true });
    }
  }
  return [...places.values()].sort((a, b) => a.from - b.from);
}

export async function structureOfCode(language: CodeLanguage, text: string): Promise<Structure> {
  const parser = await parserFor(language);
  const rules = RULES[language];
  const lines = new Lines(text);
  const prepared = new Lines(parsable(language, text), text);
  const found = find(parser, rules, prepared);
  const { comments, faults } = found;
  if (!faults[0]) return { lines, comments, declarations: found.declarations };
  const declarations = recovered(found, prepared, parser, rules);
  return { lines, comments, declarations, errorLine: lines.numberAt(Math.min(faults[0].from, text.length - 1)) };
}
