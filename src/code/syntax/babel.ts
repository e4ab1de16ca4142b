// The exact parser for JavaScript and TypeScript.
import { type ParseError as BabelError, type ParserOptions, type ParserPlugin, parse } from "@babel/parser";
import type { Node } from "@babel/types";
import type { Replacement } from "../../edit/replacement.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { blank, type ParseError, withReplacements } from "../parse/source-lines.ts";
import type { BabelLanguage, Opinion } from "./second-opinion.ts";

/** A file is not known to be a module, a script or a function's body, so what any of them allows is valid. */
const OPTIONS: ParserOptions = {
  sourceType: "unambiguous",
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowNewTargetOutsideFunction: true,
  allowUndeclaredExports: true,
  attachComment: false,
  errorRecovery: true,
};
const PROPOSALS: ParserPlugin[] = [
  "decorators",
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "deprecatedImportAssert",
  "exportDefaultFrom",
  "sourcePhaseImports",
];
/** Babel reports these of valid code: merged declarations, a component's two scripts, and decorated parameters. */
const NOT_SYNTAX = ["VarRedeclaration", "DuplicateExport", "DuplicateDefaultExport", "UnsupportedParameterDecorator"];

/** The dialects that a file may be written in. It is valid if it is valid in any. */
function dialectsOf(language: BabelLanguage, text: string): ParserPlugin[][] {
  if (language === "JavaScript") return [text.includes("@flow") ? ["jsx", "flow"] : ["jsx"]];
  if (language === "TSX") return [["typescript", "jsx"]];
  return [["typescript"], language === "TypeScript" ? [["typescript", { dts: true }]] : ["typescript", "jsx"]];
}

function toParseError({ loc: { index }, message }: BabelError): ParseError {
  return { start: index, end: index, message: message.replace(/\.? \(\d+:\d+\)$/, "") };
}

function parseAs(dialect: ParserPlugin[], text: string): Node | ParseError {
  try {
    const { errors, program } = parse(text, { ...OPTIONS, plugins: [...dialect, ...PROPOSALS] });
    const error = errors?.find(({ reasonCode }) => !NOT_SYNTAX.includes(reasonCode));
    return error ? toParseError(error) : program;
  } catch (error) {
    if (error instanceof SyntaxError) return toParseError(error as BabelError);
    throw error;
  }
}

/** Nodes that declare nothing in an outline. */
const LEFT_OUT = /^(Import|ExportAll|TSCallSignature|TSConstructSignature)Declaration$|TypeParameterInstantiation$/;
/** Names that the grammar can mistake for a keyword. */
const LIKE_KEYWORD = /^(in(stanceof)?([_$\d]|$)|(abstract|symbol|unique|using|accessor)$)/;

/** What the grammar is given in place of a node, if that is not the node's own text. It has the same length. */
function standInFor(node: Node, parent: Node, source: string): string | undefined {
  const between = (open: string, close: string): string => open + blank(source.slice(open.length, -1)) + close;
  const isReexport = node.type === "ExportNamedDeclaration" && node.source;
  if (LEFT_OUT.test(node.type) || isReexport) return blank(source);
  if (node.type === "JSXText" || (node.type === "StringLiteral" && parent.type === "JSXAttribute")) {
    return source.replaceAll("&", " ");
  }
  if (node.type === "Identifier" && LIKE_KEYWORD.test(node.name) && source.startsWith(node.name)) {
    return node.name.toUpperCase() + blank(source.slice(node.name.length));
  }
  if (node.type === "TSTypeParameter") return `T${blank(source.slice(1))}`;
  // An alias of an object type keeps its members. Any other type becomes a template, which may span lines.
  const isType = "typeAnnotation" in parent && parent.typeAnnotation === node && node.type !== "TSTypeAnnotation";
  const hasMembers = node.type === "TSTypeLiteral" && parent.type === "TSTypeAliasDeclaration";
  return isType && !hasMembers && source.length > 1 ? between("`", "`") : undefined;
}

/** Leaves out the types and the other parts of valid code that no declaration depends on, and that the grammar may lack. */
function simplified(program: Node, text: string): string {
  const standIns: Replacement[] = [];
  const pending: [node: Node, parent: Node][] = [[program, program]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, parent] = next;
    const [start, end] = [node.start ?? 0, node.end ?? 0];
    const standIn = standInFor(node, parent, text.slice(start, end));
    if (standIn !== undefined) standIns.push({ start, end, text: standIn });
    else for (const child of Object.values(node).flat()) if (child?.type) pending.push([child, node]);
  }
  return withReplacements(
    text,
    standIns.sort((a, b) => a.start - b.start),
  );
}

export function askBabel(language: BabelLanguage, source: string): Opinion {
  const text = rewriteForParser(language, source);
  let error: ParseError | undefined;
  for (const dialect of dialectsOf(language, text)) {
    const result = parseAs(dialect, text);
    if ("type" in result) return { isValid: true, simplify: () => simplified(result, text) };
    // The dialect that gets furthest is likely to be the file's own.
    if (!error || result.start > error.start) error = result;
  }
  const isAtEnd = error && error.start >= text.trimEnd().length;
  return {
    error: error && isAtEnd ? { ...error, message: "the code ends before all that it opens is closed" } : error,
  };
}
