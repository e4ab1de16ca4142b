import type * as v from "valibot";
import type { Image } from "../formats/format.ts";
import type { Scheme } from "../read/schemes.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ArgumentsSchema } from "./schema.ts";

/** Where a call stands among those sent with it. Every kind waits for earlier changes. */
export type Order =
  /** Overlaps with other reads. */
  | "read"
  /** A read that depends on the session, so it waits for the reads before it too. */
  | "session"
  /** Waits for every earlier file call. */
  | "change"
  /** Shell, web and agent work, which nothing waits for. */
  | "apart";

export interface ToolResult {
  notes: string[];
  images?: Image[];
}

/** A tool is one value. Its schema yields the validation, the types, the MCP schema, the flags and the reference. */
export interface Tool<Schema extends ArgumentsSchema = ArgumentsSchema, Result extends ToolResult = ToolResult> {
  name: string;
  description: string;
  /** In its place under `--stateless`, if it relies on what the session remembers. */
  statelessDescription?: string;
  /** Its first entry is the one that `filewright call` takes without a name. */
  schema: Schema;
  aliases?: Record<string, string>;
  /** Whether it leaves everything as it is. `--read-only` offers only these. */
  readOnly: boolean;
  order(args: v.InferOutput<Schema>, workspace: Workspace): Order;
  run(args: v.InferOutput<Schema>, call: Call): Promise<Result>;
  /** The text for the model, without the notes. Its first line is the summary. */
  present(result: Result, workspace: Workspace): string;
  /** What `filewright call` prints instead, when the content alone was asked for. */
  bare?(result: Result, args: v.InferOutput<Schema>, workspace: Workspace): string | undefined;
  /** The arguments that fetch what the budget cut off, so that `filewright call` can print any size in flat memory. */
  nextPage?(result: Result, args: v.InferOutput<Schema>): Record<string, unknown> | undefined;
}

export function defineTool<Schema extends ArgumentsSchema, Result extends ToolResult>(
  tool: Tool<Schema, Result>,
): Tool {
  return tool as unknown as Tool;
}

/** What `--enable` turns on. A group leaves out any tool that lacks its configuration. */
export interface Group {
  tools: Tool[];
  schemes: Scheme[];
}
