// Reads .eml files and mboxes, with postal-mime.
import PostalMime, { type Address, type Attachment as MimeAttachment } from "postal-mime";
import { codecFor } from "../../text/encoding.ts";
import { htmlToMarkdown } from "../html-blocks.ts";
import { type Job, readAll } from "../job.ts";
import { isMbox } from "../signatures.ts";
import { type Message, mailboxList, messageText } from "./message.ts";

const EXTENSIONS: Record<string, string> = { "message/rfc822": "eml", "text/plain": "txt", "text/calendar": "ics" };

function addressList(addresses: Address[] | undefined): string {
  return mailboxList(addresses?.flatMap((address) => (address.group?.length ? address.group : address)) ?? []);
}

function attachmentName({ filename, mimeType }: MimeAttachment): string {
  return filename || `attachment.${EXTENSIONS[mimeType] ?? /\/(\w*)/.exec(mimeType)?.[1] ?? "bin"}`;
}

async function parseEmail(source: Buffer): Promise<Message> {
  const email = await PostalMime.parse(source);
  const headers = {
    From: addressList(email.from && [email.from]),
    "Reply-To": addressList(email.replyTo),
    To: addressList(email.to),
    Cc: addressList(email.cc),
    Bcc: addressList(email.bcc),
    // As it was written, since that keeps the sender's time zone.
    Date: email.headers.find(({ key }) => key === "date")?.value,
    Subject: email.subject,
  };
  const type = email.headers.find(({ key }) => key === "content-type")?.value ?? "";
  const isEncrypted = /^multipart\/encrypted|smime-type="?enveloped/i.test(type);
  const body = email.text?.trim() || htmlToMarkdown(email.html ?? "");
  return {
    text: messageText(headers, isEncrypted ? "[The message is encrypted]" : body),
    attachments: email.attachments.map((each) => ({
      name: attachmentName(each),
      bytes: new Uint8Array(each.content as ArrayBuffer),
    })),
  };
}

/** A message starts at a "From " line that has a time and is followed by a header. In a body, such a line has a ">". */
function splitMbox(mbox: Buffer): Buffer[] {
  return mbox
    .toString("latin1")
    .split(/^From .*\d:\d\d.*\r?\n(?=[!-9;-~]+:)/m)
    .filter((message) => message.trim() !== "")
    .map((message) => Buffer.from(message.replace(/^>(>*From )/gm, "$1"), "latin1"));
}

export async function parseEmails({ bytes, progress }: Job): Promise<Message[]> {
  const stored = readAll(bytes);
  // Some programs save a message with a BOM, even as UTF-16.
  const codec = codecFor(stored);
  const content = stored.subarray(codec.bomLength);
  const source = codec.name === "utf-8" ? content : Buffer.from(codec.decode(content));
  const sources = isMbox(source) ? splitMbox(source) : [source];
  const messages: Message[] = [];
  for (const each of sources) {
    if (messages.length % 100 === 0) progress(messages.length, sources.length);
    messages.push(await parseEmail(each));
  }
  return messages;
}
