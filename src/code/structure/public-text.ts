// What other files can depend on: a file's text without the bodies of functions whose types are all written out.
import type { Span } from "../../text/line-map.ts";
import type { Language } from "../languages.ts";
import { subtractSpans } from "../parse/source-lines.ts";
import { type Source, structureOf } from "./structure-of.ts";

/** A return type follows the last parameter, so the header does not end at that bracket. */
function hasReturnType(header: string): boolean {
  return /\)\s*:/.test(header) && !/\)\s*(=>\s*)?$/.test(header);
}

/** Whether a function's body says nothing about its type, given the text before that body. */
const HIDES_BODY: Partial<Record<Language, (header: string, name: string) => boolean>> = {
  TypeScript: hasReturnType,
  TSX: hasReturnType,
  // A method's body declares attributes.
  Python: (header, name) => !name.includes(".") && /\)\s*->[^()]*:\s*$/.test(header),
  Go: () => true,
  Rust: (header) => !/\b(const|async|impl)\b/.test(header),
};

/** Undefined for a language in which any body may matter, and for a file that does not parse. */
export async function publicText({
  withComments,
  ...source
}: Source & { withComments: boolean }): Promise<string | undefined> {
  const { text, language } = source;
  const hidesBody = HIDES_BODY[language];
  if (!hidesBody) return undefined;
  const { declarations, comments, unparsed } = await structureOf(source);
  if (unparsed) return undefined;
  const bodies: Span[] = [];
  for (const { kind, name, start, bodyStart, end } of declarations) {
    if (kind !== "function" || bodyStart === undefined || start < (bodies.at(-1)?.end ?? 0)) continue;
    if (hidesBody(text.slice(start, bodyStart), name)) bodies.push({ start: bodyStart, end });
  }
  return subtractSpans({ start: 0, end: text.length }, bodies)
    .flatMap((span) => (withComments ? span : subtractSpans(span, comments)))
    .map(({ start, end }) => text.slice(start, end))
    .join(" ");
}
