// TEMPORARY: use Committed in commit.ts.
export type { Committed as ChangeResult } from "./commit.ts";
