import { counted } from "../../text/wording.ts";

/** The text of a dry run. The key is a symbol, so JSON results leave it out. */
export const PREVIEW = Symbol("preview");

export interface ReplaceResult {
  count: number;
  files: { path: string; revision: string | null; count: number }[];
  plan: string;
  /** Missing if nothing was written. */
  step?: number;
  dry_run?: true;
  diff: string;
  diff_truncated: boolean;
  notes: string[];
  [PREVIEW]: string | undefined;
}

export function totalsOf({ count, files }: ReplaceResult): string {
  return `${counted(count, "replacement")} in ${counted(files.length, "file")}`;
}
