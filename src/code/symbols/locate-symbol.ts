// The lines that a symbol covers, with the comment above it that is its own, and what a caller who may replace them
// should know.
import { ToolError } from "../../errors.ts";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { LineRange } from "../../text/ranges.ts";
import { quoted } from "../../text/wording.ts";
import { ownsItsLines } from "../data/replace-key.ts";
import type { Declaration, SourceComment, Structure } from "../structure/structure.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { codeAround } from "./shared-lines.ts";

export interface SymbolQuery {
  symbol: string;
  /** Whether the symbol includes the comment above it. */
  withComment?: boolean;
  /** Whether its text will be written somewhere. The symbol must then name it truly, and its end must be certain. */
  toWrite?: boolean;
}

export interface FoundSymbol extends LineRange {
  /** The text alone of a key that shares a line with others, or of such a declaration if it is to be written. */
  excerpt?: string;
  /** Whether it is a class or the like in code, and so long that its outline serves better than its text. */
  isLongType?: boolean;
  notes: string[];
}

const LONG_TYPE_LENGTH = 16_000;

export function spanOfSymbol(declaration: Declaration, structure: Structure, { withComment }: SymbolQuery): Span {
  return { start: withComment ? startWithComment(declaration, structure) : declaration.start, end: declaration.end };
}

export function linesOf(declaration: Declaration, structure: Structure, query: SymbolQuery): FoundSymbol {
  const { lines } = structure;
  const { key } = declaration;
  const span = spanOfSymbol(declaration, structure, query);
  const [start, end] = [lines.lineAt(span.start), lines.lineAt(span.end - 1)];
  if (query.toWrite && declaration.isEndUncertain) {
    const message = `${quoted(query.symbol)} starts at line ${start}, but its end is uncertain: it may not stop at line ${end}. Nothing was written. Read it, then go by its lines or its text, as replace_lines and str_replace do.`;
    throw new ToolError("syntax_error", message, { line: start, column: 1 });
  }
  const { before, after } = key ? {} : codeAround(span, structure);
  const shared = [...new Set([...(before ? [start] : []), ...(after ? [end] : [])])];
  const isAlone = key ? !ownsItsLines(key, structure) : query.toWrite && shared.length > 0;
  const notes = shared.map((line) => `Line ${line} holds other code too, which is no part of the symbol.`);
  if (declaration.isEndUncertain)
    notes.push(`The declaration does not parse to its end, so it may not stop at line ${end}.`);
  return { start, end, excerpt: isAlone ? lines.slice(span) : undefined, notes };
}

export function linesOfSymbol(structure: Structure, query: SymbolQuery): FoundSymbol {
  const { declaration, notes } = chooseSymbol(structure, query.symbol, query.toWrite);
  const found = linesOf(declaration, structure, query);
  const { kind, start, end, bodyStart } = declaration;
  const isType = (kind === "type" || kind === "extension") && bodyStart !== undefined;
  const isLongType =
    isType &&
    end - start > LONG_TYPE_LENGTH &&
    structure.declarations.some((each) => each.kind === "function" && start < each.start && each.end <= end);
  return { ...found, isLongType, notes: [...found.notes, ...notes] };
}

function eitherPattern(patterns: RegExp[], flags = ""): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

/** A licence or a file's description. The comments that continue it are part of it. */
const FILE_HEADER = eitherPattern(
  [
    /^\W*(copyright\b|licen[sc]e:)|copyright (\(c\)|©|\d{4})|©\s*\d{4}|SPDX-|all rights reserved/,
    /(licen[sc]ed|released|distributed) under\b|\b(MIT|BSD|Apache|GPL|ISC)(-style)? licen[sc]e/,
    /[@\\](license|file|fileoverview|module|packageDocumentation)\b|code generated|do not edit/,
  ],
  "im",
);

/** A comment that tells a tool about the whole file. */
const FILE_DIRECTIVE = eitherPattern([
  /^#(!|:schema | *(-\*-|vim?:|(en)?coding[:=]|frozen_string_literal:|typed:|yaml-language-server:|(ruff|flake8|mypy|pyright):))/,
  /^\W*(<reference |swift-tools-version|ignore_for_file:|biome-ignore-all|@(flow|jsx\w*|ts-(no)?check|\w+-environment)\b)/,
]);

/** A comment that opens or closes a region, or one of Doxygen's on what comes before it. */
const MARKER = eitherPattern([
  /^\W*((es|style)lint-(dis|en)able(?!-)|biome-ignore-(start|end)|rubocop:enable|(fmt:|clang-format|@formatter:) ?o(n|ff)\b)/,
  /^\W*(MARK:|endregion\b|region\b(?! +[a-z]))|^\/[/*][/*!]</,
]);

/** The comments above a span that have their lines to themselves, with no empty line among or after them. */
function commentsAbove({ start }: Span, { lines, comments }: Structure): SourceComment[] {
  const run: SourceComment[] = [];
  for (let index = partitionPoint(comments, ({ end }) => end <= start) - 1; index >= 0; index--) {
    const comment = comments[index] as SourceComment;
    const gap = lines.slice({ start: comment.end, end: run.at(-1)?.start ?? start });
    const isNear = comment.owner === "next" ? gap.trim() === "" : /^[^\S\n]*\n?[^\S\n]*$/.test(gap);
    if (!isNear || lines.marginAt(comment.start).trim() !== "") break;
    run.push(comment);
  }
  return run.reverse();
}

/** Where a declaration's own comment starts or, if it has none, where the declaration does. */
export function startWithComment(declaration: Declaration, structure: Structure): number {
  const { lines } = structure;
  const run = commentsAbove(declaration, structure);
  const column = lines.marginAt(declaration.nameStart).search(/\S|$/);
  const lineAbove = run[0] ? lines.lineAt(run[0].start) - 1 : 0;
  const isFirstInFile = structure.declarations.find(({ name }) => name)?.start === declaration.start;
  let followsCode = lineAbove > 0 && lines.slice(lines.spanOfLine(lineAbove)).trim() !== "";
  let headerMark: string | undefined;
  let first = 0;
  for (const [index, comment] of run.entries()) {
    const text = lines.slice(comment);
    const mark = /^(\/\/[/!]?|#|--)/.exec(text)?.[0];
    // What is indented further ends the block above, or continues the comment at the end of its line.
    followsCode &&= mark !== undefined && lines.marginAt(comment.start).length > column + 1;
    const isHeader = (mark !== undefined && mark === headerMark) || (isFirstInFile && FILE_HEADER.test(text));
    headerMark = isHeader ? mark : undefined;
    const isForTool = MARKER.test(text) || (isFirstInFile && FILE_DIRECTIVE.test(text));
    if (followsCode || isHeader || isForTool || comment.owner === "module") first = index + 1;
  }
  return run[first]?.start ?? declaration.start;
}
