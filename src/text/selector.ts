// Parses the selector that may follow a path, such as `:50-200`, `:raw` or `:outline`.
import { ToolError } from "../errors.ts";
import type { LineRange } from "./ranges.ts";
import { quoted } from "./wording.ts";

export interface Selector {
  /** The ranges as they were written, neither sorted nor merged. */
  ranges?: LineRange[];
  raw?: boolean;
  mode?: "outline" | "conflicts";
}

const RANGE = String.raw`\d+(?:-\d*|\+\d+)?`;
const LINES = String.raw`(?:${RANGE}(?:,${RANGE})*|-\d+|\d+:\d+)`;
const WORD = "(?:raw|outline|conflicts)";
const SELECTOR = `(?::${WORD})?(?::${LINES})?(?::${WORD})?`;
const WHOLE_SELECTOR = new RegExp(`^${SELECTOR}$`);
const TRAILING_SELECTOR = new RegExp(`(?=:)${SELECTOR}$`);

/** Whether `suffix`, colon included, selects lines or a style, and not a member or a table. */
export function isSelector(suffix: string): boolean {
  return WHOLE_SELECTOR.test(suffix);
}

/**
 * Splits the selector off an address by syntax alone. This is for URLs and others whose existence cannot be checked
 * first.
 */
export function splitSelector(address: string): [address: string, suffix: string] {
  const at = TRAILING_SELECTOR.exec(address)?.index ?? address.length;
  return [address.slice(0, at), address.slice(at)];
}

function parseRange(text: string): LineRange {
  const [, first = "", sign, second] = /^(\d*)([-+])?(\d+)?$/.exec(text) ?? [];
  const start = first === "" ? -Number(second) : Math.max(1, Number(first));
  let end = Number.POSITIVE_INFINITY;
  if (first === "") end = -1;
  else if (second !== undefined) end = sign === "+" ? start + Number(second) - 1 : Number(second);
  if (end < start) {
    throw new ToolError(
      "invalid_arguments",
      `The range ${quoted(text)} holds no lines. Write it as :50-200 or :50+150.`,
    );
  }
  return { start, end };
}

export function parseSelector(suffix: string): Selector {
  if (!isSelector(suffix)) {
    const forms = ":50, :50-200, :50+150, :5-16,960-973, :-60, :raw, :outline or :conflicts";
    throw new ToolError("invalid_arguments", `${quoted(suffix)} after the file's name is no selector. Use ${forms}.`);
  }
  const selector: Selector = {};
  for (const part of suffix.split(":").slice(1)) {
    if (part === "raw") selector.raw = true;
    else if (part === "outline" || part === "conflicts") selector.mode = part;
    // A second number is a compiler's column, as in a.ts:50:7.
    else selector.ranges ??= part.split(",").map(parseRange);
  }
  return selector;
}
