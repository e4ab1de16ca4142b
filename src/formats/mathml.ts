// Writes equations on one line. MathML is converted here, and Office's own equations use the same helpers.
import type { XmlElement } from "./xml.ts";

/**
 * Adds parentheses unless the text is one number, letter or sign. On a single line, nothing else shows where a term
 * ends.
 */
export function parenthesize(text: string): string {
  return /^(?:[\d.]*|.\p{M}*)$/u.test(text) ? text : `(${text})`;
}

/**
 * Joins terms. A space is added where the next term would otherwise look like part of an exponent, a subscript or a
 * divisor.
 */
export function joinTerms(terms: string[]): string {
  const runsOn = (term: string, next = ""): boolean =>
    /[\^_/√][^\s()]+$/.test(term.slice(-20)) && /^[\p{L}\p{N}]/u.test(next);
  return terms
    .filter(Boolean)
    .map((term, index, all) => (runsOn(term, all[index + 1]) ? `${term} ` : term))
    .join("");
}

/** A fraction with no bar is a binomial coefficient. */
export function fraction(above: string, below: string, hasBar: boolean): string {
  return `${parenthesize(above)}${hasBar ? "/" : " choose "}${parenthesize(below)}`;
}

export function root(body: string, degree = ""): string {
  return degree ? `${parenthesize(body)}^(1/${parenthesize(degree)})` : `√${parenthesize(body)}`;
}

function linearize(element: XmlElement): string {
  if (element.name.startsWith("annotation")) return "";
  const parts = element.children().map(linearize);
  const [first = "", second = "", third = ""] = parts;
  switch (element.name) {
    case "mfrac":
      return fraction(first, second, Number.parseFloat(element.attribute("linethickness") ?? "1") !== 0);
    case "msup":
    case "mover":
      return `${first}^${parenthesize(second)}`;
    case "msub":
    case "munder":
      return `${first}_${parenthesize(second)}`;
    case "msubsup":
    case "munderover":
      return `${first}_${parenthesize(second)}^${parenthesize(third)} `;
    case "msqrt":
      return root(joinTerms(parts));
    case "mroot":
      return root(first, second);
    case "mtr":
      return `[${parts.join(", ")}]`;
    default:
      return parts.length > 0 ? joinTerms(parts) : element.text.trim();
  }
}

/** Converts MathML to one line, with `^`, `_` and `/` in place of its layout. */
export function mathmlText(math: XmlElement): string {
  return `$${linearize(math).trim()}$`;
}
