// One edit: its arguments, and the command that each combination of them stands for.
import { basename } from "node:path";
import * as v from "valibot";
import {
  insertAfter,
  insertBefore,
  linesOfAnchor,
  replaceAll,
  replaceLines,
  replaceOccurrence,
  replaceOnly,
} from "../../edit/commands.ts";
import type { TextDocument } from "../../edit/document.ts";
import { applyHunks } from "../../edit/patch/apply.ts";
import type { Distrust } from "../../edit/patch/locate.ts";
import { parsePatch } from "../../edit/patch/parse.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import type { Call } from "../../workspace/call.ts";
import { lstatIfPresent, realPath } from "../../workspace/paths.ts";
import { boolean, integer, literalText, oneOf, string } from "../schema.ts";

/** The commands that make new content, and so may be items of `edits`. */
const EDITING_COMMANDS = ["str_replace", "insert", "replace_lines", "patch", "replace_symbol"] as const;
export const COMMANDS = ["view", ...EDITING_COMMANDS, "undo_edit"] as const;
type EditingCommand = (typeof EDITING_COMMANDS)[number];
type Command = (typeof COMMANDS)[number];

export const editSchema = v.strictObject({
  command: v.optional(oneOf(EDITING_COMMANDS)),
  old_str: v.optional(literalText()),
  new_str: v.optional(literalText()),
  replace_all: v.optional(boolean()),
  occurrence: v.optional(integer("", 1)),
  insert_line: v.optional(integer()),
  insert_before_anchor: v.optional(literalText()),
  insert_after_anchor: v.optional(literalText()),
  start_line: v.optional(integer("", 1)),
  end_line: v.optional(integer("", 1)),
  patch: v.optional(literalText()),
  symbol: v.optional(string()),
});

export type Edit = v.InferOutput<typeof editSchema>;

const ARGUMENTS_OF: Record<Command, string[]> = {
  view: ["view_range", "anchor", "symbol"],
  str_replace: ["old_str", "new_str", "replace_all", "occurrence"],
  insert: ["new_str", "insert_line", "insert_before_anchor", "insert_after_anchor"],
  replace_lines: ["new_str", "start_line", "end_line"],
  patch: ["patch"],
  replace_symbol: ["symbol", "new_str"],
  undo_edit: [],
};
export const COMMAND_ARGUMENTS: string[] = [...new Set(Object.values(ARGUMENTS_OF).flat())];

export function invalid(message: string): ToolError {
  return new ToolError("invalid_arguments", message);
}

/** Another command's argument is refused: ignoring a `start_line` meant to narrow a replacement would edit the wrong place. */
export function commandOf<Given extends Command>(
  edit: { command?: Given } & Record<string, unknown>,
): Given | "str_replace" {
  const command = edit.command ?? (edit.old_str === undefined ? undefined : "str_replace");
  if (!command) throw invalid(`Give old_str and new_str, or edits, or a command: ${COMMANDS.join(", ")}.`);
  const own = ARGUMENTS_OF[command];
  const stray = COMMAND_ARGUMENTS.find((name) => edit[name] && !own.includes(name));
  if (stray) throw invalid(`${command} does not take ${stray}.${own.length > 0 ? ` It takes ${own.join(", ")}.` : ""}`);
  return command;
}

export interface PlanContext {
  path: string;
  document: TextDocument;
  distrust: Distrust;
  call: Call;
  /** Takes remarks for the result. */
  notes: string[];
}

export type Plan = (context: PlanContext) => Replacement[] | Promise<Replacement[]>;

function required<Name extends keyof Edit>(edit: Edit, name: Name, command: Command): NonNullable<Edit[Name]> {
  const value = edit[name];
  if (value !== undefined) return value as NonNullable<Edit[Name]>;
  throw invalid(`${command} needs ${name}.${name === "new_str" && command !== "insert" ? ' Pass "" to delete.' : ""}`);
}

function trusted(line: number, distrust: Distrust): number {
  const doubt = distrust(line);
  if (doubt) throw doubt;
  return line;
}

function planStrReplace(edit: Edit): Plan {
  const [old, text] = [required(edit, "old_str", "str_replace"), required(edit, "new_str", "str_replace")];
  const { replace_all, occurrence } = edit;
  if (old === "") throw invalid("old_str is empty. To add lines use insert, and to make a file use write_file.");
  if (replace_all && occurrence) throw invalid("Pass replace_all or occurrence, not both.");
  if (replace_all) return ({ document }) => replaceAll(document, old, text);
  return ({ document }) => [
    occurrence ? replaceOccurrence(document, old, text, occurrence) : replaceOnly(document, old, text),
  ];
}

function planInsert(edit: Edit): Plan {
  const text = required(edit, "new_str", "insert");
  const { insert_line: line, insert_before_anchor: before, insert_after_anchor: after } = edit;
  if ([line !== undefined, before, after].filter(Boolean).length !== 1) {
    throw invalid("insert needs exactly one of insert_line, insert_before_anchor and insert_after_anchor.");
  }
  return ({ document, distrust }) => {
    if (before) return [insertBefore(document, linesOfAnchor(document, before, "insert_before_anchor").start, text)];
    const above = after ? linesOfAnchor(document, after, "insert_after_anchor").end : trusted(line ?? 0, distrust);
    return [insertAfter(document, above, text)];
  };
}

function planReplaceLines(edit: Edit): Plan {
  const [start, end] = [required(edit, "start_line", "replace_lines"), required(edit, "end_line", "replace_lines")];
  const text = required(edit, "new_str", "replace_lines");
  return ({ document, distrust }) => [
    replaceLines(document, { start: trusted(start, distrust), end: trusted(end, distrust) }, text),
  ];
}

function planPatch(edit: Edit): Plan {
  const [section, another] = parsePatch(required(edit, "patch", "patch"));
  if (!section || another || section.action !== "update" || section.destination) {
    throw invalid("patch takes the hunks of this one file. To add, move, delete or change several, use apply_patch.");
  }
  return ({
    path,
    document,
    distrust,
    call: {
      workspace: { roots },
    },
  }) => {
    // Names such as "original" mean nothing, but that of another real file shows a slip.
    const named = realPath(roots.absolute(section.path ?? path));
    if (named !== path && basename(named) !== basename(path) && roots.canRead(named) && lstatIfPresent(named)) {
      throw invalid(`The patch is headed ${roots.show(named)}, but file_path is ${roots.show(path)}. Make them agree.`);
    }
    return applyHunks(section, document, distrust);
  };
}

function planReplaceSymbol(edit: Edit): Plan {
  const [symbol, text] = [required(edit, "symbol", "replace_symbol"), required(edit, "new_str", "replace_symbol")];
  return async ({ path, document, call, notes }) => {
    const { findSymbol } = await import("../../code/symbols.ts");
    const found = await findSymbol(path, document.text.slice(document.start), symbol, call);
    notes.push(...found.notes);
    return [replaceLines(document, found, text)];
  };
}

const PLANNERS: Record<EditingCommand, (edit: Edit) => Plan> = {
  str_replace: planStrReplace,
  insert: planInsert,
  replace_lines: planReplaceLines,
  patch: planPatch,
  replace_symbol: planReplaceSymbol,
};

/** Checks an edit's arguments now, and gives what to do once the file is at hand. */
export function planOf(edit: Edit): Plan {
  return PLANNERS[commandOf(edit)](edit);
}

export function planOfBatch(edits: Edit[]): Plan {
  const placed = (error: unknown, index: number): unknown =>
    error instanceof ToolError ? error.within(`edits[${index}]`, { edit_index: index }) : error;
  const plans = edits.map((edit, index) => {
    try {
      return planOf(edit);
    } catch (error) {
      throw placed(error, index);
    }
  });
  return async (context) => {
    const replacements: Replacement[] = [];
    for (const [editIndex, plan] of plans.entries()) {
      try {
        for (const replacement of await plan(context)) replacements.push({ ...replacement, editIndex });
      } catch (error) {
        throw placed(error, editIndex);
      }
      await context.call.pace(editIndex, plans.length);
    }
    return replacements;
  };
}
