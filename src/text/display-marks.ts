// TEMPORARY: use these in styles.ts
export { displayMarkNotes, SAMPLE_LINES } from "./styles.ts";
