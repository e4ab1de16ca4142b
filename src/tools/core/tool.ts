import type * as v from "valibot";
import type { Image } from "../../formats/format.ts";
import type { Scheme } from "../../read/schemes.ts";
import type { Call } from "../../workspace/call.ts";
import type { Settings } from "../../workspace/settings.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { ArgumentsSchema } from "./schema.ts";

/** How a call is scheduled among those sent with it. Every kind waits for earlier changes. */
export type Order =
  /** Overlaps with other reads. */
  | "read"
  /** A read that depends on the session, so it waits for the reads before it too. */
  | "session"
  /** Waits for every earlier file call. */
  | "change"
  /** Shell, web and agent work, which nothing waits for. */
  | "independent";

/** Who gets the result: a model, a person or a pipe under `filewright call`, or a program, as JSON. */
export type Reader = "model" | "shell" | "program";

/** The layers below take a plain `Call`, so only a tool knows who reads its result. */
export interface ToolCall extends Call {
  readonly reader: Reader;
  /** Whether a program gets the result's fields. With `run_tool`, it gets them beside a model's text. */
  readonly isReported: boolean;
}

export interface ToolResult {
  notes: string[];
  images?: Image[];
}

/** A tool is one value. Its schema yields the validation, the types, the MCP schema, the flags and the reference. */
export interface Tool<
  Name extends string = string,
  Schema extends ArgumentsSchema = ArgumentsSchema,
  Result extends ToolResult = ToolResult,
  Report extends ToolResult = Result,
> {
  name: Name;
  /** What a host shows its user. The default is the name in words, such as "Read file". */
  title?: string;
  /** A function, if the text depends on the style in force or on `--stateless`. */
  description: string | ((settings: Settings) => string);
  /** Whether it is unsafe where conversations are mixed, as under `--stateless`. */
  needsSession?: boolean;
  /** Its first entry is the one that `filewright call` takes without a name. */
  schema: Schema;
  aliases?: Record<string, string>;
  /** Whether it leaves everything as it is. `--read-only` offers only these. */
  readOnly: boolean;
  /** Whether it can reach beyond local files, to the network or through other programs. By default it cannot. */
  openWorld?(workspace: Workspace): boolean;
  order(args: v.InferOutput<Schema>, workspace: Workspace): Order;
  /** The arguments that name all it can touch, so that it may pass a change to other paths that is held up. */
  paths?(args: v.InferOutput<Schema>): (string | undefined)[];
  run(args: v.InferOutput<Schema>, call: ToolCall): Promise<Result>;
  /** The result as text, without the notes. Its first line is the summary. */
  present(result: Result, workspace: Workspace, reader: Reader): string;
  /** The documented fields that a program gets, where the result holds more than those. */
  report?(result: Result): Report;
  /** What `filewright call` prints instead, when the content alone was asked for. */
  bare?(result: Result, args: v.InferOutput<Schema>, workspace: Workspace): string | undefined;
  /** The arguments that fetch what the budget cut off, so that `filewright call` can print any size in flat memory. */
  nextPage?(result: Result, args: v.InferOutput<Schema>): Record<string, unknown> | undefined;
}

/** Infers the types of the arguments and the result from the schema and from `run`. */
export function defineTool<
  const Name extends string,
  Schema extends ArgumentsSchema,
  Result extends ToolResult,
  Report extends ToolResult = Result,
>(tool: Tool<Name, Schema, Result, Report>): Tool<Name, Schema, Result, Report> {
  return tool;
}

export function withFirstNotes(result: ToolResult, notes: string[]): ToolResult {
  return notes.length > 0 ? { ...result, notes: [...notes, ...result.notes] } : result;
}

export function reportOf(tool: Tool, result: ToolResult): ToolResult {
  return tool.report?.(result) ?? result;
}

/** What `--enable` turns on. A group leaves out any tool that lacks its configuration. */
export interface Group {
  tools: Tool[];
  schemes: Scheme[];
}
