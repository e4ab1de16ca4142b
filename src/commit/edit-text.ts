// The one way to edit a file's text inside a change: decode it, ask which spans to replace, and splice its bytes.

import { basename } from "node:path";
import { carry } from "../edit/carry.ts";
import { TextDocument } from "../edit/document.ts";
import { linesOfSplices, linesReplacedWhole, oldLinesOf } from "../edit/moved-lines.ts";
import type { CheckLineNumber } from "../edit/patch/locate.ts";
import type { Replacement } from "../edit/replacement.ts";
import { applySplices, type Splice } from "../edit/splice.ts";
import { toSplices } from "../edit/to-splices.ts";
import { ToolError } from "../errors.ts";
import { fileEntry } from "../files/entry.ts";
import { detectFormat } from "../formats/registry.ts";
import { isPaceDue, type Pace } from "../pace.ts";
import { BOM_DECIDES, binaryFileError, type Codec, codecFor, HEAD_BYTES, loadEncoder } from "../text/encoding.ts";
import { displayMarkNotes } from "../text/styles.ts";
import type { Call } from "../workspace/call.ts";
import { afterOwnEdit, withLinesKnown } from "../workspace/session/seen.ts";
import { type CheckedFile, checkCoveredLines, numberingAt, staleLineError } from "./revision-check.ts";
import type { Stage } from "./stage.ts";
import { staleRevisionError } from "./stale-error.ts";

export interface EditOptions {
  revision?: string;
  encoding?: string;
  /** If the file has changed since the caller saw it, work on the revision that it saw, and carry the edit over. */
  rebase?: boolean;
  /** Set if `revision` comes from a plan or a language server, and not from something that the caller has seen. */
  withoutRead?: boolean;
}

/** Says which spans of the text to replace. It passes any line number that the caller gave to `checkLineNumber`. */
type FindReplacements = (
  document: TextDocument,
  checkLineNumber: CheckLineNumber,
) => Replacement[] | Promise<Replacement[]>;

const CANNOT_REBASE = "Cannot rebase, as the lines to change or their neighbours have changed, or have look-alikes";
const MAY_HAVE_SPLIT_CHARACTER =
  "The file is not UTF-8, and a change follows an invalid byte. In an encoding such as shift_jis that may have split a character: undo_edit, and pass encoding.";

function textCodecOf(bytes: Buffer, path: string, encoding: string | undefined, call: Call): Codec {
  const codec = codecFor(bytes, encoding);
  if (codec.overrides(encoding)) call.ignore(["encoding"], BOM_DECIDES);
  if (codec.isBinary(bytes)) throw binaryFileError(call.workspace.roots.show(path)).about(path);
  return codec;
}

export function documentOf(
  bytes: Buffer,
  path: string,
  encoding: string | undefined,
  call: Call,
): Promise<TextDocument> {
  return TextDocument.of(bytes, textCodecOf(bytes, path, encoding, call), call.pace);
}

export async function editText(
  stage: Stage,
  path: string,
  options: EditOptions,
  find: FindReplacements,
): Promise<void> {
  const { revision, encoding, withoutRead } = options;
  const { call } = stage;
  const file = stage.file(path);
  const codec = textCodecOf(stage.bytes(path), path, encoding, call);

  const stale = options.rebase ? stage.findStaleRevision(path, options) : undefined;
  const older = stale && call.session.seen.contentOf(path, stale);
  // Checked before the text is decoded and searched, so that a stale file is not reported as one that lacks the text.
  if (!older) stage.checkRevision(path, options);
  const checked = stage.checked(path, withoutRead ? { encoding } : options);
  const current = await TextDocument.of(stage.bytes(path), codec, call.pace);
  const document = older ? await documentOf(older, path, encoding, call) : current;
  const numbering = checked && older ? numberingAt(stale, checked, call) : checked;
  // A caller who names the revision has said which numbering its line numbers follow.
  const replacements = await find(document, (line) =>
    numbering && !revision ? staleLineError(numbering, line, call) : undefined,
  );
  if (checked && !older && !revision) checkUnquoted(checked, replacements, current, call);
  let splices = await splicesOf(stage, path, replacements, document);

  if (older) {
    const carried = await carry(splices, older, current.bytes, codec, call.pace);
    if (!carried)
      throw staleRevisionError({ path, expected: stale, current: file, encoding }, call).within(CANNOT_REBASE);
    splices = carried;
    stage.markRebased(path, `Rebased from ${stale}; the changes made since are kept.`);
  }
  const changes = await linesOfSplices(splices, current.bytes, codec, call.pace);
  // The older revision may itself hold a change that the caller never saw.
  if (checked && older && replacements.some(({ quoted }) => !quoted))
    checkCoveredLines(checked, oldLinesOf(changes), call);
  // The caller knows what these lines become, as its own text takes their place.
  const rewritten = older || withoutRead ? [] : await linesReplacedWhole(replacements, current, call.pace);

  const bytes = await applySplices(current.bytes, splices, call.pace);
  await call.pace(bytes.length, bytes.length);
  const edited = fileEntry(bytes, file.mode);
  const seen = stage.seenOf(file);
  stage.put(path, edited, {
    how: "edited",
    // The checks were made above, where the lines that it covers were known.
    withoutRead: true,
    seen: seen && afterOwnEdit(withLinesKnown(seen, rewritten), changes, edited.revision),
    codec,
    splices,
  });
}

function checkUnquoted(checked: CheckedFile, replacements: Replacement[], document: TextDocument, call: Call): void {
  if (checked.seen.foreign.length === 0) return;
  const unquoted = replacements.filter(({ start, end, quoted }) => !quoted && start < end);
  const lines = unquoted.map(({ start, end }) => ({ start: document.lineAt(start), end: document.lineAt(end - 1) }));
  checkCoveredLines(checked, lines, call);
}

async function splicesOf(
  stage: Stage,
  path: string,
  replacements: Replacement[],
  document: TextDocument,
): Promise<Splice[]> {
  const { pace } = stage.call;
  const pasted = await notesOnPastedText(replacements, document, pace);
  if (pasted.length > 0) stage.note(path, ...pasted);
  const splices = await toSplices(replacements, document, await loadEncoder(document.codec.name), pace);
  if (maySplitCharacter(splices, document)) stage.note(path, MAY_HAVE_SPLIT_CHARACTER);
  return splices;
}

/** A read shows a notebook or an RTF file converted, so a caller who has read one has not seen the text to be edited. */
export function refuseConverted(stage: Stage, path: string): void {
  const format = detectFormat(stage.bytes(path).subarray(0, HEAD_BYTES), basename(path));
  if (!format) return;
  const { tool, workspace } = stage.call;
  const nextStep = format.editedBy ? `Use ${format.editedBy}.` : "Change it with a program made for it.";
  const message = `${workspace.roots.show(path)} is ${format.name}, and a read shows it converted, so ${tool} cannot change it. ${nextStep}`;
  throw new ToolError("unsupported", message, { path });
}

/** The note for the first new text that looks copied from a read. */
async function notesOnPastedText(replacements: Replacement[], document: TextDocument, pace: Pace): Promise<string[]> {
  for (let index = 0; index < replacements.length; index++) {
    if (isPaceDue(index)) await pace(index, replacements.length);
    const { start, end, text } = replacements[index] as Replacement;
    // `replace_all` repeats one text, perhaps millions of times.
    if (text === replacements[index - 1]?.text) continue;
    const lineAbove = (): string => document.text.slice(document.text.lastIndexOf("\n", start - 2) + 1, start);
    const notes = displayMarkNotes(text, start < end ? document.text.slice(start, end) : lineAbove());
    if (notes.length > 0) return notes;
  }
  return [];
}

/** In a legacy encoding, the second byte of a character can look like ASCII. */
function maySplitCharacter(splices: Splice[], document: TextDocument): boolean {
  return splices.some(({ start }) => (document.bytes[start - 1] ?? 0) >= 0x80) && document.hasUnknownEncoding;
}
