// Takes apart the `symbol` argument of `find_symbol`.
import { normalizeName, withoutDecoration } from "../../code/structure.ts";
import { ToolError } from "../../errors.ts";
import { checkPattern } from "../pattern.ts";

const MAX_SYMBOL_LENGTH = 300;

export interface WantedSymbol {
  /** The dotted name. */
  name: string;
  /** The last of its parts that a file spells out. The number of a list's item, as in `steps.0`, is not. */
  own: string;
  /** The part before that, such as `Cart` in `Cart.add`. */
  owner?: string;
  /** Whether it ends in the number of an item, and so has no uses. */
  isItem: boolean;
  /** The number after a `#`, which picks one of a file's declarations. */
  ordinal?: number;
}

export function parseSymbol(symbol: string): WantedSymbol {
  checkPattern(symbol, "symbol");
  const [, name = "", ordinal] = /^(.*?)(?:#(\d+))?$/.exec(withoutDecoration(normalizeName(symbol.trim()))) ?? [];
  const spelled = name.replace(/\.\d+(?=\.|$)/g, "").split(".");
  const own = spelled.pop() ?? "";
  if (own.trim() !== "" && name.length <= MAX_SYMBOL_LENGTH)
    return {
      name,
      own,
      owner: spelled.pop(),
      isItem: /\.\d+$/.test(name),
      ordinal: ordinal ? Number(ordinal) : undefined,
    };
  const message = "symbol must be one name, such as parse or Cart.add. For words or a question, use search_local.";
  throw new ToolError("invalid_arguments", message);
}
