// What the text of every result shares: room for a summary, the notes, the budget and the form of an error.
import type { ToolError } from "../../errors.ts";
import { firstBytes } from "../../text/characters.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Reader, ToolResult } from "./tool.ts";

/** Room in the budget for the summary line and the notes. */
const SUMMARY_BYTES = 600;

/** `wanted` is more room than the usual, for text that may have longer notes. */
export function lessSummary(budget: number, wanted = 0): number {
  return budget - Math.floor(Math.min(Math.max(SUMMARY_BYTES, Math.min(wanted, 2 * SUMMARY_BYTES)), budget / 2));
}

/** Whether a result about several files gives the revision of each. A model's session remembers them. */
export function needsRevisions({ settings }: Workspace, reader: Reader): boolean {
  return reader !== "model" || settings.stateless;
}

/** Notes go right after the summary line, so that they survive if the host truncates the text. */
export function withNotes(text: string, result: ToolResult): string {
  if (result.notes.length === 0) return text;
  const summaryEnd = text.includes("\n") ? text.indexOf("\n") : text.length;
  return text.slice(0, summaryEnd) + result.notes.map((note) => `\nNote: ${note}`).join("") + text.slice(summaryEnd);
}

const CUT_MARK = "\n[the rest is over the output budget]";

/** Cuts what a tool could not foresee, such as very long notes. Even the smallest budget has room for a summary. */
export function cutToBudget(text: string, budget: number): string {
  const room = Math.max(budget, SUMMARY_BYTES);
  if (Buffer.byteLength(text) <= room) return text;
  const start = firstBytes(text, room - CUT_MARK.length);
  return (start.includes("\n") ? start.slice(0, start.lastIndexOf("\n")) : start) + CUT_MARK;
}

export function errorForModel({ code, message, details }: ToolError): string {
  return `${code}: ${message}${typeof details.diff === "string" && details.diff ? `\n${details.diff}` : ""}`;
}
