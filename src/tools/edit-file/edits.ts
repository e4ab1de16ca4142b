// One edit: its arguments, and the command that each combination of them stands for.

import { basename } from "node:path";
import * as v from "valibot";
import type { KeyBatch } from "../../code/symbols/key-edits.ts";
import type { Stage } from "../../commit/stage.ts";
import {
  conflictsAt,
  findConflicts,
  insertAfter,
  insertBefore,
  linesOfAnchor,
  replaceAll,
  replaceLines,
  replaceOccurrence,
  replaceOnly,
  resolveConflicts,
  TAKES,
} from "../../edit/commands.ts";
import type { TextDocument } from "../../edit/document.ts";
import { applyHunks } from "../../edit/patch/apply.ts";
import type { CheckLineNumber } from "../../edit/patch/locate.ts";
import { parsePatch } from "../../edit/patch/parse.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { checkSizeOfEdit } from "../../edit/replacement-limits.ts";
import { ToolError } from "../../errors.ts";
import { lstatIfPresent, realPath } from "../../files/lookup.ts";
import { isPaceDue, type Pace } from "../../pace.ts";
import type { Span } from "../../text/line-map.ts";
import { listed } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { boolean, integer, literalText, nonEmptyText, oneOf, string } from "../core/schema.ts";

/** The commands that make new content, and so may be items of `edits`. */
const EDITING_COMMANDS = [
  "str_replace",
  "insert",
  "replace_lines",
  "patch",
  "replace_symbol",
  "resolve_conflict",
] as const;
export const COMMANDS = [...EDITING_COMMANDS, "undo_edit", "view"] as const;
type EditingCommand = (typeof EDITING_COMMANDS)[number];
type EditCommand = (typeof COMMANDS)[number];

export const editSchema = v.strictObject({
  command: v.optional(oneOf(EDITING_COMMANDS)),
  old_str: v.optional(nonEmptyText()),
  new_str: v.optional(literalText()),
  replace_all: v.optional(boolean()),
  occurrence: v.optional(integer("", 1)),
  insert_line: v.optional(integer()),
  insert_before_anchor: v.optional(nonEmptyText()),
  insert_after_anchor: v.optional(nonEmptyText()),
  start_line: v.optional(integer("", 1)),
  end_line: v.optional(integer("", 1)),
  patch: v.optional(nonEmptyText()),
  symbol: v.optional(string()),
  with_comment: v.optional(boolean()),
  create: v.optional(boolean()),
  take: v.optional(oneOf(TAKES)),
});

export type Edit = v.InferOutput<typeof editSchema>;

const ARGUMENTS_OF: Record<EditCommand, string[]> = {
  view: ["view_range", "anchor", "symbol", "with_comment"],
  str_replace: ["old_str", "new_str", "replace_all", "occurrence"],
  insert: ["new_str", "insert_line", "insert_before_anchor", "insert_after_anchor"],
  replace_lines: ["new_str", "start_line", "end_line"],
  patch: ["patch"],
  replace_symbol: ["symbol", "new_str", "with_comment", "create"],
  resolve_conflict: ["take", "start_line"],
  undo_edit: [],
};
const COMMAND_ARGUMENTS: string[] = [...new Set(Object.values(ARGUMENTS_OF).flat())];

const NOTHING_TO_REPLACE = "old_str cannot be empty. To add lines use insert, and to make a file use write_file.";

export function invalid(message: string): ToolError {
  return new ToolError("invalid_arguments", message);
}

/** An item of `edits` that has only empty values and the first of each enum. It asks for nothing. */
export function isFiller({ command = EDITING_COMMANDS[0], take = TAKES[0], ...rest }: Edit): boolean {
  return command === EDITING_COMMANDS[0] && take === TAKES[0] && !Object.values(rest).some(Boolean);
}

export function commandOf<Given extends EditCommand>(edit: {
  command?: Given;
  old_str?: string;
  new_str?: string;
}): Given | "str_replace" {
  const command = edit.command ?? (edit.old_str ? "str_replace" : undefined);
  if (command) return command;
  const choices = `Give old_str and new_str, or edits, or a command: ${COMMANDS.join(", ")}.`;
  throw invalid(edit.new_str ? `${choices} ${NOTHING_TO_REPLACE}` : choices);
}

/** For an item of `edits`, `place` is the start of its names, and `given` are those that it has. */
export function ignoreOtherCommands(command: EditCommand, call: Call, place = "", given = COMMAND_ARGUMENTS): void {
  const others = given.filter((name) => name !== "command" && !ARGUMENTS_OF[command].includes(name));
  call.ignore(
    others.map((name) => place + name),
    `not used by ${command}`,
  );
}

export interface PlanContext {
  stage: Stage;
  path: string;
  document: TextDocument;
  checkLineNumber: CheckLineNumber;
  /** The keys of a data file that the batch removes. Neighbours must agree on which of them takes each comma. */
  removed?: Span[];
  /** Takes the words for which of several matches was chosen, where a batch gathers them into one note. */
  onChoice?: (words: string) => void;
}

/** An edit whose arguments have been checked. Given the file, it says which spans to replace. */
export type EditPlan = (context: PlanContext) => Replacement[] | Promise<Replacement[]>;

function required<Name extends keyof Edit>(edit: Edit, name: Name, command: EditCommand): NonNullable<Edit[Name]> {
  const value = edit[name];
  if (value !== undefined) return value as NonNullable<Edit[Name]>;
  const advice: Partial<Record<keyof Edit, string | false>> = {
    old_str: NOTHING_TO_REPLACE,
    new_str: command !== "insert" && 'Pass "" to delete.',
    start_line: "It counts from 1. To add lines at the top, use insert.",
    end_line: "It counts from 1.",
  };
  throw invalid([`${command} needs ${name}.`, advice[name]].filter(Boolean).join(" "));
}

function checked(line: number, checkLineNumber: CheckLineNumber): number {
  const error = checkLineNumber(line);
  if (error) throw error;
  return line;
}

function planStrReplace(edit: Edit): EditPlan {
  const [old, text] = [required(edit, "old_str", "str_replace"), required(edit, "new_str", "str_replace")];
  const { replace_all, occurrence } = edit;
  if (replace_all && occurrence) throw invalid("Pass replace_all or occurrence, not both.");
  refuseScope(edit, edit);
  if (replace_all) return ({ document, stage }) => replaceAll(document, old, text, stage.call.pace);
  if (!occurrence) return ({ document }) => [replaceOnly(document, old, text)];
  return async ({ document, stage, path, onChoice = (words) => stage.note(path, `That is ${words}.`) }) => {
    const { replacement, count } = await replaceOccurrence(document, old, text, occurrence, stage.call.pace);
    if (count > 1) onChoice(`occurrence ${occurrence} of ${count}`);
    return [replacement];
  };
}

/** Beside an anchor, 0 is a filler and not the top of the file. */
function insertLineOf({ insert_line, insert_before_anchor, insert_after_anchor }: Edit): number | undefined {
  return insert_line === 0 && (insert_before_anchor || insert_after_anchor) ? undefined : insert_line;
}

export function isByLineNumber(edit: Edit): boolean {
  return edit.command === "replace_lines" || (edit.command === "insert" && insertLineOf(edit) !== undefined);
}

function planInsert(edit: Edit): EditPlan {
  const text = required(edit, "new_str", "insert");
  const { insert_before_anchor: before, insert_after_anchor: after } = edit;
  const line = insertLineOf(edit);
  if ([line !== undefined, before, after].filter(Boolean).length !== 1) {
    throw invalid("insert needs exactly one of insert_line, insert_before_anchor and insert_after_anchor.");
  }
  return ({ document, checkLineNumber }) => {
    if (before) return [insertBefore(document, linesOfAnchor(document, before, "insert_before_anchor").start, text)];
    const above = after
      ? linesOfAnchor(document, after, "insert_after_anchor").end
      : checked(line ?? 0, checkLineNumber);
    return [insertAfter(document, above, text)];
  };
}

function planReplaceLines(edit: Edit): EditPlan {
  const [start, end] = [required(edit, "start_line", "replace_lines"), required(edit, "end_line", "replace_lines")];
  const text = required(edit, "new_str", "replace_lines");
  return ({ document, checkLineNumber }) => {
    const lines = { start: checked(start, checkLineNumber), end: checked(end, checkLineNumber) };
    const replacement = replaceLines(document, lines, text);
    refuseOtherOldText(edit.old_str, replacement, document);
    return [{ ...replacement, quoted: !!edit.old_str }];
  };
}

async function planPatch(edit: Edit, pace: Pace): Promise<EditPlan> {
  const patch = await parsePatch(required(edit, "patch", "patch"), pace);
  const [section, another] = patch.sections;
  if (!section || another || section.action !== "update" || section.destination) {
    throw invalid("patch takes the hunks of this one file. To add, move, delete or change several, use apply_patch.");
  }
  if (section.hunks.some(({ target, lines }) => target || lines.some(({ source }) => source)))
    throw invalid('Only apply_patch takes "*** Replace:" and "*** Copy from:".');
  return async ({ stage, path, document, checkLineNumber }) => {
    const { roots } = stage.call.workspace;
    // A name such as "original" means nothing, but the name of another real file shows a mistake.
    const named = realPath(roots.absolute(section.path ?? path));
    if (named !== path && basename(named) !== basename(path) && roots.canRead(named) && lstatIfPresent(named)) {
      throw invalid(`The patch is headed ${roots.show(named)}, but file_path is ${roots.show(path)}. Make them agree.`);
    }
    const { replacements, notes } = await applyHunks(section, document, checkLineNumber, stage.call.pace);
    stage.note(path, ...patch.notes, ...notes);
    return replacements;
  };
}

function afterBom(replacements: Replacement[], { start }: TextDocument): Replacement[] {
  return replacements.map((each) => ({ ...each, start: each.start + start, end: each.end + start }));
}

function planReplaceSymbol(edit: Edit): EditPlan {
  const [symbol, text] = [required(edit, "symbol", "replace_symbol"), required(edit, "new_str", "replace_symbol")];
  return async ({ stage, path, document, removed }) => {
    const { planSymbolEdit } = await import("../../code/queries.ts");
    const request = { symbol, withComment: edit.with_comment, newText: text, create: edit.create, removed };
    const found = await planSymbolEdit({ name: path, text: document.sourceCode() }, request, stage.call);
    stage.note(path, ...found.notes);
    const whole = found.lines ? [replaceLines(document, found.lines, text)] : [];
    if (whole[0]) refuseOtherOldText(edit.old_str, whole[0], document);
    return found.replacements ? afterBom(found.replacements, document) : whole;
  };
}

function planResolveConflict(edit: Edit): EditPlan {
  const take = required(edit, "take", "resolve_conflict");
  if (edit.new_str) throw invalid("resolve_conflict keeps a side as it is. To write other text, use replace_lines.");
  return async ({ stage, path, document, checkLineNumber }) => {
    const parser = await findConflicts(path, document, stage.call.pace);
    const strays = parser.describeStrays();
    if (parser.conflicts.length === 0) {
      throw new ToolError("no_match", `The file has no merge conflict to resolve.${strays ? ` ${strays}` : ""}`);
    }
    const chosen = conflictsAt(
      parser.conflicts,
      edit.start_line ? checked(edit.start_line, checkLineNumber) : undefined,
    );
    if (strays) stage.note(path, "A conflict marker that is in no complete block remains. mode conflicts names it.");
    return resolveConflicts(document, chosen, take, stage.call.pace);
  };
}

const PLANNERS: Record<Exclude<EditingCommand, "patch">, (edit: Edit) => EditPlan> = {
  str_replace: planStrReplace,
  insert: planInsert,
  replace_lines: planReplaceLines,
  replace_symbol: planReplaceSymbol,
  resolve_conflict: planResolveConflict,
};

/** Checks an edit's arguments now, and gives what to do once the file is at hand. */
export async function planOf(edit: Edit, pace: Pace): Promise<EditPlan> {
  const command = commandOf(edit);
  return command === "patch" ? await planPatch(edit, pace) : PLANNERS[command](edit);
}

/** Checks a batch's edits by key together. With fewer than two, each checks itself. */
export async function batchOfKeys(
  edits: Edit[],
  { stage, path, document }: PlanContext,
): Promise<KeyBatch | undefined> {
  const bySymbol = edits.flatMap(({ command, symbol, new_str: newText, with_comment: withComment, create }, index) =>
    command === "replace_symbol" && symbol !== undefined && newText !== undefined
      ? { symbol, newText, withComment, create, index }
      : [],
  );
  if (bySymbol.length < 2) return undefined;
  const { checkKeyEdits } = await import("../../code/queries.ts");
  return checkKeyEdits({ name: path, text: document.sourceCode() }, bySymbol, stage.call);
}

/** `args` are the call's top-level arguments. Any that belong inside an item of `edits` are ignored or refused. */
export async function planOfBatch(edits: Edit[], args: Record<string, unknown>, call: Call): Promise<EditPlan> {
  refuseEditBesideBatch(args, edits);
  const agrees =
    args.command === "str_replace" || edits.every((edit) => edit.command === args.command || isFiller(edit));
  call.ignore(agrees ? COMMAND_ARGUMENTS : ["command", ...COMMAND_ARGUMENTS], "each item of edits takes its own");
  const placed = (error: unknown, index: number): unknown =>
    error instanceof ToolError ? error.within(`edits[${index}]`, { edit_index: index }) : error;
  const plans = new Map<number, EditPlan>();
  for (const [index, edit] of edits.entries()) {
    if (isPaceDue(index)) await call.pace(index, edits.length);
    if (isFiller(edit)) continue;
    try {
      refuseScope(edit, args);
      ignoreOtherCommands(commandOf(edit), call, `edits[${index}].`, Object.keys(edit));
      plans.set(index, await planOf(edit, call.pace));
    } catch (error) {
      throw placed(error, index);
    }
  }
  return async (file) => {
    const { removed, merged, notes = [] } = (await batchOfKeys(edits, file)) ?? {};
    const choices: string[] = [];
    const replacements = afterBom(merged ?? [], file.document);
    file.stage.note(file.path, ...notes);
    let newCharacters = 0;
    for (const [editIndex, plan] of plans) {
      try {
        const planned = await plan({
          ...file,
          removed,
          onChoice: (words) => choices.push(`edits[${editIndex}] is ${words}`),
        });
        for (const replacement of merged && edits[editIndex]?.command === "replace_symbol" ? [] : planned) {
          replacement.editIndex = editIndex;
          newCharacters += replacement.text.length;
          checkSizeOfEdit(replacements.push(replacement), newCharacters);
          if (isPaceDue(replacements.length)) await call.pace(editIndex, edits.length);
        }
      } catch (error) {
        throw placed(error, editIndex);
      }
      await call.pace(editIndex, edits.length);
    }
    if (choices.length > 0) file.stage.note(file.path, `${listed(choices)}.`);
    return replacements;
  };
}

// An argument of another command is ignored, with a note, unless it looks like a limit on the edit
// that ignoring it would overstep. Then the edit is refused.

type GivenArguments = Record<string, unknown>;

/** These name a part of the file. */
const SCOPES = ["start_line", "end_line", "symbol", "view_range", "anchor"];
/** These say what an edit is to find or write. */
const TEXTS = ["old_str", "new_str", "patch"];

/** A unique `old_str` has one place, whatever else is given. Which of several are meant depends on the scope. */
function refuseScope(edit: GivenArguments, given: GivenArguments): void {
  const choice = ["replace_all", "occurrence"].find((name) => edit[name]);
  const scope = SCOPES.find((name) => given[name] !== undefined);
  if (!choice || !scope) return;
  const message = `${choice} looks at the whole file, and ${scope} cannot narrow it. Omit ${scope}, or make old_str unique.`;
  throw new ToolError("invalid_arguments", message, { argument: scope });
}

/** Beside lines or a symbol, an `old_str` that is not all of their text means either a part of them or another place. */
function refuseOtherOldText(old: string | undefined, { start, end }: Replacement, document: TextDocument): void {
  const comparable = (text: string): string => text.replaceAll("\r\n", "\n").trim();
  if (!old || comparable(old) === comparable(document.text.slice(start, end))) return;
  const lines = `${document.lineAt(start)}-${document.lineAt(end - 1)}`;
  const message = `This would replace all of lines ${lines}, and old_str is not their text. Omit old_str, or use str_replace.`;
  throw new ToolError("invalid_arguments", message, { argument: "old_str" });
}

/** An edit beside `edits` would be left out of a change that is all or none, unless it repeats one of the items. */
function refuseEditBesideBatch(args: GivenArguments, edits: GivenArguments[]): void {
  const texts = TEXTS.filter((name) => args[name]);
  const isRepeat = edits.some((edit) => texts.every((name) => edit[name] === args[name]));
  const stray = args.command === "view" || args.command === "undo_edit" ? "command" : isRepeat ? undefined : texts[0];
  if (!stray) return;
  throw new ToolError("invalid_arguments", `Put ${stray} inside an item of edits, or omit edits.`, { argument: stray });
}
