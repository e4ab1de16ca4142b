import type { XmlElement } from "./xml.ts";

/** Brackets anything but one number, letter or sign, since on one line nothing else shows where it ends. */
export function asTerm(text: string): string {
  return /^(?:[\d.]*|.\p{M}*)$/u.test(text) ? text : `(${text})`;
}

/** Puts terms side by side, with a space where the next would seem to go on in a power, an index or a divisor. */
export function joinTerms(terms: string[]): string {
  const runsOn = (term: string, next = ""): boolean =>
    /[\^_/√][^\s()]+$/.test(term.slice(-20)) && /^[\p{L}\p{N}]/u.test(next);
  return terms
    .filter(Boolean)
    .map((term, index, all) => (runsOn(term, all[index + 1]) ? `${term} ` : term))
    .join("");
}

/** A stack with no bar is a binomial coefficient. */
export function fraction(above: string, below: string, hasBar: boolean): string {
  return `${asTerm(above)}${hasBar ? "/" : " choose "}${asTerm(below)}`;
}

export function root(body: string, degree = ""): string {
  return degree ? `${asTerm(body)}^(1/${asTerm(degree)})` : `√${asTerm(body)}`;
}

function linear(element: XmlElement): string {
  if (element.name.startsWith("annotation")) return "";
  const parts = element.children().map(linear);
  const [first = "", second = "", third = ""] = parts;
  switch (element.name) {
    case "mfrac":
      return fraction(first, second, Number.parseFloat(element.attribute("linethickness") ?? "1") !== 0);
    case "msup":
    case "mover":
      return `${first}^${asTerm(second)}`;
    case "msub":
    case "munder":
      return `${first}_${asTerm(second)}`;
    case "msubsup":
    case "munderover":
      return `${first}_${asTerm(second)}^${asTerm(third)} `;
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

/** An equation on one line, with the signs that its layout stood for. */
export function mathmlText(math: XmlElement): string {
  return `$${linear(math).trim()}$`;
}
