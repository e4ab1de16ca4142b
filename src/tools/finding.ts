import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listFiles } from "./list-files.ts";
import { searchLocal } from "./search-local.ts";
import type { Tool } from "./tool.ts";

export const FINDING_TOOLS: Tool[] = [searchLocal, grep, glob, listFiles];
