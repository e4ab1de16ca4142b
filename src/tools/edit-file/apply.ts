import { basename } from "node:path";
import type { TextDocument } from "../../edit/document.ts";
import { rebase } from "../../edit/rebase.ts";
import type { Splice } from "../../edit/splice.ts";
import { ToolError } from "../../errors.ts";
import { detectFormat } from "../../formats/list.ts";
import { codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import { distrustLine, staleRevision } from "../../workspace/basis.ts";
import type { Call } from "../../workspace/call.ts";
import type { ChangeResult } from "../../workspace/commit.ts";
import { type ChangeOptions, changeOne, editableBytes, splicesFor, stageSplices, textDocument } from "../changing.ts";
import type { Plan } from "./edits.ts";

export interface ApplyOptions extends ChangeOptions {
  revision?: string;
  encoding?: string;
  rebase: boolean;
}

function refuseConverted(bytes: Buffer, path: string, shown: string): void {
  const format = detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path));
  if (!format) return;
  const nextStep = /notebook/i.test(format.name) ? "Use notebook_edit." : "Change it with a program made for it.";
  throw new ToolError(
    "unsupported",
    `${shown} is ${format.name}, and a read shows it converted, so edit_file cannot change it. ${nextStep}`,
  );
}

/** The second byte of a legacy character can look like ASCII. */
function mayCutCharacter(splices: Splice[], document: TextDocument): boolean {
  return splices.some(({ start }) => (document.bytes[start - 1] ?? 0) >= 0x80) && document.hasUnknownEncoding;
}

/** Plans the edit in the revision that the caller saw, and moves it to the present one if that differs. */
export async function applyEdit(path: string, plan: Plan, options: ApplyOptions, call: Call): Promise<ChangeResult> {
  const { revision, encoding } = options;
  const { roots, history, session } = call.workspace;
  const shown = roots.show(path);
  const notes: string[] = [];
  const result = await changeOne([path], options, call, async (stage) => {
    const current = stage.file(path);
    const bytes = editableBytes(current, shown);
    refuseConverted(bytes, path, shown);
    const present = textDocument(bytes, encoding, shown);
    const expected = stage.outdatedBasis(path, { revision });
    const older = expected && options.rebase ? history.contentOf(path, expected) : undefined;
    if (expected && !older) throw staleRevision({ path, expected, current, encoding }, call);

    const document = older ? textDocument(older, encoding, shown) : present;
    const distrust = (line: number): ToolError | undefined => (revision ? undefined : distrustLine(path, line, call));
    const splices = await splicesFor(await plan({ path, document, distrust, call, notes }), document);
    if (mayCutCharacter(splices, document)) {
      notes.push(
        "The file is not UTF-8, and a change follows an invalid byte. In an encoding such as shift_jis that may have split a character: undo_edit, and pass encoding.",
      );
    }
    if (!expected || !older) return stageSplices(stage, path, splices, document.codec);

    const { codec } = present;
    const sameEncoding = codec.name === document.codec.name && codec.bomLength === codecFor(older).bomLength;
    const moved = sameEncoding ? rebase(splices, older, bytes, codec) : undefined;
    if (!moved) {
      throw staleRevision({ path, expected, current, encoding }, call).within(
        "Cannot rebase, as the lines to change or their neighbours have changed, or have look-alikes",
      );
    }
    notes.push(`Rebased from ${expected}; the changes made since are kept.`);
    stageSplices(stage, path, moved, codec);
    // The caller has not seen all that it was rebased over, unless that was the work of this session.
    if (options.dry_run || session.knowledgeOf(path)?.revision === current.revision) return;
    call.remember(() => session.missedChange(path, expected));
  });
  return { ...result, notes: [...notes, ...result.notes] };
}
