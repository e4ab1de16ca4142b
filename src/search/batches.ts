// TEMPORARY: use batchesOf, hasNonUtf8Name, matchingAsText in match.ts
export { batchesOf, hasNonUtf8Name, matchingAsText } from "./match.ts";
