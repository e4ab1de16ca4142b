// Decides which of the comments above a declaration are about it.
import { partitionPoint, type Span } from "../text/line-map.ts";
import type { Comment, Declaration, Structure } from "./structure.ts";

/** A licence or a file's description. The comments that continue it are part of it. */
const FILE_HEADER =
  /^\W*copyright\b|copyright (\(c\)|©|\d{4})|©\s*\d{4}|SPDX-|all rights reserved|(licen[sc]ed|released|distributed) (under|to)\b|\b(MIT|BSD|Apache|GPL|ISC)(-style)? licen[sc]e|^\W*licen[sc]e:|[@\\](license|file|fileoverview|module|packageDocumentation)\b|code generated|do not edit/im;

/** A comment that tells a tool about the whole file, or that opens or closes a region of it. */
const DIRECTIVE = new RegExp(
  [
    "^#!",
    String.raw`^\W*(?:-\*-|vim?:|(?:en)?coding[:=]|frozen_string_literal:|typed:|yaml-language-server:|schema |<reference |swift-tools-version)`,
    String.raw`^\W*@(?:flow|jsx\w*|ts-(?:no)?check|(?:jest|vitest)-environment)\b`,
    String.raw`^\W*(?:(?:es|style)lint-(?:dis|en)able(?!-)|biome-ignore-(?:all|start|end)|ignore_for_file:|(?:ruff|flake8|mypy|pyright):|rubocop:enable)`,
    String.raw`^\W*(?:MARK:|(?:end)?region\b(?![ \t]+[a-z])|(?:fmt:|clang-format|@formatter:) ?o(?:n|ff)\b)`,
    // Doxygen's comments on what comes before them.
    "^/[/*][/*!]<",
  ].join("|"),
);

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
  let followsCode = lineAbove > 0 && lines.slice(lines.spanOfLine(lineAbove)).trim() !== "";
  let headerMark: string | undefined;
  let first = 0;
  for (const [index, comment] of run.entries()) {
    const text = lines.slice(comment);
    const mark = /^(\/\/[/!]?|#|--)/.exec(text)?.[0];
    // What is indented further ends the block above, or continues the comment at the end of its line.
    followsCode &&= mark !== undefined && lines.marginAt(comment.start).length > column + 1;
    const isFirstInFile = comment.start < (structure.declarations.find(({ name }) => name)?.start ?? 0);
    const isHeader = (mark !== undefined && mark === headerMark) || (isFirstInFile && FILE_HEADER.test(text));
    headerMark = isHeader ? mark : undefined;
    if (followsCode || isHeader || comment.owner === "module" || DIRECTIVE.test(text)) first = index + 1;
  }
  return run[first]?.start ?? declaration.start;
}
