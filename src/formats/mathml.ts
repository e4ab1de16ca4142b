// Writes an equation on one line, with `^`, `_` and `/` in place of its layout. It is in MathML, or in Office's OMML.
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
function joinTerms(terms: string[]): string {
  const runsOn = (term: string, next = ""): boolean =>
    /[\^_/√][^\s()]+$/.test(term.slice(-20)) && /^[\p{L}\p{N}]/u.test(next);
  return terms
    .filter(Boolean)
    .map((term, index, all) => (runsOn(term, all[index + 1]) ? `${term} ` : term))
    .join("");
}

/** A fraction with no bar is a binomial coefficient. */
function fraction(above: string, below: string, hasBar: boolean): string {
  return `${parenthesize(above)}${hasBar ? "/" : " choose "}${parenthesize(below)}`;
}

function root(body: string, degree = ""): string {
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

export function mathmlText(math: XmlElement): string {
  return `$${linearize(math).trim()}$`;
}

function linearizeOffice(element: XmlElement): string {
  const inner = (name: string): string => element.children(name).map(linearizeOffice).join(", ");
  const part = (name: string, before: string): string => {
    const text = inner(name);
    return text && before + parenthesize(text);
  };
  const sign = (name: string, usual: string): string => element.child(`${element.name}Pr`)?.value(name) ?? usual;
  const body = (): string => inner("e");
  switch (element.name) {
    case "t":
      return element.text;
    case "del":
      return "";
    case "f":
      return fraction(inner("num"), inner("den"), sign("type", "bar") !== "noBar");
    case "sSup":
    case "sSub":
    case "sSubSup":
      return body() + part("sub", "_") + part("sup", "^");
    case "rad":
      return root(body(), inner("deg"));
    case "acc":
      return parenthesize(body()) + sign("chr", "\u0302");
    case "bar":
      return parenthesize(body()) + (sign("pos", "bot") === "top" ? "\u0305" : "\u0332");
    case "limLow":
      return body() + part("lim", "_");
    case "limUpp":
      return body() + part("lim", "^");
    case "d":
      return sign("begChr", "(") + body() + sign("endChr", ")");
    case "nary":
      return `${sign("chr", "∫")}${part("sub", "_")}${part("sup", "^")} ${body()}`;
    case "mr":
      return `[${body()}]`;
    default:
      return joinTerms(element.children().map(linearizeOffice));
  }
}

export function ommlText(math: XmlElement): string {
  return `$${linearizeOffice(math)}$`;
}
