// The editors that are built into Anthropic's and OpenAI's models, as calls of our own tools.
import { ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";
import { isBlank, isRecord, parseJsonOr } from "../tools/core/arguments.ts";

type Arguments = Record<string, unknown>;

interface OwnCall {
  name: string;
  arguments: unknown;
}

/** The second is the name that the versions with `undo_edit` have. */
const TEXT_EDITORS = ["str_replace_based_edit_tool", "str_replace_editor"];
/** These may come as text, such as "[0, 0]". */
const NUMERIC = ["view_range", "insert_line"];
const VERBS = new Map([
  ["create_file", "Add"],
  ["update_file", "Update"],
  ["delete_file", "Delete"],
]);

function invalid(argument: string, problem: string): ToolError {
  return new ToolError("invalid_arguments", `${argument} ${problem}`, { argument });
}

function text(argument: string, value: unknown): string {
  if (typeof value === "string") return value;
  throw invalid(argument, value === undefined || value === null ? "is required." : "must be a string.");
}

function pathIn(value: unknown): string {
  return text("path", value || undefined);
}

/** Arguments that the editor does not have are passed on, for our tool to take or refuse. */
function fromTextEditor({ command, path, ...args }: Arguments): OwnCall {
  const { view_range, file_text, old_str, new_str, insert_line, insert_text, ...rest } = args;
  const call = (name: string, own: Arguments): OwnCall => {
    const passed: Arguments = { ...rest, path: pathIn(path), ...own };
    // What is not passed on may have been meant as the text or the place, unless it is a filler or a repeat.
    const lost = Object.entries(args).find(([key, value]) => {
      const isFiller = isBlank(typeof value === "string" && NUMERIC.includes(key) ? parseJsonOr(value) : value);
      return !isFiller && passed[key] !== value && !Object.values(own).includes(value);
    });
    if (lost) throw invalid(lost[0], `would not be used by this ${command}. Omit it, or use another command.`);
    return { name, arguments: passed };
  };
  switch (command) {
    case "view":
      return call("read_file", { view_range, as_text_editor: true });
    case "create":
      return call("write_file", { content: text("file_text", file_text) });
    case "str_replace":
      // Taking the new text to be missing would delete the old.
      if (!new_str && (insert_text || file_text)) throw invalid("new_str", "must hold the new text of str_replace.");
      if (old_str === "") throw invalid("old_str", "is empty. To add lines use insert, and to make a file use create.");
      return call("edit_file", { command, old_str: text("old_str", old_str), new_str: new_str ?? "" });
    case "insert":
      if (insert_line === undefined || insert_line === null) throw invalid("insert_line", "is required. 0 is the top.");
      return call("edit_file", {
        command,
        insert_line,
        new_str: text("insert_text", insert_text || (new_str ?? insert_text)),
        as_text_editor: true,
      });
    case "undo_edit":
      return call("edit_file", { command });
    default:
      throw invalid("command", "must be view, create, str_replace, insert or undo_edit.");
  }
}

/** A line of a diff, in a form that an envelope cannot take for the start of another section, or for a copy. */
function asHunkLine(line: string, index: number): string {
  const marker = line.trim();
  if (!marker.startsWith("***")) return line;
  // An envelope's markers may be indented, so context that looks like one is removed and added again.
  if (line.startsWith(" ")) return `-${line.slice(1)}\n+${line.slice(1)}`;
  if (marker === "*** End of File" || (index === 0 && line.startsWith("*** Move to: "))) return line;
  throw invalid("diff", `has ${quoted(line)} at line ${index + 1}. Give only the hunks of this one file.`);
}

function envelopeOf(operation: unknown): string {
  const { type, path: given, diff, ...rest } = isRecord(operation) ? operation : ({} as Arguments);
  const verb = VERBS.get(type as string);
  if (!verb) throw invalid("operation", "must be an object whose type is create_file, update_file or delete_file.");
  const unknown = Object.keys(rest).find((name) => rest[name]);
  if (unknown) throw invalid("operation", `has no field ${quoted(unknown)}. Valid: type, path, diff.`);
  const path = pathIn(given);
  // A marker's line is trimmed, so it would name another file.
  if (/[\n\r\u2028\u2029]|^\s|\s$| \*{3}$|^\*{3}$/.test(path))
    throw invalid("path", 'cannot hold a line break, start or end with a blank, or end with " ***".');
  const hunks = verb === "Delete" ? "" : text("diff", diff).replace(/(^|\n)\*\*\* End Patch\s*$/, "$1");
  if (verb === "Update" && !hunks.trim()) throw invalid("diff", "is empty. Give the hunks to apply.");
  const lines = hunks ? hunks.replace(/\n$/, "").split("\n").map(asHunkLine) : [];
  return ["*** Begin Patch", `*** ${verb} File: ${path}`, ...lines, "*** End Patch"].join("\n");
}

/** Any other call is returned as it is. */
export function toOwnCall(name: string, args: unknown): OwnCall {
  if (TEXT_EDITORS.includes(name)) return fromTextEditor(isRecord(args) ? args : {});
  if (name !== "apply_patch" || !isRecord(args) || !args.operation) return { name, arguments: args };
  const { operation, patch, ...rest } = args;
  if (patch) throw invalid("patch", "cannot be given with operation. Give one of them.");
  return { name, arguments: { ...rest, patch: envelopeOf(operation), confirm_by_repeating: true } };
}
