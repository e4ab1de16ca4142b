// The server's side of emails. A read gives their text, and their attachments are members, as in an archive.

import { sizeInWords } from "../../text/wording.ts";
import { isSelector } from "../../workspace/address.ts";
import type { Call } from "../../workspace/call.ts";
import { deniesIn, openMember, requireDepth } from "../archive/archive.ts";
import type { ArchiveEntry } from "../archive/archive-entry.ts";
import type { Conversion, Convert, Resource } from "../format.ts";
import { cached, runJob, shownName } from "../run-job.ts";
import type { Message } from "./message.ts";

interface AttachmentEntry extends ArchiveEntry {
  bytes: Uint8Array;
}

/** Returns the entries of each message. A name that repeats goes in a numbered folder, where `--deny` still knows it. */
function attachmentEntries(messages: Message[]): AttachmentEntry[][] {
  const uses = new Map<string, number>();
  return messages.map(({ attachments }) =>
    attachments.map(({ name: given, bytes }) => {
      const name = given.replace(/[/\\\p{Cc}]/gu, "_").normalize("NFC");
      const count = (uses.get(name) ?? 0) + 1;
      uses.set(name, count);
      return { name: count > 1 ? `${count}/${name}` : name, type: "file", size: bytes.length, bytes };
    }),
  );
}

function mailText(messages: Message[], resource: Resource, call: Call): Buffer {
  const denies = deniesIn(resource, call);
  const parts = attachmentEntries(messages).map((entries, index) => {
    const heading = messages.length > 1 ? `## Message ${index + 1} of ${messages.length}\n` : "";
    const lines = entries
      .filter(({ name }) => !denies(name, false))
      .map(({ name, size }) => `[Attachment: ${name}, ${sizeInWords(size)}]\n`);
    return `${heading}${messages[index]?.text}\n${lines.length > 0 ? "\n" : ""}${lines.join("")}`;
  });
  return Buffer.from(parts.join("\n"));
}

async function openMessages(messages: Message[], resource: Resource, suffix: string, call: Call): Promise<Conversion> {
  if (!isSelector(suffix)) {
    requireDepth(resource, call);
    return openMember(resource, attachmentEntries(messages).flat(), suffix, call, async ({ bytes }) => bytes);
  }
  const text = await cached(resource, "emailText", call, async () => mailText(messages, resource, call));
  const hasAttachments = messages.some(({ attachments }) => attachments.length > 0);
  const notes = hasAttachments ? [`To open an [Attachment: NAME], read ${shownName(resource, call)}:NAME.`] : [];
  return { kind: "document", text, notes, suffix };
}

export const readEmail: Convert = async (resource, { suffix }, call) => {
  return openMessages(await runJob("emails", resource, undefined, call), resource, suffix, call);
};

/** Only its streams tell whether a compound file is an Outlook message or an Office document. */
export const readCompoundFile: Convert = async (resource, { suffix }, call) => {
  const converted = await runJob("compoundFile", resource, undefined, call);
  return Array.isArray(converted) ? openMessages(converted, resource, suffix, call) : { ...converted, suffix };
};
