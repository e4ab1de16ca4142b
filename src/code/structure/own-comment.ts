// Decides which of the comments above a declaration are about it.
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { Comment, Declaration, Structure } from "./structure.ts";

function anyOf(patterns: RegExp[], flags = ""): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

/** A licence or a file's description. The comments that continue it are part of it. */
const FILE_HEADER = anyOf(
  [
    /^\W*(copyright\b|licen[sc]e:)|copyright (\(c\)|©|\d{4})|©\s*\d{4}|SPDX-|all rights reserved/,
    /(licen[sc]ed|released|distributed) under\b|\b(MIT|BSD|Apache|GPL|ISC)(-style)? licen[sc]e/,
    /[@\\](license|file|fileoverview|module|packageDocumentation)\b|code generated|do not edit/,
  ],
  "im",
);

/** A comment that tells a tool about the whole file. */
const FILE_DIRECTIVE = anyOf([
  /^#(!|:schema | *(-\*-|vim?:|(en)?coding[:=]|frozen_string_literal:|typed:|yaml-language-server:|(ruff|flake8|mypy|pyright):))/,
  /^\W*(<reference |swift-tools-version|ignore_for_file:|biome-ignore-all|@(flow|jsx\w*|ts-(no)?check|\w+-environment)\b)/,
]);

/** A comment that opens or closes a region, or one of Doxygen's on what comes before it. */
const MARKER = anyOf([
  /^\W*((es|style)lint-(dis|en)able(?!-)|biome-ignore-(start|end)|rubocop:enable|(fmt:|clang-format|@formatter:) ?o(n|ff)\b)/,
  /^\W*(MARK:|endregion\b|region\b(?! +[a-z]))|^\/[/*][/*!]</,
]);

/** The comments above a span that have their lines to themselves, with no empty line among or after them. */
function commentsAbove({ start }: Span, { lines, comments }: Structure): Comment[] {
  const run: Comment[] = [];
  for (let index = partitionPoint(comments, ({ end }) => end <= start) - 1; index >= 0; index--) {
    const comment = comments[index] as Comment;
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
