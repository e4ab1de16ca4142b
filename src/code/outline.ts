// TEMPORARY: use structure/outline.ts
export type { OutlineRow } from "./structure/outline.ts";
