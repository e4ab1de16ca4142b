import { printParseErrorCode, visit } from "jsonc-parser";
import type { Fault } from "./fault.ts";

/** Files whose readers take comments and trailing commas. */
const RELAXED_NAME =
  /\.jsonc$|(^|[/\\])(\.vscode[/\\][^/\\]*|([tj]sconfig|\.?devcontainer|\.eslintrc|deno|tslint|typedoc)[^/\\]*)\.json$/i;

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function jsonFaults(text: string, relaxed: boolean): Fault[] {
  if (isStrictJson(text)) return [];
  const faults: Fault[] = [];
  const onError = (code: number, from: number, length: number): void => {
    const message = printParseErrorCode(code).replace(/(?<=.)[A-Z]/g, " $&");
    faults.push({ from, to: from + length, message: message.toLowerCase() });
  };
  try {
    visit(text, { onError }, { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed });
  } catch (error) {
    // The library recurses, and runs out of stack.
    if (!(error instanceof RangeError)) throw error;
    faults.push({ from: 0, to: text.length, message: "too many open brackets" });
  }
  return faults;
}

/** Whether comments and trailing commas are in order: the name says so, or the file had them already. */
export function isRelaxedJson(name: string, before: string): boolean {
  if (RELAXED_NAME.test(name)) return true;
  return before.trim() !== "" && jsonFaults(before, false).length > jsonFaults(before, true).length;
}
