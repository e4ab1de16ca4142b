// The types of every tool's arguments and result, of the other messages and of the error codes, taken from the server. This module is never run.
import type * as v from "valibot";
import { ERROR_CODES } from "../errors.ts";
import type { ProposedChange } from "../rpc/approval.ts";
import type { Definitions } from "../rpc/definitions.ts";
import type { ToolRun } from "../rpc/direct.ts";
import type { FilesChanged } from "../rpc/editor.ts";
import type { AnyTool } from "../tools/toolbox.ts";

/** The type as it is in JSON. Objects and unions of strings are built anew, so that they lose their names. */
type Plain<T> = [T] extends [string | null | undefined]
  ? { [Text in T & string]: Text }[T & string] | Exclude<T, string>
  : T extends readonly (infer Item)[]
    ? Plain<Item>[]
    : T extends object
      ? { [Key in keyof T as `${Key & string}`]: Plain<T[Key]> }
      : T;

declare function spellOut(): Plain<{
  [Tool in AnyTool as Tool["name"]]: {
    arguments: v.InferInput<Tool["schema"]> & { max_output_bytes?: number; session?: string };
    result: ReturnType<NonNullable<Tool["report"]>>;
  };
}>;

declare function spellOutMessages(): Plain<{
  definitions: Definitions;
  run: ToolRun;
  change: ProposedChange;
  changed: FilesChanged;
}>;

// tsc writes a constant's inferred type out in full. So the shipped declarations need neither valibot nor the server.
const tools = spellOut();
const messages = spellOutMessages();
const errorCodes = [...ERROR_CODES];

/** Each tool's `arguments` and `result`, by its name. */
export type Tools = typeof tools;
export type Messages = typeof messages;
export type ErrorCode = (typeof errorCodes)[number];
