// Checks the edit that a server proposes, and stages it. Any fault in it refuses all of it.
import * as v from "valibot";
import { wholeWords } from "../code/names.ts";
import { editText } from "../commit/edit-text.ts";
import type { Stage } from "../commit/stage.ts";
import type { Replacement } from "../edit/replacement.ts";
import { ToolError, toToolError } from "../errors.ts";
import { revisionOf } from "../files/entry.ts";
import { realPath } from "../files/lookup.ts";
import { reviseBytes } from "../files/revision.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { refusal } from "../workspace/paths/policy.ts";
import { Document, pathOf } from "./document.ts";
import type { Turn } from "./turn.ts";

const position = v.object({ line: v.number(), character: v.number() });
const textEdits = v.array(v.object({ range: v.object({ start: position, end: position }), newText: v.string() }));
/** We do not offer to create, move or delete files, so an edit that does is not valid. */
const workspaceEdit = v.nullish(
  v.object({
    changes: v.nullish(v.record(v.string(), textEdits)),
    documentChanges: v.nullish(v.array(v.object({ textDocument: v.object({ uri: v.string() }), edits: textEdits }))),
  }),
);

export interface FileEdit {
  path: string;
  /** Of the bytes that the server answered for. */
  revision: string;
  /** In the text without its BOM. */
  replacements: Replacement[];
}

/** Whether a replacement is of what the server was asked to change. Servers that count lines differently give others. */
type Expectation = (replacement: Replacement, document: Document) => boolean;

/**
 * A rename replaces the name, perhaps with more around it, as in `total as cost`. Beside a shorthand, such as Rust's
 * `Cart { total }`, it may only insert.
 */
export function renaming(name: string): Expectation {
  const bareName = name.replace(/^(r?#|\$)(?=.)/, "");
  return ({ start, end, text }, document) => {
    const from = Math.max(0, start - bareName.length - 2);
    const spans = wholeWords(document.text.slice(from, end + bareName.length + 2), bareName);
    if (start === end) return spans.some((span) => [span.start, span.end].includes(start - from));
    const otherWords = (document.text.slice(start, end).match(/\p{ID_Continue}+/gu) ?? []).filter(
      (word) => !name.includes(word) && word !== "as",
    );
    const holdsName = spans.some((span) => start <= from + span.start && from + span.end <= end);
    return holdsName && otherWords.every((word) => text.includes(word));
  };
}

/** A move replaces a path in quotes, or a text that has one of the `names` in the old path. It may insert anywhere. */
export function moving(names: string[]): Expectation {
  return ({ start, end }, document) => {
    if (start === end) return document.hasSureLine(start);
    const old = document.text.slice(start, end);
    const isQuoted = [old, document.text.slice(start - 1, end + 1)].some((text) => /^(["'`]).*\1$/.test(text));
    if (!document.hasSureLine(start)) return isQuoted && /[./]/.test(old);
    return isQuoted || names.some((name) => wholeWords(old, name).length > 0) || /\b(super|self|crate)\b/.test(old);
  };
}

function badEdit(fault: string, { server }: Turn): ToolError {
  const message = `${server.name} gave an edit that ${fault}. Nothing was written; make the change another way.`;
  return new ToolError("unsupported", message);
}

function staleError(path: string, { workspace }: Call): ToolError {
  const message = `${workspace.roots.show(path)} has changed since the language server was asked. Nothing was written. Try again.`;
  return new ToolError("stale_revision", message, { path });
}

function writablePath(uri: string, turn: Turn): string {
  const { roots } = turn.call.workspace;
  const path = pathOf(uri);
  if (!path) throw badEdit(`is to ${quoted(uri)}, which is no local file`, turn);
  const rule = roots.policy.ruleHiding(path, false) ?? roots.policy.ruleHiding(realPath(path), false);
  if (rule) throw refusal("Nothing was written. The edit would change a file that", rule);
  try {
    return roots.forWriting(path, turn.call.session);
  } catch (error) {
    throw toToolError(error).within(`Nothing was written, as part of the edit from ${turn.server.name} is refused`);
  }
}

function replacementsIn(
  document: Document,
  edits: v.InferOutput<typeof textEdits>,
  isExpected: Expectation,
  turn: Turn,
): Replacement[] {
  const fault = (what: string): ToolError =>
    badEdit(`${what} in ${turn.call.workspace.roots.show(document.path)}`, turn);
  const splitsCharacter = (index: number): boolean => (document.text.codePointAt(index - 1) ?? 0) > 0xffff;
  // A file that belongs to two projects may get the same edit from each.
  const distinct = new Map(edits.map((edit) => [JSON.stringify(edit), edit]));
  const replacements = [...distinct.values()].map(({ range, newText }) => {
    const [start, end] = [document.indexAt(range.start), document.indexAt(range.end)];
    if (start === undefined || end === undefined || end < start || [start, end].some(splitsCharacter))
      throw fault("has a range that is not");
    const replacement = { start, end, text: newText };
    if (isExpected(replacement, document)) return replacement;
    const cause = document.hasSureLine(start) ? "" : ", whose line endings it may count differently";
    const where = `line ${document.lines.lineAt(start)} of ${turn.call.workspace.roots.show(document.path)}${cause}`;
    throw badEdit(`would change other text than was meant, at ${where}`, turn);
  });
  replacements.sort((a, b) => a.start - b.start || a.end - b.end);
  if (replacements.some(({ start }, index) => start < (replacements[index - 1]?.end ?? 0)))
    throw fault("overlaps itself");
  return replacements;
}

export function fileEdit({ path, bytes }: Document, replacements: Replacement[]): FileEdit {
  return { path, revision: reviseBytes(bytes).revision, replacements };
}

export function fileEditsOf(answer: unknown, isExpected: Expectation, turn: Turn): FileEdit[] {
  const parsed = v.safeParse(workspaceEdit, answer);
  if (!parsed.success) throw badEdit("does more than change text", turn);
  const { changes, documentChanges } = parsed.output ?? {};
  const entries =
    documentChanges?.map(({ textDocument, edits }) => [textDocument.uri, edits] as const) ??
    Object.entries(changes ?? {});
  const byPath = Map.groupBy(
    entries.filter(([, edits]) => edits.length > 0),
    ([uri]) => writablePath(uri, turn),
  );
  return [...byPath.keys()].sort().map((path) => {
    const document = turn.documentAsAsked(path);
    if (!document || !Document.read(path)?.bytes.equals(document.bytes)) throw staleError(path, turn.call);
    const edits = byPath.get(path)?.flatMap(([, each]) => each) ?? [];
    return fileEdit(document, replacementsIn(document, edits, isExpected, turn));
  });
}

export async function stageEdits(stage: Stage, edits: FileEdit[]): Promise<void> {
  for (const [index, { path, revision, replacements }] of edits.entries()) {
    if (revisionOf(stage.read(path)) !== revision) throw staleError(path, stage.call);
    await editText(stage, path, { revision, withoutRead: true }, ({ start: bom }) =>
      replacements.map(({ start, end, text }) => ({ start: start + bom, end: end + bom, text })),
    );
    await stage.call.pace(index, edits.length);
  }
}
