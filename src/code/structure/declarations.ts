// Finds the declarations in a syntax tree by applying a language's rules to its nodes.
import type { Node } from "web-tree-sitter";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import { normalizeName, singleSpaced } from "../names.ts";
import { limitGarbage } from "../parse/memory.ts";
import { field, spanOfNode } from "../parse/nodes.ts";
import { codeBeside, type SourceLines, subtractSpans } from "../parse/source-lines.ts";
import type { LanguageRules, NodeInfo } from "../rules/language-rules.ts";
import { endsInError, isEndSuspect, repairedBody, repairedEnd, repairedStart } from "./repair-spans.ts";
import { type Declaration, type DeclarationKind, MAX_VALUE_LENGTH, type Structure } from "./structure.ts";

const COMMENTS = ["comment", "line_comment", "block_comment", "multiline_comment", "documentation_comment"];
/** These kinds are declarations in a file or a type. In a function they are local variables, which are left out. */
const LOCAL_KINDS: DeclarationKind[] = ["value", "member", "prototype"];

interface NameScope {
  parts: string[];
  end: number;
  isLocal: boolean;
}

function neighbour(node: Node, side: "previousNamedSibling" | "nextNamedSibling"): Node | null {
  let next = node[side];
  while (next && COMMENTS.includes(next.type)) next = next[side];
  return next;
}

/** Widens a node to include its wrappers, except one that it shares with a sibling, as in `const a = 1, b = 2`. */
function withWrappers(node: Node, { wrappers }: LanguageRules): Node {
  let outer = node;
  for (let { parent } = outer; parent && wrappers?.includes(parent.type); { parent } = outer) {
    const others = [neighbour(outer, "previousNamedSibling"), neighbour(outer, "nextNamedSibling")];
    if (others.some((other) => other?.type === outer.type)) break;
    outer = parent;
  }
  return outer;
}

function firstAttribute(node: Node, { attributes, isAttribute }: LanguageRules): Node {
  let first = node;
  while (attributes || isAttribute) {
    const previous = neighbour(first, "previousNamedSibling");
    if (!previous || !(attributes?.includes(previous.type) || isAttribute?.(previous))) break;
    first = previous;
  }
  return first;
}

/** The parts of a declaration that an outline shows. */
function signatureOf(whole: Span, kind: DeclarationKind, body: Node | null, name: Span, lines: SourceLines): Span[] {
  const { start } = whole;
  if (kind === "value" || kind === "member") {
    return [{ start, end: Math.min(whole.end, lines.lineSpanAt(name.end).end, name.end + MAX_VALUE_LENGTH) }];
  }
  if (!body) return [whole];
  const head = lines.trimEnd({ start, end: body.startIndex });
  // An opening brace is shown only on the signature's line. On its own line it would add a row with no information.
  const opens = lines.text[body.startIndex] === "{" && lines.lineAt(body.startIndex) === lines.lineAt(head.end);
  if (opens) head.end = body.startIndex + 1;
  return name.start < body.endIndex ? [head] : [head, { start: body.endIndex - 1, end: whole.end }];
}

function endMarkerLength({ start, end }: Span, { endMarker }: LanguageRules, lines: SourceLines): number {
  if (!endMarker) return 0;
  endMarker.lastIndex = end;
  const [marker = "", indent] = endMarker.exec(lines.text) ?? [];
  return indent === lines.slice({ start: lines.lineSpanAt(start).start, end: start }) ? marker.length : 0;
}

/** If the first attribute or signature stands in an `#if`, that is its start, or else deleting it would leave it open. */
function withOpenCondition({ start, end }: Span, { text, original }: SourceLines): number {
  // Such lines are blank in the text that is parsed.
  if (text === original) return start;
  const first = /(?<=^[ \t]*)#[ \t]*(if|el|endif)/m.exec(original.slice(start, end));
  if (!first || first[1] === "if" || text[start + first.index] === "#") return start;
  const above = /(?<=^[ \t]*)#[ \t]*if.*\r?\n[ \t]*(?![\s\S])/m.exec(original.slice(Math.max(0, start - 300), start));
  return start - (above?.[0].length ?? 0);
}

const CONTINUED_LINES = /(?:.*\\\r?\n)+.*/y;

/** The grammar ends a C macro at a comment in it, although backslashes continue its line. */
function continuationLength({ start, end }: Span, lines: SourceLines): number {
  CONTINUED_LINES.lastIndex = start;
  const length = CONTINUED_LINES.exec(lines.original)?.[0].trimEnd().length ?? 0;
  return Math.max(0, start + length - end);
}

function partsOfName(name: string | string[]): string[] {
  const parts = typeof name === "string" ? normalizeName(name).split(".") : name.map(singleSpaced);
  return parts.some(Boolean) ? parts : [];
}

/** Makes one declaration for each name that a node declares. */
function declarationsOf(
  node: Node,
  info: NodeInfo,
  scope: string[],
  rules: LanguageRules,
  lines: SourceLines,
): Declaration[] {
  const { kind, formatName = (name) => name } = info;
  const names = (info.names ?? node.childrenForFieldName("name")).filter((name) => name && name.type !== ",");
  const nameStart = (names[0] ?? node).startIndex;
  const body = repairedBody(node, info.body ?? field(node, "body"), nameStart);
  const outer = withWrappers(node, rules);
  const first = firstAttribute(info.first ?? outer, rules);
  const next = rules.sequel ? outer.nextNamedSibling : null;
  const last = info.last ?? (next && next.type === rules.sequel ? next : outer);
  const whole = lines.trimEnd({ start: first.startIndex, end: last.endIndex });
  // The parser is given a semicolon in the place of the bracket that closes a Rust macro.
  if (lines.text[whole.end - 1] === ";" && lines.original[whole.end - 1] !== ";")
    whole.end = lines.trimEnd({ start: whole.start, end: whole.end - 1 }).end;
  whole.start = withOpenCondition(whole, lines);
  whole.end += endMarkerLength(whole, rules, lines);
  if (info.global) whole.end += continuationLength(whole, lines);
  let isEndUncertain = endsInError(last) || (!info.global && isEndSuspect(last, whole, nameStart, lines));
  if (kind === "function" && body) {
    const end = repairedEnd(last, whole.end, nameStart, body.startIndex, lines);
    isEndUncertain ||= end !== whole.end;
    Object.assign(whole, { start: repairedStart(outer, whole.start, nameStart, lines), end });
  }
  return (names.length > 0 ? names : [null]).map((name) => {
    const nameSpan = name ? spanOfNode(name) : { start: nameStart, end: nameStart };
    const own = name ? partsOfName(formatName(lines.original.slice(nameSpan.start, nameSpan.end))) : [];
    const parts = own.length > 0 ? [...scope, ...own] : [];
    const signature = signatureOf(whole, kind, body, nameSpan, lines);
    return {
      ...whole,
      name: parts.join("."),
      parts,
      kind,
      signature,
      nameStart: nameSpan.start,
      bodyStart: body?.startIndex,
      isEndUncertain,
      isBareBody: info.isBareBody,
    };
  });
}

function declarationsAmong(nodes: Node[], rules: LanguageRules, lines: SourceLines): Declaration[] {
  const declarations: Declaration[] = [];
  const scopes: NameScope[] = [];
  // Titles nest only in each other, so that a function inside a test has the name that it would have outside.
  const titles: Declaration[] = [];
  for (const node of nodes) {
    limitGarbage();
    const rule = rules.declarations[node.type];
    if (!rule || !node.isNamed) continue;
    while ((scopes.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= node.startIndex) scopes.pop();
    const info = typeof rule === "string" ? { kind: rule } : rule(node);
    if (!info) continue;
    if (info.kind === "titled") {
      while ((titles.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= node.startIndex) titles.pop();
      const [call] = declarationsOf(node, info, titles.at(-1)?.parts ?? [], rules, lines) as [Declaration];
      titles.push(call);
      declarations.push(call);
      continue;
    }
    const scope = info.global ? undefined : scopes.at(-1);
    if (scope?.isLocal && LOCAL_KINDS.includes(info.kind)) continue;
    const found = declarationsOf(node, info, scope?.parts ?? [], rules, lines);
    for (const declaration of found) declarations.push(declaration);
    const { name, parts, end, kind } = found[0] as Declaration;
    for (const member of info.members ?? []) {
      declarations.push(...declarationsOf(member, { kind: "member", names: [member] }, parts, rules, lines));
    }
    const isLocal = kind === "function" || (name !== "" && LOCAL_KINDS.includes(kind));
    scopes.push({ parts: name ? parts : (scope?.parts ?? []), end, isLocal });
  }
  return declarations.sort((a, b) => a.start - b.start);
}

/** The lines after the first of each attribute, such as a table of test cases. Outlines leave them out. */
function attributeTails(attributes: Span[], lines: SourceLines): Span[] {
  const tails: Span[] = [];
  for (const attribute of attributes) {
    const [start, attributeEnd] = [lines.lineSpanAt(attribute.start).end, attribute.end];
    if (start >= attributeEnd || start < (tails.at(-1)?.end ?? 0)) continue;
    const endsLine = lines.slice({ start: attributeEnd, end: lines.lineSpanAt(attributeEnd).end }).trim() === "";
    tails.push({ start, end: endsLine ? lines.lineSpanAt(attributeEnd).end + 1 : attributeEnd });
  }
  return tails;
}

/** Moves a declaration's start up over the hidden attributes just before it. */
function takeHidden(declaration: Declaration, hidden: Span[], comments: Span[], lines: SourceLines): void {
  for (let index = partitionPoint(hidden, ({ end }) => end <= declaration.start) - 1; index >= 0; index--) {
    const { start, end } = hidden[index] as Span;
    if (codeBeside(end, 1, { lines, comments }) < declaration.start) break;
    declaration.start = start;
    declaration.signature = declaration.signature.map((span, at) => (at === 0 ? { ...span, start } : span));
  }
}

/** Some grammars end a declaration after the comments below it. Only those that are indented under it are its own. */
function dropCommentsBelow(declaration: Declaration, comments: Span[], lines: SourceLines): void {
  let { end } = declaration;
  // In JavaScript without semicolons, the one in `;[a, b] = …` guards the next statement.
  if (lines.text[end - 1] === ";" && /[[(`]/.test(lines.text.charAt(end)) && lines.marginAt(end - 1).trim() === "")
    end = lines.trimEnd({ start: declaration.start, end: end - 1 }).end;
  for (let index = partitionPoint(comments, (comment) => comment.end < end); comments[index]?.end === end; index--) {
    const { start } = comments[index] as Span;
    const margin = lines.marginAt(start);
    if (margin.trim() !== "" || margin.length > lines.marginAt(declaration.nameStart).search(/\S|$/)) break;
    end = lines.trimEnd({ start: declaration.start, end: start }).end;
  }
  declaration.end = end;
}

/** Finds the declarations and comments under `root`, which may cover only a part of the text. */
export function declarationsUnder(
  root: Node,
  rules: LanguageRules,
  lines: SourceLines,
  hidden: Span[],
): Pick<Structure, "declarations" | "comments"> {
  const { attributes = [], commentOwner } = rules;
  const nodes = root.descendantsOfType([...Object.keys(rules.declarations), ...attributes, ...COMMENTS]);
  const comments = nodes.flatMap((node) => {
    const owner = commentOwner?.(node);
    return owner || COMMENTS.includes(node.type) ? { ...lines.trimEnd(spanOfNode(node)), owner } : [];
  });
  const shown = nodes.filter((node) => attributes.includes(node.type)).map(spanOfNode);
  const tails = attributeTails([...shown, ...hidden], lines);
  const declarations = declarationsAmong(nodes, rules, lines);
  for (const each of declarations) {
    takeHidden(each, hidden, comments, lines);
    dropCommentsBelow(each, comments, lines);
    each.signature = each.signature.flatMap((span) => subtractSpans(span, tails));
  }
  return { declarations, comments };
}
