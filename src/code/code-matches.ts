// TEMPORARY: use the queries in queries.ts (findEnclosingSymbols, findTopLevelNames, findOccurrences and
// findDeclarations in place of inBatches), and checkSyntaxPattern in rewrite/pattern.ts
export { findIdentifiers, findSyntax, inBatches } from "./queries.ts";
export { checkSyntaxPattern } from "./rewrite/pattern.ts";
