import { MIMEType } from "node:util";
import sniffEncoding from "html-encoding-sniffer";
import { detectFormat } from "../formats/registry.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";

/** The types that the web group converts itself. Everything else is read like a local file. */
export type Markup = "html" | "feed" | "json";

export interface Media {
  markup?: Markup;
  /** Whether `src/formats` recognises it, as it does an archive or a PDF. */
  isFormat?: boolean;
  /** The charset that the header or the text declares. */
  encoding?: string;
}

const FIRST_ELEMENT = /<(?![?!])([\w:-]+)/;
const XML_ENCODING = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)/;

function parseType(header = ""): MIMEType | undefined {
  try {
    return new MIMEType(header);
  } catch {
    return undefined;
  }
}

function markupOf(start: string, type = "application/octet-stream"): Markup | undefined {
  const root = start.startsWith("<") ? FIRST_ELEMENT.exec(start.replace(/<!--.*?-->/gs, ""))?.[1] : undefined;
  // Feeds are served under every type, text/html included.
  if (root && /^(rss|(atom:)?feed)$/.test(root)) return "feed";
  if (root === "rdf:RDF" && start.includes("purl.org/rss/")) return "feed";
  if (start.startsWith("{") && /"version"\s*:\s*"https?:\\?\/\\?\/jsonfeed\.org/.test(start)) return "feed";
  if (/[/+]json$/.test(type)) return "json";
  if (type === "text/html" || type === "application/xhtml+xml") return "html";
  return type === "application/octet-stream" && root?.toLowerCase() === "html" ? "html" : undefined;
}

function declaredEncoding(bytes: Buffer, charset: string | undefined, isHtml: boolean): string | undefined {
  const start = bytes.toString("latin1", 0, 8 * HEAD_BYTES);
  const label = charset ?? XML_ENCODING.exec(start)?.[1];
  const sniff = (from: number): string | null =>
    sniffEncoding(bytes.subarray(from), { xml: !isHtml, transportLayerEncodingLabel: label, defaultEncoding: null });
  // The standard scan ends at 1024 bytes, but browsers obey a later tag too.
  const name = sniff(0) ?? sniff(Math.max(0, start.search(/<meta\s[^<>]*charset/i)));
  // "replacement" stands for encodings that the web has withdrawn, and has no decoder.
  return name && name !== "replacement" ? name : undefined;
}

/** Detects the type and charset. The bytes outrank the Content-Type header: a PDF served as text/html is a PDF. */
export function detectMedia(bytes: Buffer, contentType: string | undefined, name: string): Media {
  const head = bytes.subarray(0, HEAD_BYTES);
  if (detectFormat(head, name)) return { isFormat: true };
  const type = parseType(contentType);
  const charset = type?.params.get("charset") ?? undefined;
  const codec = codecFor(head, declaredEncoding(head, charset, false));
  const markup = codec.isBinary(head) ? undefined : markupOf(codec.decode(head).trimStart(), type?.essence);
  return { markup, encoding: declaredEncoding(bytes, charset, markup === "html") };
}
