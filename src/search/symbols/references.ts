// Where a language server plugs into `find_symbol`. Without one, uses are found by name alone.
import type { Call } from "../../workspace/call.ts";
import { perWorkspace } from "../../workspace/workspace.ts";

/** Where a name starts. `line` counts from 1, and `character` counts UTF-16 units from 0, after any BOM. */
export interface Position {
  path: string;
  line: number;
  character: number;
}

/** Finds the references to the name that is declared at a position, or returns undefined if it cannot. */
export type FindReferences = (definition: Position, call: Call) => Promise<Position[] | undefined>;

/** `find` is asked when a symbol has one definition. Of the uses found by name, those that it confirms are kept. */
export const referencesOf = perWorkspace((): { find?: FindReferences } => ({}));
