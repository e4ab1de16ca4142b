import { isUtf8 } from "node:buffer";
import { Parser } from "htmlparser2";
import { MIB } from "../limits.ts";
import { codecFor } from "../text/encoding.ts";

export type XmlNode = XmlElement | string;

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** Writers choose their own namespace prefixes, so elements and attributes go by their local names. */
export class XmlElement {
  readonly nodes: XmlNode[] = [];

  constructor(
    readonly name: string,
    readonly attributes: Record<string, string> = {},
  ) {}

  attribute(name: string): string | undefined {
    return this.attributes[name] ?? this.prefixed(name);
  }

  /**
   * Returns the attribute only if it has a namespace prefix, which tells `r:id` from a plain `id` on the same element.
   */
  prefixed(name: string): string | undefined {
    for (const key in this.attributes) if (key !== name && localName(key) === name) return this.attributes[key];
    return undefined;
  }

  children(name?: string): XmlElement[] {
    return this.nodes.filter((node): node is XmlElement => typeof node !== "string" && (!name || node.name === name));
  }

  child(name: string): XmlElement | undefined {
    return this.nodes.find((node): node is XmlElement => typeof node !== "string" && node.name === name);
  }

  /** The outermost descendants of that name. */
  all(name: string, found: XmlElement[] = []): XmlElement[] {
    for (const node of this.nodes) {
      if (typeof node === "string") continue;
      if (node.name === name) found.push(node);
      else node.all(name, found);
    }
    return found;
  }

  first(name: string): XmlElement | undefined {
    return this.all(name)[0];
  }

  /** The `val` of a child, which is how Office writes most properties. */
  value(name: string): string | undefined {
    return this.child(name)?.attribute("val");
  }

  get text(): string {
    let text = "";
    for (const node of this.nodes) text += typeof node === "string" ? node : node.text;
    return text;
  }
}

/** Gets each element as it closes. Returning true drops it, so that a long part is never in memory as one tree. */
export type ElementHandler = (element: XmlElement, parent: XmlElement) => boolean;

function treeBuilder(xmlMode: boolean, consume?: ElementHandler): { parser: Parser; open: XmlElement[] } {
  const open = [new XmlElement("")];
  const parser = new Parser(
    {
      onopentag: (name, attributes) => open.push(new XmlElement(localName(name), attributes)),
      ontext: (text) => open.at(-1)?.nodes.push(text),
      onclosetag() {
        if (open.length === 1) return;
        const [element, parent] = [open.pop() as XmlElement, open.at(-1) as XmlElement];
        if (!consume?.(element, parent)) parent.nodes.push(element);
      },
    },
    { xmlMode, recognizeSelfClosing: true, recognizeCDATA: true },
  );
  return { parser, open };
}

function decoderFor(bytes: Buffer): TextDecoder {
  const declared = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(bytes.toString("latin1", 0, 100))?.[1];
  // Some programs declare "utf-16" or "Cp1252" but write UTF-8, so the declaration is used only if the bytes are not
  // valid UTF-8.
  return new TextDecoder(declared && !isUtf8(bytes) ? declared : codecFor(bytes).name);
}

/** Returns the root element. DTDs are ignored, so custom and external entities are never expanded. */
export function parseXml(bytes: Buffer, name: string, consume?: ElementHandler): XmlElement {
  const { parser, open } = treeBuilder(true, consume);
  const decoder = decoderFor(bytes);
  for (let at = 0; at < bytes.length; at += MIB) {
    parser.write(decoder.decode(bytes.subarray(at, at + MIB), { stream: true }));
  }
  const [root] = open[0]?.children() ?? [];
  if (!root || open.length > 1) throw new Error(`${name} is not complete XML`);
  return root;
}

/** Parses HTML or XHTML, tolerating errors as a browser does. */
export function parseHtml(source: Buffer | string): XmlElement {
  const { parser, open } = treeBuilder(false);
  parser.end(typeof source === "string" ? source : decoderFor(source).decode(source));
  return open[0] as XmlElement;
}
