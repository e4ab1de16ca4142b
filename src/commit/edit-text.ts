// The one way to edit a file's text inside a change: decode it, ask which spans to replace, and splice its bytes.
import { basename } from "node:path";
import { TextDocument } from "../edit/document.ts";
import { linesOfSplices, linesReplacedWhole, oldLinesOf } from "../edit/moved-lines.ts";
import { type Paced, runPaced, shouldYield } from "../edit/paced.ts";
import type { CheckLineNumber } from "../edit/patch/locate.ts";
import { rebase } from "../edit/rebase.ts";
import type { Replacement } from "../edit/replacement.ts";
import { applySplices, type Splice } from "../edit/splice.ts";
import { toSplices } from "../edit/to-splices.ts";
import { ToolError } from "../errors.ts";
import { detectFormat } from "../formats/registry.ts";
import { displayMarkNotes } from "../text/display-marks.ts";
import { loadEncoder } from "../text/encoder.ts";
import { BOM_DECIDES, binaryFileError, codecFor, HEAD_BYTES } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import { fileEntry } from "../workspace/files/entry.ts";
import { afterOwnEdit, withLinesKnown } from "../workspace/session/seen.ts";
import {
  type CheckedFile,
  checkCoveredLines,
  numberingAt,
  staleLineError,
  staleRevisionError,
} from "./revision-check.ts";
import type { Stage } from "./stage.ts";

export interface EditOptions {
  revision?: string;
  encoding?: string;
  /** If the file has changed since the caller saw it, work on the revision that it saw, and carry the edit over. */
  rebase?: boolean;
  /** Set if `revision` comes from a plan or a language server, and not from something that the caller has seen. */
  withoutRead?: boolean;
}

/** Says which spans of the text to replace. It passes any line number that the caller gave to `checkLineNumber`. */
export type FindReplacements = (
  document: TextDocument,
  checkLineNumber: CheckLineNumber,
) => Replacement[] | Promise<Replacement[]>;

const MAY_HAVE_SPLIT_CHARACTER =
  "The file is not UTF-8, and a change follows an invalid byte. In an encoding such as shift_jis that may have split a character: undo_edit, and pass encoding.";

export function documentOf(bytes: Buffer, path: string, encoding: string | undefined, call: Call): TextDocument {
  const codec = codecFor(bytes, encoding);
  if (codec.overrides(encoding)) call.ignore(["encoding"], BOM_DECIDES);
  if (codec.isBinary(bytes)) throw binaryFileError(call.workspace.roots.show(path)).about(path);
  return new TextDocument(bytes, codec);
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
  const current = documentOf(stage.bytes(path), path, encoding, call);
  const { codec } = current;

  const stale = options.rebase ? stage.findStaleRevision(path, options) : undefined;
  const seenBytes = stale && call.workspace.history.contentOf(path, stale);
  // Checked before the text is searched, so that a stale file is not reported as one that lacks the text.
  if (!seenBytes) stage.checkRevision(path, options);
  const document = seenBytes ? documentOf(seenBytes, path, encoding, call) : current;
  await runPaced(document.prepare(), call.pace);

  const checked = stage.checked(path, withoutRead ? { encoding } : options);
  // A caller who names the revision has said which numbering its line numbers follow.
  const numbering = revision ? undefined : checked && stale && seenBytes ? numberingAt(stale, checked, call) : checked;
  const replacements = await find(document, (line) => numbering && staleLineError(numbering, line, call));
  if (checked && !revision && !seenBytes) checkReplacements(checked, replacements, document, call);
  const pasted = await runPaced(notesOnPastedText(replacements, document), call.pace);
  if (pasted.length > 0) stage.note(path, ...pasted);
  let seen = stage.seenOf(file);
  if (seen && seen.unread.length + seen.foreign.length > 0 && !withoutRead && !seenBytes)
    seen = withLinesKnown(seen, await runPaced(linesReplacedWhole(replacements, document), call.pace));
  let splices = await runPaced(toSplices(replacements, document, await loadEncoder(document.codec.name)), call.pace);
  if (maySplitCharacter(splices, document)) stage.note(path, MAY_HAVE_SPLIT_CHARACTER);
  if (stale && seenBytes) splices = await rebased(splices, { path, stale, seen: document, current, encoding }, stage);
  const changes = await runPaced(linesOfSplices(splices, current.bytes, codec), call.pace);
  if (checked && seenBytes && replacements.some(({ quoted }) => !quoted))
    checkCoveredLines(checked, oldLinesOf(changes), call);

  const bytes = await runPaced(applySplices(current.bytes, splices), call.pace);
  await call.pace(bytes.length, bytes.length);
  const edited = fileEntry(bytes, file.mode);
  stage.put(path, edited, {
    how: "edited",
    // The checks were made above, where the lines that it covers were known.
    withoutRead: true,
    rebased: !!seenBytes,
    seen: seen && afterOwnEdit(seen, changes, edited.revision),
    codec,
    splices,
  });
}

function checkReplacements(file: CheckedFile, replacements: Replacement[], document: TextDocument, call: Call): void {
  if (file.seen.foreign.length === 0) return;
  const unquoted = replacements.filter(({ start, end, quoted }) => !quoted && start < end);
  const lines = unquoted.map(({ start, end }) => ({ start: document.lineAt(start), end: document.lineAt(end - 1) }));
  checkCoveredLines(file, lines, call);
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
function* notesOnPastedText(replacements: Replacement[], document: TextDocument): Paced<string[]> {
  for (let index = 0; index < replacements.length; index++) {
    if (shouldYield(index)) yield [index, replacements.length];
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

interface Rebase {
  path: string;
  /** The revision of `seen`. */
  stale: string;
  seen: TextDocument;
  current: TextDocument;
  encoding: string | undefined;
}

async function rebased(
  splices: Splice[],
  { path, stale, seen, current, encoding }: Rebase,
  stage: Stage,
): Promise<Splice[]> {
  const { call } = stage;
  const file = stage.file(path);
  const { codec } = current;
  const sameEncoding = codec.name === seen.codec.name && codec.bomLength === seen.codec.bomLength;
  const moved = sameEncoding ? await runPaced(rebase(splices, seen.bytes, current.bytes, codec), call.pace) : undefined;
  if (!moved) {
    throw staleRevisionError({ path, expected: stale, current: file, encoding }, call).within(
      "Cannot rebase, as the lines to change or their neighbours have changed, or have look-alikes",
    );
  }
  stage.note(path, `Rebased from ${stale}; the changes made since are kept.`);
  return moved;
}
