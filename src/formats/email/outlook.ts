// Reads Outlook's .msg files, with msgreader.
import { decompressRTF } from "@kenjiuno/decompressrtf";
import msgreader, { type FieldsData } from "@kenjiuno/msgreader";
import { memorySource } from "../../text/source.ts";
import { decodeCodePage, labelOfCodePage } from "../code-pages.ts";
import { htmlToMarkdown } from "../html-blocks.ts";
import type { Job } from "../job.ts";
import { type Message, mailboxList, messageText } from "./message.ts";

// The package is CommonJS, and the runtimes differ on whether they unwrap its default export.
const MsgReader = (msgreader as { default?: typeof msgreader }).default ?? msgreader;

/** A message keeps its body in up to three forms, and need not have the plain one. */
async function bodyOf(
  { body, bodyHtml, html, internetCodepage, compressedRtf }: FieldsData,
  job: Job,
): Promise<string> {
  if (body?.trim()) return body;
  const markup = bodyHtml ?? (html && decodeCodePage(html, internetCodepage ?? 65001));
  if (markup || !compressedRtf) return htmlToMarkdown(markup ?? "");
  const { convertRtf } = await import("../document/rtf.ts");
  const bytes = memorySource(Uint8Array.from(decompressRTF([...compressedRtf])));
  return convertRtf({ ...job, bytes }).text.toString();
}

export async function readOutlook(bytes: Buffer, job: Job): Promise<Message> {
  const open = (ansiEncoding?: string): msgreader =>
    Object.assign(new MsgReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length)), {
      parserConfig: { ansiEncoding },
    });
  // The code page of an older message's strings is one of its fields, so it is read twice.
  const { messageCodepage, internetCodepage } = open().getFileData();
  const page = messageCodepage ?? (internetCodepage === 65001 ? undefined : internetCodepage) ?? 1252;
  const reader = open(labelOfCodePage(page).replace("iso-2022-jp", "shift_jis"));
  const fields = reader.getFileData();
  if (fields.error) throw new Error(fields.error);
  const recipients = (type: string): string =>
    mailboxList(
      (fields.recipients ?? [])
        .filter(({ recipType = "to" }) => recipType === type)
        .map(({ name, smtpAddress, email }) => ({ name, address: smtpAddress ?? email })),
    );
  const headers = {
    From: mailboxList([{ name: fields.senderName, address: fields.senderSmtpAddress ?? fields.senderEmail }]),
    To: recipients("to"),
    Cc: recipients("cc"),
    Bcc: recipients("bcc"),
    Date: fields.clientSubmitTime ?? fields.messageDeliveryTime,
    Subject: fields.subject,
    Start: fields.apptStartWhole,
    End: fields.apptEndWhole,
    Location: fields.apptLocation,
  };
  // An attachment that is only a link to a file has no data.
  const held = (fields.attachments ?? []).filter(
    ({ dataId, innerMsgContent }) => dataId !== undefined || innerMsgContent,
  );
  return {
    text: messageText(headers, await bodyOf(fields, job)),
    attachments: held.map((each) => {
      const { fileName, content } = reader.getAttachment(each);
      return { name: String(fileName ?? each.fileNameShort ?? each.name ?? "attachment"), bytes: content };
    }),
  };
}
