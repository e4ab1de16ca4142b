// Outlines and symbols are worked out in a child, where a long parse holds up nothing and a deadline can end it.
import { runInChild, type TaskOptions } from "../platform/child-pool.ts";
import type { Call } from "../workspace/call.ts";
import type { FoundSymbol } from "./choose-symbol.ts";
import { requireLanguage } from "./languages.ts";
import type { Outline } from "./outline.ts";

function parsing(name: string, { signal }: Call): TaskOptions {
  return { signal, doing: `Parsing ${name}` };
}

/** The whole lines of one declaration. `text` is decoded, with no BOM. */
export async function findSymbol(name: string, text: string, symbol: string, call: Call): Promise<FoundSymbol> {
  return runInChild("code/symbol", { language: requireLanguage(name, text), text, symbol }, parsing(name, call));
}

export async function findOutline(name: string, text: string, call: Call): Promise<Outline> {
  return runInChild("code/outline", { language: requireLanguage(name, text), text }, parsing(name, call));
}
