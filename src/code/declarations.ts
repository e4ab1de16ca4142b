// Applies a language's rules to its syntax tree.
import type { Node } from "web-tree-sitter";
import { endsInDoubt, mendedBody, mendedEnd, mendedStart } from "./layout.ts";
import type { Lines, Span } from "./lines.ts";
import { field, type Reading, type Rules } from "./rules/rule.ts";
import { type Declaration, dotted, type Kind, type Structure, without } from "./structure.ts";

const COMMENTS = ["comment", "line_comment", "block_comment"];
/** How much of a value's first line an outline shows after its name. */
const VALUE_LENGTH = 80;
/** These are declarations in a file or a type, and mere locals in a function. */
const LOCAL_KINDS: Kind[] = ["value", "member", "prototype"];

interface Scope {
  name: string;
  to: number;
  holdsLocals: boolean;
}

function spanOf(node: Node): Span {
  return { from: node.startIndex, to: node.endIndex };
}

function neighbour(node: Node, side: "previousNamedSibling" | "nextNamedSibling"): Node | null {
  let next = node[side];
  while (next && COMMENTS.includes(next.type)) next = next[side];
  return next;
}

/** The node with its wrappers, but not one that it shares, as in `const a = 1, b = 2`. */
function wrapped(node: Node, { wrappers }: Rules): Node {
  let outer = node;
  for (let { parent } = outer; parent && wrappers?.includes(parent.type); { parent } = outer) {
    const others = [neighbour(outer, "previousNamedSibling"), neighbour(outer, "nextNamedSibling")];
    if (others.some((other) => other?.type === outer.type)) break;
    outer = parent;
  }
  return outer;
}

function firstAttribute(node: Node, rules: Rules): Node {
  let first = node;
  while (rules.attributes) {
    const previous = neighbour(first, "previousNamedSibling");
    if (!previous || !rules.attributes.includes(previous.type)) break;
    first = previous;
  }
  return first;
}

function signatureOf(whole: Span, kind: Kind, body: Node | null, name: Span, lines: Lines): Span[] {
  const { from } = whole;
  if (kind === "value" || kind === "member") {
    return [{ from, to: Math.min(whole.to, lines.around(name.to).to, name.to + VALUE_LENGTH) }];
  }
  if (!body) return [whole];
  const head = lines.trimmed({ from, to: body.startIndex });
  // A brace on a line of its own would cost a row and say nothing.
  const opens = lines.text[body.startIndex] === "{" && lines.numberAt(body.startIndex) === lines.numberAt(head.to);
  if (opens) head.to = body.startIndex + 1;
  return name.from < body.endIndex ? [head] : [head, { from: body.endIndex - 1, to: whole.to }];
}

function declared(node: Node, reading: Reading, scope: string, rules: Rules, lines: Lines): Declaration[] {
  const { kind, spell = (name) => name } = reading;
  const names = (reading.names ?? node.childrenForFieldName("name")).filter((name) => name && name.type !== ",");
  const nameAt = (names[0] ?? node).startIndex;
  const body = mendedBody(node, reading.body ?? field(node, "body"), nameAt);
  const outer = wrapped(node, rules);
  const first = reading.first ?? firstAttribute(outer, rules);
  const whole = lines.trimmed({ from: first.startIndex, to: (reading.last ?? outer).endIndex });
  let unsure = endsInDoubt(outer);
  if (kind === "function" && body) {
    const to = mendedEnd(outer, whole.to, nameAt, body.startIndex, lines);
    unsure ||= to !== whole.to;
    Object.assign(whole, { from: mendedStart(outer, whole.from, nameAt, lines), to });
  }
  return (names.length > 0 ? names : [null]).map((name) => {
    const place = name ? spanOf(name) : { from: nameAt, to: nameAt };
    const own = name ? dotted(spell(lines.written.slice(place.from, place.to))) : "";
    const signature = signatureOf(whole, kind, body, place, lines);
    return { ...whole, name: own && scope ? `${scope}.${own}` : own, kind, signature, nameAt: place.from, unsure };
  });
}

function findDeclarations(nodes: Node[], rules: Rules, lines: Lines): Declaration[] {
  const declarations: Declaration[] = [];
  const scopes: Scope[] = [];
  for (const node of nodes) {
    const rule = rules.declarations[node.type];
    if (!rule || !node.isNamed) continue;
    while ((scopes.at(-1)?.to ?? Number.POSITIVE_INFINITY) <= node.startIndex) scopes.pop();
    const reading = typeof rule === "string" ? { kind: rule } : rule(node);
    if (!reading) continue;
    const scope = reading.global ? undefined : scopes.at(-1);
    if (scope?.holdsLocals && LOCAL_KINDS.includes(reading.kind)) continue;
    const found = declared(node, reading, scope?.name ?? "", rules, lines);
    for (const declaration of found) declarations.push(declaration);
    const { name, to, kind } = found[0] as Declaration;
    for (const member of reading.members ?? []) {
      declarations.push(...declared(member, { kind: "member", names: [member] }, name, rules, lines));
    }
    const holdsLocals = kind === "function" || (name !== "" && LOCAL_KINDS.includes(kind));
    scopes.push({ name: name || (scope?.name ?? ""), to, holdsLocals });
  }
  return declarations.sort((a, b) => a.from - b.from);
}

/** What follows the first line of each attribute, such as a table of test cases. */
function attributeTails(attributes: Node[], lines: Lines): Span[] {
  const tails: Span[] = [];
  for (const attribute of attributes) {
    const [from, end] = [lines.around(attribute.startIndex).to, attribute.endIndex];
    if (from >= end || from < (tails.at(-1)?.to ?? 0)) continue;
    const endsLine = lines.slice({ from: end, to: lines.around(end).to }).trim() === "";
    tails.push({ from, to: endsLine ? lines.around(end).to + 1 : end });
  }
  return tails;
}

/** `root` may stand for only a part of the text of `lines`. */
export function declarationsUnder(
  root: Node,
  rules: Rules,
  lines: Lines,
): Pick<Structure, "declarations" | "comments"> {
  const { attributes = [] } = rules;
  const nodes = root.descendantsOfType([...Object.keys(rules.declarations), ...attributes, ...COMMENTS]);
  const ofType = (types: string[]): Node[] => nodes.filter((node) => types.includes(node.type));
  const tails = attributeTails(ofType(attributes), lines);
  const declarations = findDeclarations(nodes, rules, lines);
  for (const each of declarations) each.signature = each.signature.flatMap((span) => without(span, tails));
  return { declarations, comments: ofType(COMMENTS).map((comment) => lines.trimmed(spanOf(comment))) };
}
