// TEMPORARY: use GRAM_BYTES in bloom-filters.ts
export { GRAM_BYTES } from "./bloom-filters.ts";
