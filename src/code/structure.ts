// TEMPORARY: use these from the files named here
export { normalizeName, ownName, withoutDecoration } from "./names.ts";
export { type DeclarationKind, describeUnparsed } from "./structure/structure.ts";
