// An email as the readers of MIME and of Outlook files both give it.
import { oneLine } from "../markdown-writer.ts";

export interface Message {
  /** The headers and the body. */
  text: string;
  attachments: { name: string; bytes: Uint8Array }[];
}

export function mailboxList(mailboxes: { name?: string; address?: string }[]): string {
  return mailboxes
    .map(({ name, address }) => (name && address && name !== address ? `${name} <${address}>` : address || name))
    .filter(Boolean)
    .join(", ");
}

export function messageText(headers: Record<string, string | undefined>, body: string | undefined): string {
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${oneLine(value)}` : []));
  const text = body?.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim();
  return [...lines, "", text || "[The message has no text]"].join("\n").trimStart();
}
