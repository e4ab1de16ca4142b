// The one rule for an argument that has no effect on a call: the call works, and a note names the argument.
import * as v from "valibot";
import { listed } from "../../text/wording.ts";
import type { Settings } from "../../workspace/settings.ts";
import type { ArgumentsSchema } from "./schema.ts";

/** Some hosts and models fill in every argument, with an empty value where they have nothing to say. */
export function isPlaceholder(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

/** Collects what a tool passes to `call.ignore`. */
export class IgnoredArguments {
  readonly #namesByReason = new Map<string, Set<string>>();

  constructor(
    private readonly schema: ArgumentsSchema,
    private readonly args: Record<string, unknown>,
    private readonly settings: Settings,
  ) {}

  add(names: readonly string[], reason: string): void {
    for (const name of names.filter((each) => this.#asksForSomething(each))) {
      this.#namesByReason.set(reason, (this.#namesByReason.get(reason) ?? new Set<string>()).add(name));
    }
  }

  get notes(): string[] {
    return [...this.#namesByReason].map(([reason, names]) => `Ignored ${listed([...names])}: ${reason}.`);
  }

  /** `name` may lead into a list, as `edits[0].symbol` does. */
  #asksForSomething(name: string): boolean {
    const value = name.includes("[")
      ? name
          .split(/[.[\]]+/)
          .reduce<unknown>((within, key) => (within as Record<string, unknown> | undefined)?.[key], this.args)
      : this.args[name];
    if (value === undefined) return false;
    const usual = this.#defaultOf(name);
    return value !== usual && (usual === true || !isPlaceholder(value));
  }

  #defaultOf(name: string): unknown {
    const { style, lineLimit } = this.settings;
    // These have no default in the schemas, because leaving one out means more than giving its usual value.
    const unstated: Record<string, unknown> = { offset: 1, column: 1, limit: lineLimit, style, encoding: "utf-8" };
    const entry = this.schema.entries[name];
    return (entry && v.getDefault(entry)) ?? unstated[name];
  }
}
