// What happens to an argument of another command. It is ignored, with a note, unless it looks like a limit on the edit
// that ignoring it would overstep. Then the edit is refused.
import type { TextDocument } from "../../edit/document.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { isPlaceholder } from "../core/ignored-arguments.ts";

type Arguments = Record<string, unknown>;

/** These name a part of the file. */
const SCOPES = ["start_line", "end_line", "symbol", "view_range", "anchor"];
/** These say what an edit is to find or write. */
const TEXTS = ["old_str", "new_str", "patch"];

/** A unique `old_str` has one place, whatever else is given. Which of several are meant depends on the scope. */
export function refuseScope(edit: Arguments, given: Arguments): void {
  const choice = ["replace_all", "occurrence"].find((name) => edit[name]);
  const scope = SCOPES.find((name) => !isPlaceholder(given[name]));
  if (!choice || !scope) return;
  const message = `${choice} looks at the whole file, and ${scope} cannot narrow it. Omit ${scope}, or make old_str unique.`;
  throw new ToolError("invalid_arguments", message, { argument: scope });
}

/** Beside lines or a symbol, an `old_str` that is not all of their text means either a part of them or another place. */
export function refuseOtherOldText(old: string | undefined, { start, end }: Replacement, document: TextDocument): void {
  const comparable = (text: string): string => text.replaceAll("\r\n", "\n").trim();
  if (!old || comparable(old) === comparable(document.text.slice(start, end))) return;
  const lines = `${document.lineAt(start)}-${document.lineAt(end - 1)}`;
  const message = `This would replace all of lines ${lines}, and old_str is not their text. Omit old_str, or use str_replace.`;
  throw new ToolError("invalid_arguments", message, { argument: "old_str" });
}

/** An edit beside `edits` would be left out of a change that is all or none, unless it repeats one of the items. */
export function refuseEditBesideBatch(args: Arguments, edits: Arguments[]): void {
  const texts = TEXTS.filter((name) => args[name]);
  const isRepeat = edits.some((edit) => texts.every((name) => edit[name] === args[name]));
  const stray = args.command === "view" || args.command === "undo_edit" ? "command" : isRepeat ? undefined : texts[0];
  if (!stray) return;
  throw new ToolError("invalid_arguments", `Put ${stray} inside an item of edits, or omit edits.`, { argument: stray });
}
