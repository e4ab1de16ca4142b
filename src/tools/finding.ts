import type { Tool } from "./tool.ts";

export const FINDING_TOOLS: Tool[] = [];
