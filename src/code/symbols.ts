// TEMPORARY: use the queries in queries.ts, which take `{ name, text }`. findSymbol is locateSymbol there.

import type { NamedSource } from "./languages.ts";
import * as queries from "./queries.ts";

function forward<Rest extends unknown[], Result>(query: (source: NamedSource, ...rest: Rest) => Result) {
  return (name: string, text: string, ...rest: Rest): Result => query({ name, text }, ...rest);
}

export const findSymbol = forward(queries.locateSymbol);
export const planSymbolEdit = forward(queries.planSymbolEdit);
export const checkKeyEdits = forward(queries.checkKeyEdits);
