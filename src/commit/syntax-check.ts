import { hasSyntaxCheck } from "../code/languages.ts";
import type { SyntaxErrorReport } from "../code/syntax/added-error.ts";
import { ToolError, toToolError } from "../errors.ts";
import { bytesOf } from "../files/entry.ts";
import type { FileChange } from "../history/change.ts";
import { LIMITS } from "../limits.ts";
import { codecFor } from "../text/encoding.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { ChangeOptions } from "./stage.ts";

/**
 * Gives a file a note if the change adds a syntax error to it. With `validate_syntax`, it throws if the error is
 * certain. Returns the notes on the change as a whole.
 */
export async function checkSyntax(files: FileChange[], options: ChangeOptions, call: Call): Promise<string[]> {
  const { validate_syntax: refuse = false, maxSyntaxChecks } = options;
  const wanted = refuse ? files : files.filter(({ path }) => hasSyntaxCheck(path));
  const checked = wanted.slice(0, refuse ? undefined : maxSyntaxChecks);
  for (const [index, file] of checked.entries()) {
    file.notes.push(...(await syntaxNotes(file, refuse, call)));
    await call.pace(index, checked.length);
  }
  if (checked.length === wanted.length) return [];
  return [`Only the first ${counted(checked.length, "file")} had a syntax check. validate_syntax checks all.`];
}

async function syntaxNotes(change: FileChange, refuse: boolean, call: Call): Promise<string[]> {
  const { path, how } = change;
  const [before, after] = [bytesOf(change.before), bytesOf(change.after)];
  if (!after || how === undefined || before?.equals(after)) return [];
  if (!hasSyntaxCheck(path) || after.length > LIMITS.syntax_check_bytes) {
    return refuse ? ["The syntax was not checked: that needs a known language, of up to 1 MiB."] : [];
  }
  const codec = change.codec ?? codecFor(after);
  const text = (bytes: Buffer): string => codec.decode(bytes).replace(/^\ufeff/, "");
  const { addedSyntaxError } = await import("../code/syntax.ts");
  let found: SyntaxErrorReport | undefined;
  try {
    found = await addedSyntaxError(path, before && text(before), text(after), call);
  } catch (error) {
    // The check is advice, unless the caller has made it a condition.
    if (refuse || call.signal.aborted) throw toToolError(error).about(path);
    return [`The syntax was not checked: ${toToolError(error).message}`];
  }
  if (!found) return [];
  const { line, column, message, isCertain } = found;
  const where = `a syntax error at line ${line}, column ${column} (${message})`;
  if (!isCertain) return [`This may add ${where}, or valid syntax that the grammar lacks.`];
  if (!refuse) return [`This adds ${where}.`];
  const shown = call.workspace.roots.show(path);
  const next = "Mend the new text, or omit validate_syntax to write it as it is.";
  const refusal = `This would give ${shown} ${where}. Nothing was written. ${next}`;
  throw new ToolError("syntax_error", refusal, { path, line, column });
}
