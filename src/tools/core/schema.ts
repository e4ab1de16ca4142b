// The pieces that tools' valibot schemas are made of, and the flat description that everything else reads from them.
import * as v from "valibot";
import { STYLES, type Style } from "../../text/styles.ts";

export type ArgumentsSchema = v.StrictObjectSchema<v.ObjectEntries, undefined>;

/** One argument, as JSON Schema has it, plus a few fields of our own. */
export interface Parameter {
  type: "string" | "integer" | "number" | "boolean" | "array" | "object";
  description?: string;
  enum?: string[];
  items?: Parameter;
  properties?: Record<string, Parameter>;
  required?: string[];
  /** Text to write or find, which a number cannot stand for. */
  literal?: boolean;
  /** The value that means the same as leaving it out: `0` or empty text where that is not valid, or a choice. */
  unset?: string | number;
  /** Accepted but not advertised. */
  hidden?: boolean;
}

type Described<T> = v.GenericSchema<T, T>;

/** A name, path or other option. `""` leaves it unset. */
export function string(description = ""): Described<string> {
  return v.pipe(v.string(), v.description(description));
}

/** A revision, an id or another word that is never "0". So the number 0 leaves it unset too. */
export function token(description = ""): Described<string> {
  return v.pipe(string(description), v.metadata({ unset: 0 }));
}

/** Text to write or find. Unlike with `string`, `""` is a value, and a number is not accepted in its place. */
export function literalText(description = ""): Described<string> {
  return v.pipe(v.string(), v.description(description), v.metadata({ literal: true }));
}

/** Text to find or apply, which is never empty. `""` leaves it unset. */
export function nonEmptyText(description = ""): Described<string> {
  return v.pipe(literalText(description), v.minLength(1));
}

export function integer(description = "", min = 0, max = Number.MAX_SAFE_INTEGER): Described<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max), v.description(description));
}

/** Counts from 1, or back from the end if negative. */
export function position(description = "", min = Number.MIN_SAFE_INTEGER): Described<number> {
  return v.pipe(integer(description, min), v.notValue(0));
}

export function boolean(description = ""): Described<boolean> {
  return v.pipe(v.boolean(), v.description(description));
}

export function oneOf<const T extends string>(options: readonly T[], description = ""): Described<T> {
  return v.pipe(v.picklist(options), v.description(description));
}

/** For a choice whose default is none of `options`. `unset` names that default, and a tool never sees it. */
export function unsetOrOneOf<const Unset extends string, const T extends string>(
  unset: Unset,
  options: readonly T[],
  description = "",
): v.GenericSchema<Unset | T, T> {
  return v.pipe(oneOf([unset, ...options], description), v.metadata({ unset })) as v.GenericSchema<Unset | T, T>;
}

export function list<In, Out>(item: v.GenericSchema<In, Out>, description = ""): v.GenericSchema<In[], Out[]> {
  return v.pipe(v.array(item), v.description(description));
}

export function hidden<T>(schema: Described<T>): Described<T> {
  return v.pipe(schema, v.metadata({ hidden: true }));
}

export const encodingArgument = v.optional(token("If not UTF-8"));
export const regionArgument = v.optional(list(v.number(), "Zoom: [left,top,width,height], px or PDF points"));
export const styleArgument = v.optional(oneOf(STYLES));
/** For the model of Anthropic's text editor, which knows neither the marks of the visible style nor `offset`. */
export const textEditorArgument = v.optional(hidden(boolean()));

/** A model that must fill in `style` takes its first value, so that has to be the one in force. */
export function withStyleFirst(schema: ArgumentsSchema, style: Style): ArgumentsSchema {
  if (schema.entries.style !== styleArgument) return schema;
  return v.strictObject({ ...schema.entries, style: v.optional(oneOf([...new Set([style, ...STYLES])])) });
}

interface Node {
  type: string;
  pipe?: Node[];
  wrapped?: Node;
  default?: unknown;
  item?: Node;
  entries?: Record<string, Node>;
  options?: string[];
  description?: string;
  metadata?: object;
}

function actionsOf(node: Node): Node[] {
  return node.pipe?.flatMap(actionsOf) ?? [node];
}

function describeNode(node: Node): Parameter {
  if (node.wrapped) {
    const parameter = describeNode(node.wrapped);
    // A default of false or 0 goes without saying.
    if (!node.default) return parameter;
    return { ...parameter, description: [parameter.description, `Default ${node.default}`].filter(Boolean).join(". ") };
  }
  const parameter = { type: node.type } as Parameter;
  if (node.options) Object.assign(parameter, { type: "string", enum: node.options });
  if (node.item) parameter.items = describeNode(node.item);
  if (node.entries) {
    const entries = Object.entries(node.entries);
    parameter.type = "object";
    parameter.properties = Object.fromEntries(entries.map(([name, entry]) => [name, describeNode(entry)]));
    parameter.required = entries.filter(([, entry]) => entry.type !== "optional").map(([name]) => name);
  }
  for (const action of actionsOf(node)) {
    if (action.type === "integer") parameter.type = "integer";
    if (action.description) parameter.description = action.description;
    Object.assign(parameter, action.metadata);
  }
  const empty = parameter.literal ? "" : node.type === "number" ? 0 : undefined;
  if (empty !== undefined && !v.is(node as unknown as v.GenericSchema, empty)) parameter.unset = empty;
  return parameter;
}

const described = new WeakMap<ArgumentsSchema, Parameter>();

export function describe(schema: ArgumentsSchema): Parameter {
  const parameter = described.get(schema) ?? describeNode(schema as unknown as Node);
  described.set(schema, parameter);
  return parameter;
}

export function advertised({ properties = {} }: Parameter): [string, Parameter][] {
  return Object.entries(properties).filter(([, parameter]) => !parameter.hidden);
}

/** The subset of JSON Schema that every host and model provider takes. */
export function toJsonSchema(parameter: Parameter): object {
  const { type, description, items, properties, required } = parameter;
  return {
    type,
    description,
    enum: parameter.enum,
    items: items && toJsonSchema(items),
    properties:
      properties && Object.fromEntries(advertised(parameter).map(([name, each]) => [name, toJsonSchema(each)])),
    required: required?.length ? required : undefined,
  };
}

/** OpenAI's strict mode has no optional arguments. Each is required there, and takes null. */
export function toStrictJsonSchema(parameter: Parameter, nullable = false): object {
  const { type, description, enum: choices, items, properties, required } = parameter;
  const entries = advertised(parameter);
  return {
    type: nullable ? [type, "null"] : type,
    description,
    enum: choices && nullable ? [...choices, null] : choices,
    items: items && toStrictJsonSchema(items),
    ...(properties && {
      properties: Object.fromEntries(
        entries.map(([name, each]) => [name, toStrictJsonSchema(each, !required?.includes(name))]),
      ),
      required: entries.map(([name]) => name),
      additionalProperties: false,
    }),
  };
}
