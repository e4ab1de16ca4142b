// The text of an XFA form. Its pages are described in XML, which PDF.js lays out as a tree of HTML elements.

export interface XfaElement {
  name: string;
  value?: string;
  attributes?: Record<string, unknown> & { class?: string[] };
  children?: (XfaElement | null)[];
}

const childrenOf = ({ children = [] }: XfaElement): XfaElement[] => children.filter((child) => child !== null);

function controlValue(element: XfaElement): unknown {
  const { name, attributes = {} } = element;
  if (attributes.type === "checkbox" || attributes.type === "radio") return attributes.checked ? "x" : " ";
  if (name !== "select") return attributes.value ?? attributes.textContent;
  const chosen = childrenOf(element).filter((option) => option.attributes?.selected);
  return chosen.map(({ value }) => value).join(", ");
}

function inlineText(element: XfaElement): string {
  const { name, value, attributes } = element;
  if (name === "input" || name === "textarea" || name === "select") return ` [${controlValue(element) ?? ""}] `;
  const text = (attributes?.textContent ?? value ?? "") + childrenOf(element).map(inlineText).join("");
  return name === "span" || name === "#text" ? text : ` ${text} `;
}

/** A line for each text and each field, with the field's value in brackets. A table's row is one line. */
export function xfaLines(element: XfaElement): string[] {
  const classes = element.attributes?.class ?? [];
  if (classes.includes("xfaField") || classes.includes("xfaDraw"))
    return [inlineText(element).replace(/\s+/g, " ").trim()];
  const lines = childrenOf(element).flatMap(xfaLines);
  return classes.includes("xfaRow") ? [lines.join("\t")] : lines.filter(Boolean);
}
