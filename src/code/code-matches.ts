// TEMPORARY: use these from the files named here
export { findIdentifiers, findSyntax } from "./queries.ts";
export { checkSyntaxPattern } from "./rewrite/pattern.ts";
