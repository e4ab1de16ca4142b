import type { SyntaxFault } from "../code/added-fault.ts";
import { hasSyntaxCheck } from "../code/languages.ts";
import { ToolError, toToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { codecFor } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import { bytesOf } from "../workspace/entry.ts";
import type { Change } from "../workspace/stage.ts";

/** Says where a change adds a syntax error, or with `refuse` throws. */
export async function syntaxNotes(change: Change, refuse: boolean, call: Call): Promise<string[]> {
  const { path, how } = change;
  const [before, after] = [bytesOf(change.before), bytesOf(change.after)];
  if (!after || how === undefined || before?.equals(after)) return [];
  if (!hasSyntaxCheck(path) || after.length > LIMITS.syntax_check_bytes) {
    return refuse ? ["The syntax was not checked: that needs JSON or a known language, of up to 1 MiB."] : [];
  }
  const codec = change.codec ?? codecFor(after);
  const text = (bytes: Buffer): string => codec.decode(bytes).replace(/^\ufeff/, "");
  const { addedSyntaxError } = await import("../code/syntax.ts");
  let found: SyntaxFault | undefined;
  try {
    found = await addedSyntaxError(path, before && text(before), text(after), call);
  } catch (error) {
    // The check is advice, unless the caller has made it a condition.
    if (refuse || call.signal.aborted) throw error;
    return [`The syntax was not checked: ${toToolError(error).message}`];
  }
  if (!found) return [];
  const { line, column, message } = found;
  const where = `a syntax error at line ${line}, column ${column} (${message})`;
  if (!refuse) return [`This adds ${where}.`];
  const shown = call.workspace.roots.show(path);
  const next = "Mend the new text or, if it is valid syntax that the grammar lacks, omit validate_syntax.";
  const refusal = `This would give ${shown} ${where}. Nothing was written. ${next}`;
  throw new ToolError("syntax_error", refusal, { path, line, column });
}
