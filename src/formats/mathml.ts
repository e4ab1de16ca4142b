import type { XmlElement } from "./xml.ts";

/** Brackets anything longer than one term, since on one line nothing else shows where it ends. */
export function asTerm(text: string): string {
  return /^[\p{L}\p{N}.]*$/u.test(text) ? text : `(${text})`;
}

function linear(element: XmlElement): string {
  if (element.name.startsWith("annotation")) return "";
  const parts = element.children().map(linear);
  const [first = "", second = "", third = ""] = parts;
  switch (element.name) {
    case "mfrac":
      return `${asTerm(first)}/${asTerm(second)}`;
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
      return `√${asTerm(parts.join(""))}`;
    case "mroot":
      return `${asTerm(second)}√${asTerm(first)}`;
    case "mtr":
      return `[${parts.join(", ")}]`;
    default:
      return parts.length > 0 ? parts.join("") : element.text.trim();
  }
}

/** An equation on one line, with the signs that its layout stood for. */
export function mathmlText(math: XmlElement): string {
  return `$${linear(math).trim()}$`;
}
