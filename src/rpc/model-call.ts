// A model's call, as MCP's `tools/call` and the direct `run_tool` both make it: the text and images that it is shown.
import { type ToolError, toToolError } from "../errors.ts";
import type { Image } from "../formats/format.ts";
import { MIB } from "../limits.ts";
import { cutToBudget, errorForModel, lessSummary, withNotes } from "../tools/core/result-text.ts";
import type { Caller, Runner } from "../tools/core/runner.ts";
import type { Tool, ToolResult } from "../tools/core/tool.ts";

/** MCP's official clients disconnect on a message over 10 MiB, and JSON escaping can turn one byte into six. */
const MAX_BUDGET_BYTES = Math.floor(1.4 * MIB);

export type ModelAnswer = { text: string; images: Image[] } & (
  | { result: ToolResult; error?: undefined }
  | { error: ToolError }
);

export function answerToError(thrown: unknown, budget: number): ModelAnswer {
  const error = toToolError(thrown);
  return { text: cutToBudget(errorForModel(error), budget), images: [], error };
}

export async function callForModel(
  runner: Runner,
  tool: Tool,
  input: unknown,
  caller: Omit<Caller, "reader" | "usableBudget">,
): Promise<ModelAnswer> {
  let budget = runner.workspace.settings.maxModelBytes;
  const usableBudget = (asked: number): number => {
    budget = Math.min(asked, MAX_BUDGET_BYTES);
    return lessSummary(budget, budget / 32);
  };
  try {
    const result = await runner.run(tool, input, { ...caller, usableBudget, reader: "model" });
    const text = withNotes(tool.present(result, runner.workspace, "model"), result);
    return { text: cutToBudget(text, budget), images: result.images ?? [], result };
  } catch (error) {
    return answerToError(error, budget);
  }
}
