// An email as the readers of MIME and of Outlook files both give it.
import { htmlBlocks } from "../html-blocks.ts";
import { joinBlocks, oneLine } from "../markdown-writer.ts";
import { parseHtml } from "../xml.ts";

export interface Attachment {
  name: string;
  bytes: Uint8Array;
}

export interface Message {
  /** The headers and the body. */
  text: string;
  attachments: Attachment[];
}

export interface Mailbox {
  name?: string;
  address?: string;
}

export function mailboxList(mailboxes: Mailbox[]): string {
  return mailboxes
    .map(({ name, address }) => (name && address && name !== address ? `${name} <${address}>` : address || name))
    .filter(Boolean)
    .join(", ");
}

export function htmlBody(html: string): string {
  return joinBlocks(htmlBlocks(parseHtml(html)));
}

export function messageText(headers: Record<string, string | undefined>, body: string | undefined): string {
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${oneLine(value)}` : []));
  const text = body?.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim();
  return [...lines, "", text || "[The message has no text]"].join("\n").trimStart();
}
