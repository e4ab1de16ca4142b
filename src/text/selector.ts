// TEMPORARY: use these in workspace/address.ts
// biome-ignore lint/style/noRestrictedImports: a forwarder
export { isSelector, parseSelector, splitSelector } from "../workspace/address.ts";
