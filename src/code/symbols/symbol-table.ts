// Answers what a search asks of a file's declarations: which one is around a place, and which are at the top level.
import { partitionPoint } from "../../text/line-map.ts";
import { ownName } from "../names.ts";
import type { Declaration, Structure } from "../structure/structure.ts";
import { shortestSymbol } from "./choose-symbol.ts";

/** A namespace often wraps a whole file, so a folder's outline lists the names inside it instead. */
const NAMESPACE = /^(?:(?:export|declare|inline|pub(?:\(\w+\))?) )*(?:namespace|module|package|mod|defmodule)\b/;

export class SymbolTable {
  /** Sorted by start, and a declaration before those inside it. */
  readonly #named: Declaration[];
  readonly #parents = new Map<Declaration, Declaration | undefined>();
  /** Keyed by the last part of a name. A symbol can be confused only with those in its own group. */
  readonly #namesakes: Map<string, Declaration[]>;
  readonly #symbols = new Map<Declaration, string>();

  constructor(private readonly structure: Structure) {
    const named = structure.declarations.filter(({ name }) => name !== "");
    this.#namesakes = Map.groupBy(named, ({ name }) => ownName(name));
    this.#named = named.toSorted((a, b) => a.start - b.start || b.end - a.end);
    const open: Declaration[] = [];
    for (const each of this.#named) {
      // The names in `var a, b int` have one span, and neither is inside the other.
      const holds = ({ start, end }: Declaration): boolean =>
        end > each.start && (start < each.start || end > each.end);
      while (open.length > 0 && !holds(open.at(-1) as Declaration)) open.pop();
      this.#parents.set(each, open.at(-1));
      open.push(each);
    }
  }

  /** The declarations whose name ends in this part. */
  named(own: string): Declaration[] {
    return this.#namesakes.get(own) ?? [];
  }

  /** The `symbol` that reads this declaration. */
  symbolOf(declaration: Declaration): string {
    const symbol = this.#symbols.get(declaration) ?? shortestSymbol(declaration, this.named(ownName(declaration.name)));
    this.#symbols.set(declaration, symbol);
    return symbol;
  }

  /** The symbol of the innermost named declaration around an index. */
  symbolAt(index: number): string | null {
    let around = this.#named[partitionPoint(this.#named, ({ start }) => start <= index) - 1];
    while (around && around.end <= index) around = this.#parents.get(around);
    return around ? this.symbolOf(around) : null;
  }

  /** Each name once, without the namespaces that it is in. */
  topLevelNames(): string[] {
    const { lines } = this.structure;
    const isNamespace = ({ kind, start, nameStart }: Declaration): boolean =>
      kind === "type" && NAMESPACE.test(lines.slice({ start, end: nameStart }));
    const parents = new Set(this.#parents.values());
    const opened = new Set<Declaration | undefined>([undefined]);
    const names = new Set<string>();
    for (const each of this.#named) {
      const parent = this.#parents.get(each);
      if (!opened.has(parent)) continue;
      if (parents.has(each) && isNamespace(each)) opened.add(each);
      else
        names.add(
          parent && each.name.startsWith(`${parent.name}.`) ? each.name.slice(parent.name.length + 1) : each.name,
        );
    }
    return [...names];
  }
}
