// Reads a call's arguments as their sender meant them, says what is wrong with them, and names those that had no effect.
import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { clip } from "../../text/characters.ts";
import { listed, nearNames, quoted } from "../../text/wording.ts";
import type { Settings } from "../../workspace/settings.ts";
import { type ArgumentsSchema, advertised, describe, integer, type Parameter, string } from "./schema.ts";
import type { Tool } from "./tool.ts";

/** Names that models bring from other tools. */
const COMMON_ALIASES: Record<string, string> = {
  path: "file_path",
  notebook_path: "file_path",
  old_string: "old_str",
  new_string: "new_str",
};

/** Gemini CLI adds this to every call, for its own scheduler. */
const HOST_ARGUMENT = "wait_for_previous";

export const BUDGET_ARGUMENT = "max_output_bytes";
/** Every call takes these, and no schema lists them. */
const SHARED_SCHEMA = v.strictObject({ [BUDGET_ARGUMENT]: v.optional(integer("", 1)), session: v.optional(string()) });
export const SHARED_ARGUMENTS: string[] = Object.keys(SHARED_SCHEMA.entries);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The argument that `given` stands for, if any. */
export function argumentName(given: string, { properties = {} }: Parameter, tool: Tool): string | undefined {
  return [given, tool.aliases?.[given], COMMON_ALIASES[given]].find(
    (name) => typeof name === "string" && Object.hasOwn(properties, name),
  );
}

export function parseJsonOr(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Lua and PHP have one type for lists and objects, so their clients may send an empty one as either. */
export function isEmptyCollection(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

/** The items of a list, which may have been given as its only item. */
function itemsOf(value: unknown, { type }: Parameter): unknown[] | undefined {
  if (Array.isArray(value)) return value;
  if (isEmptyCollection(value)) return [];
  // Text that starts like a list is a list with a mistake in it.
  const isItem = type === "object" ? isRecord(value) : typeof value !== "object" && !String(value).startsWith("[");
  return isItem ? [value] : undefined;
}

/** Reads a value as its sender meant it. What still has the wrong type is left for valibot to refuse. */
function coerce(value: unknown, parameter: Parameter, tool: Tool, place: string): unknown {
  const { type, literal, items } = parameter;
  if (value === null || (value === "" && !literal) || (value === 0 && type === "string" && parameter.unset === 0))
    return undefined;
  if (type === "string") return typeof value === "number" && !literal && !parameter.enum ? String(value) : value;
  const parsed = typeof value === "string" ? parseJsonOr(type === "boolean" ? value.toLowerCase() : value) : value;
  const list = items && itemsOf(parsed, items);
  // Arguments are checked in one step, which must be short.
  if (list && list.length > LIMITS.list_items) {
    throw new ToolError("too_large", `${place} has over ${LIMITS.list_items} items. Send them in several calls.`, {
      argument: place,
    });
  }
  if (list) {
    const coerced = list.map((item, index) => coerce(item, items, tool, `${place}[${index}]`));
    // Numbers and objects are known by their place in the list, so a gap among them is a mistake.
    return items.type === "string" ? coerced.filter((item) => item !== undefined) : coerced;
  }
  if (type === "object" && isRecord(parsed)) return coerceObject(parsed, parameter, tool, place);
  return parsed ?? undefined;
}

/** Whether a value is null or empty all through, as `[0, 0]` and `[{ "old_str": "" }]` are. */
export function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.values(value).every(isBlank));
}

/** Some models must fill in every argument. Where they have nothing to say, they send a value that asks for nothing. */
function meansUnset(value: unknown, { type, unset }: Parameter): boolean {
  if (value === 0 && type !== "integer" && type !== "number") return true;
  return value === unset || (Array.isArray(value) && isBlank(value));
}

function coerceObject(object: Record<string, unknown>, parameter: Parameter, tool: Tool, place: string): object {
  const result: Record<string, unknown> = {};
  for (const [given, value] of Object.entries(object)) {
    const name = argumentName(given, parameter, tool);
    const property = parameter.properties?.[name ?? ""];
    if (!name || !property) throw unknownArgument(given, parameter, place || tool.name, indexDetail(place));
    const coerced = coerce(value, property, tool, place ? `${place}.${name}` : name);
    if (coerced === undefined || (meansUnset(coerced, property) && !parameter.required?.includes(name))) continue;
    if (name in result && result[name] !== coerced) {
      throw new ToolError("invalid_arguments", `${name} is given twice, under two names. Give it once.`);
    }
    result[name] = coerced;
  }
  return result;
}

function indexDetail(place: string): { edit_index?: number } {
  const index = /^edits\[(\d+)]/.exec(place)?.[1];
  return index ? { edit_index: Number(index) } : {};
}

function unknownArgument(given: string, parameter: Parameter, owner: string, details = {}): ToolError {
  const valid = advertised(parameter).map(([name]) => name);
  const [near] = nearNames(given, valid);
  const message = `${owner} has no argument ${quoted(given)}.${near ? ` Did you mean ${near}?` : ""} Valid: ${valid.join(", ")}.`;
  return new ToolError("invalid_arguments", message, { ...details, argument: given, valid });
}

function explain(issue: v.BaseIssue<unknown>): ToolError {
  const keys = issue.path?.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${key}`)) ?? [];
  const argument = keys.join("").slice(1);
  const expected = issue.type === "integer" ? "a whole number" : issue.expected;
  let problem = `must be ${expected}, not ${clip(issue.received, 80)}.`;
  if (issue.input === undefined) problem = "is required.";
  else if (issue.type.endsWith("_length")) problem = `must have a length ${expected}, not ${issue.received}.`;
  else if (!expected) problem = `is wrong: ${issue.message}`;
  return new ToolError("invalid_arguments", `${argument} ${problem}`, { ...indexDetail(argument), argument });
}

function validate(schema: Tool["schema"], input: Record<string, unknown>, tool: Tool): Record<string, unknown> {
  const parsed = v.safeParse(schema, coerceObject(input, describe(schema), tool, ""), { abortEarly: true });
  if (parsed.success) return parsed.output;
  throw explain(parsed.issues[0]);
}

interface ParsedArguments {
  args: Record<string, unknown>;
  budget?: number;
  session?: string;
}

export function parseArguments(tool: Tool, input: unknown): ParsedArguments {
  const given = isEmptyCollection(input) ? {} : (input ?? {});
  if (!isRecord(given))
    throw new ToolError("invalid_arguments", `${tool.name} takes its arguments by name, in an object.`);
  const { [BUDGET_ARGUMENT]: budget, session, [HOST_ARGUMENT]: _, ...rest } = given;
  if (budget === undefined && session === undefined) return { args: validate(tool.schema, rest, tool) };
  const shared = validate(SHARED_SCHEMA, { [BUDGET_ARGUMENT]: budget, session }, tool);
  return {
    args: validate(tool.schema, rest, tool),
    budget: shared[BUDGET_ARGUMENT] as number | undefined,
    session: shared.session as string | undefined,
  };
}

/** Collects what a tool passes to `call.ignore`. A call with an argument that has no effect works, and a note names it. */
export class IgnoredArguments {
  readonly #namesByReason = new Map<string, Set<string>>();
  readonly #named = new Set<string>();

  constructor(
    private readonly schema: ArgumentsSchema,
    private readonly args: Record<string, unknown>,
    private readonly settings: Settings,
  ) {}

  add(names: readonly string[], reason: string): void {
    for (const name of names.filter((each) => this.#asksForSomething(each) && !this.#named.has(each))) {
      this.#named.add(name);
      this.#namesByReason.set(reason, (this.#namesByReason.get(reason) ?? new Set<string>()).add(name));
    }
  }

  get notes(): string[] {
    return [...this.#namesByReason].map(([reason, names]) => `Ignored ${listed([...names])}: ${reason}.`);
  }

  /** `name` may lead into a list, as `edits[0].symbol` does. */
  #asksForSomething(name: string): boolean {
    let value: unknown = this.args;
    let parameter: Parameter | undefined = describe(this.schema);
    for (const key of name.split(/[.[\]]+/)) {
      value = (value as Record<string, unknown> | undefined)?.[key];
      parameter = parameter?.items ?? parameter?.properties?.[key];
    }
    if (value === undefined) return false;
    // An enum has no empty value, so its first is the usual filler.
    const usual = this.#defaultOf(name) ?? parameter?.enum?.[0];
    return value !== usual && (usual === true || !!value);
  }

  #defaultOf(name: string): unknown {
    const { style, lineLimit } = this.settings;
    // These have no default in the schemas, because leaving one out means more than giving its usual value.
    const unstated: Record<string, unknown> = { offset: 1, column: 1, limit: lineLimit, style, encoding: "utf-8" };
    const entry = this.schema.entries[name];
    return (entry && v.getDefault(entry)) ?? unstated[name];
  }
}
