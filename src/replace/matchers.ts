// The six kinds of match. ripgrep judges text and regexes, tree-sitter identifiers and symbols, and ast-grep syntax patterns.

import { basename } from "node:path";
import { isCode, isStrictJson, languageOf, type NamedSource } from "../code/languages.ts";
import { withReplacements } from "../code/parse/source-lines.ts";
import type { LeftAlone, Obstacle } from "../code/rewrite/pattern.ts";
import type { FileMatches } from "../code/symbols/occurrences.ts";
import type { Replacement } from "../edit/replacement.ts";
import { ToolError, withinFile } from "../errors.ts";
import { checkPattern, escapeRegex, type Pattern, wholeName } from "../search/pattern.ts";
import type { FileSelection, Search } from "../search/search.ts";
import { isProse } from "../search/source-order.ts";
import { findTextMatches, type SearchedFile, templateFor } from "../search/text-matches.ts";
import { requireWellFormed } from "../text/encoding.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";

export interface ReplaceQuery extends FileSelection {
  pattern: string;
  replacement: string;
  match: "literal" | "word" | "regex" | "identifier" | "symbol" | "syntax";
  ignore_case?: boolean;
  multiline?: boolean;
}

export interface Found {
  replacements: Replacement[];
  /** Why the file was left alone, though it holds the text. */
  passedOver?: string;
  /** How many matches lie inside others, and so were not replaced. */
  nested?: number;
  leftAlone?: LeftAlone[];
}

export interface Matcher {
  /** Every file that has a match also has one of this pattern. */
  filter: Pattern;
  /** The name that it renames, if it does. */
  oldName?: string;
  /** Why the matches must be looked at, however well the caller knows the files. `prepare` may set it. */
  doubt?: string;
  /** The types whose member it renames. `prepare` may set it. */
  owners?: string[];
  /** Sees all the files that pass the filter, and chooses those that `find` is given. */
  prepare?(paths: string[], search: Search): Promise<string[]>;
  find(files: SearchedFile[], search: Search): Promise<Found[]>;
}

/** A notebook holds its code in JSON strings, where a quote or a line break that suits the other files would ruin it. */
function breaksNotebook({ path, document: { text, start } }: SearchedFile, replacements: Replacement[]): boolean {
  if (!/\.ipynb$/i.test(path)) return false;
  return !isStrictJson(withReplacements(text, replacements).slice(start)) && isStrictJson(text.slice(start));
}

function textMatcher({ pattern, replacement, match, ignore_case, multiline }: ReplaceQuery): Matcher {
  const isRegex = match === "regex";
  if (isRegex) checkPattern(replacement, "replacement");
  // As in an edit, a line break in literal text stands for LF or CRLF.
  const filter: Pattern = {
    source: isRegex ? pattern : pattern.split(/\r?\n/).map(escapeRegex).join(String.raw`\r?\n`),
    ignoreCase: ignore_case,
    multiline: isRegex ? multiline : pattern.includes("\n"),
    word: match === "word",
    keepsReturns: true,
  };
  const newText = { text: isRegex ? templateFor(pattern, replacement) : replacement, isTemplate: isRegex };
  return {
    filter,
    find: async (files, search) =>
      (await findTextMatches(search, filter, newText, files)).map((replacements, index) =>
        breaksNotebook(files[index] as SearchedFile, replacements)
          ? { replacements: [], passedOver: "it would no longer be JSON; use notebook_edit" }
          : { replacements },
      ),
  };
}

function sourcesOf(files: SearchedFile[], { workspace }: Call): NamedSource[] {
  return files.map(({ path, document }) => {
    const name = basename(path);
    try {
      return { name, text: isCode(languageOf(name, document.text)) ? document.sourceCode() : document.text };
    } catch (error) {
      throw withinFile(error, path, workspace.roots.show(path));
    }
  });
}

/** The parser saw the text without its BOM, so its offsets are moved past that. */
function foundInCode(
  { matches, hasNoGrammar, errorLine }: FileMatches<Replacement>,
  file: SearchedFile | undefined,
): Found {
  if (hasNoGrammar) return { replacements: [], passedOver: "no grammar" };
  if (errorLine) return { replacements: [], passedOver: `line ${errorLine} does not parse` };
  const shift = file?.document.start ?? 0;
  return { replacements: matches.map(({ start, end, text }) => ({ start: start + shift, end: end + shift, text })) };
}

async function symbolMatcher({ pattern, replacement }: ReplaceQuery, call: Call): Promise<Matcher> {
  const { parseRenameTarget, Rename } = await import("./rename.ts");
  const target = parseRenameTarget(pattern, replacement, call);
  let rename: Awaited<ReturnType<typeof Rename.of>>;
  const foundIn = (file: SearchedFile): Found => {
    const changes = rename.changesIn(file.path);
    if (!changes) return { replacements: [], passedOver: "not plain text" };
    const { parsed, replacements } = changes;
    if (!parsed.file.bytes.equals(file.document.bytes)) {
      const message = `${call.workspace.roots.show(file.path)} changed during the search. Nothing was written. Try again.`;
      throw new ToolError("stale_revision", message, { path: file.path });
    }
    // This refuses code that is not valid in its encoding.
    sourcesOf([file], call);
    const isWorthSaying = !parsed.hasNoGrammar || replacements.length > 0;
    return isWorthSaying ? foundInCode({ ...parsed, matches: replacements }, file) : { replacements: [] };
  };
  const matcher: Matcher = {
    filter: wholeName(target.own),
    oldName: target.own,
    async prepare(paths, search) {
      rename = await Rename.of(target, replacement, paths, search);
      const doubtful = rename.doubtfulPlaces(search);
      if (doubtful.length > 0) search.notes.push(`Not traced to the declaration, so check: ${listed(doubtful, 10)}.`);
      if (rename.isUncertain || doubtful.length > 0) matcher.doubt = "Some uses may be of another declaration.";
      matcher.owners = rename.owners;
      if (rename.namedFile) search.notes.push(`${rename.namedFile} must be renamed too. Use move_file.`);
      return paths.filter((path) => rename.mayBeIn(path) && !isProse(path));
    },
    find: async (files) => files.map(foundIn),
  };
  return matcher;
}

async function codeMatcher(query: ReplaceQuery, call: Call): Promise<Matcher> {
  const { pattern, replacement, match, ignore_case } = query;
  if (ignore_case) {
    throw new ToolError(
      "invalid_arguments",
      `match "${match}" is exact, so it cannot take ignore_case. Omit that, or use "word".`,
    );
  }
  if (match === "symbol") return symbolMatcher(query, call);
  const { findIdentifiers, findSyntax } = await import("../code/queries.ts");
  if (match === "identifier") {
    return {
      filter: wholeName(pattern),
      oldName: pattern,
      find: async (files, { call }) =>
        (await findIdentifiers(sourcesOf(files, call), pattern, call)).map((result, index) =>
          foundInCode(
            { ...result, matches: result.matches.map((span) => ({ ...span, text: replacement })) },
            files[index],
          ),
        ),
    };
  }
  const { checkSyntaxPattern, wordsOfPattern } = await import("../code/rewrite/pattern.ts");
  checkSyntaxPattern(pattern, replacement);
  const [longestWord = ""] = wordsOfPattern(pattern);
  return {
    filter: { source: longestWord, literal: true },
    find: async (files, { call }) =>
      (await findSyntax(sourcesOf(files, call), pattern, replacement, call)).map((result, index) =>
        result.patternError
          ? { replacements: [], passedOver: "the pattern is not valid in its language" }
          : { ...foundInCode(result, files[index]), nested: result.nested, leftAlone: result.leftAlone },
      ),
  };
}

export async function matcherFor(query: ReplaceQuery, call: Call): Promise<Matcher> {
  if (query.pattern === "") throw new ToolError("invalid_arguments", "pattern is empty. Give the text to replace.");
  checkPattern(query.pattern, "pattern");
  requireWellFormed(query.replacement, "replacement");
  return ["identifier", "symbol", "syntax"].includes(query.match) ? codeMatcher(query, call) : textMatcher(query);
}

const REASONS: Record<Obstacle, string> = {
  code: "code that the pattern does not mention, such as an else or a modifier, would be lost or changed",
  comment: "a comment would be lost",
  context: "the new code would not parse as meant there",
  grammar: "the grammar misreads the operators there, so it is uncertain what matches",
};
/** Each is work that the caller must finish, so the list is longer than most. */
const MAX_PLACES = 50;

/** Names the matches of a syntax pattern that could not be rewritten safely. */
export function notesOnLeftAlone(matches: (LeftAlone & { shown: string })[]): string[] {
  return Array.from(
    Map.groupBy(matches, ({ obstacle }) => obstacle),
    ([obstacle, group]) => {
      const places = [...new Set(group.map(({ shown, line }) => `${shown}:${line}`))];
      return `Left ${counted(group.length, "match", "matches")} alone, as ${REASONS[obstacle]}: ${listed(places, MAX_PLACES)}.`;
    },
  );
}
