// The steps of a search as a replacement takes them: the files to load, and then the exact place of every match in those,
// with what replaces it.

import type { TextDocument } from "../edit/document.ts";
import type { Replacement } from "../edit/replacement.ts";
import { checkPlaces, replacementLimiter } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import { tryStat } from "../files/lookup.ts";
import { LIMITS, MIB } from "../limits.ts";
import type { ProgramOptions } from "../platform/programs.ts";
import { UTF8 } from "../text/encoding.ts";
import { listed } from "../text/wording.ts";
import { listingOf, scanAsText } from "./choose.ts";
import type { Doubts } from "./gaps.ts";
import { batchesOf, matchingAsText } from "./match.ts";
import { Misreading } from "./misreading.ts";
import { isRefusal, NUL, type Pattern, patternFlags, treatsCrlfAsNewline, withAlternatives } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import { bytesOfData, type ChunkReceiver, type JsonData, type JsonMessage, parseMessages } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

/** Room for the longest line, with some of it escaped, or for the most new text. Parsing takes several times as much. */
const MAX_MESSAGE_BYTES = 112 * MIB;
/** What stands between two matches in a message. It cannot be in a string, where the quotes would be escaped. */
const NEXT_MATCH = ',{"match":';
const CONTINUATION = Buffer.from(']}}\n{"type":"continuation","data":{"submatches":[');

interface FilesToReplace {
  files: string[];
  protectedCount: number;
  doubts: Doubts;
}

/** A file as we have read it. ripgrep reads it again, so what it reports is checked against this. */
export interface SearchedFile {
  path: string;
  document: TextDocument;
}

/** What replaces a match: fixed text, or a template in which ripgrep fills in the groups. */
interface ReplacementText {
  text: string;
  isTemplate: boolean;
}

/**
 * The files that match, binary ones too, sorted by path. A file that is named is given even if it has no match, so that
 * the caller learns why it cannot be changed.
 */
export async function filesToReplace(search: Search, pattern: Pattern): Promise<FilesToReplace> {
  const { namedFile } = search;
  const misreading = new Misreading(pattern, search);
  // One scan finds the files that match, have a NUL, or may be misread.
  const wider = withAlternatives(pattern, NUL, ...(misreading.isPossible ? [misreading.regex] : []));
  const scanAlone = (error: unknown): Promise<string[]> => {
    // ripgrep's reason must be about the pattern as the caller wrote it.
    if (!isRefusal(error)) throw error;
    return scanAsText(search, pattern);
  };
  const [suspects, protectedCount] = namedFile
    ? [[namedFile], 0]
    : await Promise.all([scanAsText(search, wider).catch(scanAlone), countProtected(search)]);
  const files = namedFile ? suspects : await matchingAsText(search, pattern, suspects.sort());
  return { files, protectedCount, doubts: { misreading, suspects, searched: files, withBinary: true } };
}

/**
 * How many secrets and hidden files fit the search, whatever they hold. One that is ignored counts too, as `.env` usually
 * is, unless its whole folder is. The same listing explains an empty result.
 */
async function countProtected(search: Search): Promise<number> {
  const { policy } = search.roots;
  const paths = new Set<string>();
  for (const scope of search.scopes) {
    const { files, tracked, ignored } = await listingOf(search, scope);
    for (const path of files.concat(tracked, ignored)) {
      const isProtected = policy.skips(path, false)
        ? policy.ruleHiding(path, false)?.name === "hidden"
        : !search.mayOpen(scope, path);
      if (isProtected && search.fits(scope, path) && tryStat(path)?.isFile()) paths.add(path);
    }
  }
  return paths.size;
}

/** The names and numbers by which a replacement can refer to the groups of a regex. */
function regexGroupsOf(source: string): string[] {
  const groups = ["0"];
  const names: string[] = [];
  let classDepth = 0;
  // With the flag x, a `#` starts a comment.
  const code = /\(\?[a-zA-Z]*x/.test(source) ? source.replace(/(\\.)|#.*/g, "$1") : source;
  for (const [token, name] of code.matchAll(/\\.|\[\^?\]?|\]|\((?!\?)|\(\?P?<([^>]+)>/gs)) {
    if (token[0] === "[") classDepth++;
    else if (token === "]") classDepth = Math.max(0, classDepth - 1);
    else if (token[0] === "(" && classDepth === 0) {
      groups.push(String(groups.length));
      if (name) names.push(name);
    }
  }
  return [...groups, ...names];
}

/**
 * Writes a replacement as ripgrep takes it, which lacks JavaScript's `$&` and `$<name>`. It would put nothing in place of
 * a group that does not exist, and so delete text without a word.
 */
export function templateFor(source: string, replacement: string): string {
  const groups = regexGroupsOf(source);
  return replacement.replace(/\$(?:\$|&|\{\w+\}|<\w+>|\w+)/g, (reference) => {
    if (reference === "$$") return reference;
    const name = reference === "$&" ? "0" : reference.replace(/\W/g, "").replace(/^0+(?=\d+$)/, "");
    if (groups.includes(name)) return `\${${name}}`;
    const start = groups.findLast((group) => reference.startsWith(`$${group}`));
    const nextStep = start
      ? `Write \${${start}}${reference.slice(start.length + 1)}.`
      : `Its groups are ${listed(groups.map((group) => `$${group}`))}. Write $$ for a dollar.`;
    throw new ToolError(
      "invalid_arguments",
      `The replacement has ${reference}, which is no group of the pattern. ${nextStep}`,
    );
  });
}

/**
 * ripgrep counts bytes of the lines as UTF-8, whatever the file's encoding. The function that this returns turns those,
 * in ascending order, into indices of the text.
 */
function indicesIn(
  { data }: JsonMessage,
  { path, document }: SearchedFile,
  { roots }: Search,
): (offset: number) => number {
  const lines = bytesOfData(data.lines);
  const text = UTF8.decode(lines);
  let index = document.startOfLine(data.line_number);
  if (!document.text.startsWith(text, index)) {
    const message = `${roots.show(path)} changed while it was searched. Nothing was written; try again.`;
    throw new ToolError("stale_revision", message, { path });
  }
  if (text.length === lines.length) return (target) => index + target;
  let offset = 0;
  return (target) => {
    const piece = UTF8.decode(lines.subarray(offset, target));
    if (!document.text.startsWith(piece, index)) {
      const message = `A match in ${roots.show(path)}, at line ${data.line_number}, starts or ends inside a character. Match whole characters.`;
      throw new ToolError("encoding", message, { path });
    }
    offset = target;
    index += piece.length;
    return index;
  };
}

function textOfData(data: JsonData): string {
  return "text" in data ? data.text : UTF8.decode(bytesOfData(data));
}

/** All the matches of one line come in one message. This cuts a long one into several, which are each quick to parse. */
function inShortMessages(receive: ChunkReceiver): ChunkReceiver {
  return (chunk) => {
    const at = chunk.includes(0x0a) ? -1 : chunk.lastIndexOf(NEXT_MATCH);
    return receive(at < 0 ? chunk : Buffer.concat([chunk.subarray(0, at), CONTINUATION, chunk.subarray(at + 1)]));
  };
}

/** A match that starts at the LF of a CRLF takes the CR as well, which would otherwise be left astray. */
function withWholeEndings(matches: Replacement[], { text }: TextDocument): Replacement[] {
  return matches.map((match, index) => {
    const { start, end } = match;
    const splitsEnding = start < end && text.startsWith("\r\n", start - 1) && matches[index - 1]?.end !== start;
    return splitsEnding && start > 0 ? { ...match, start: start - 1 } : match;
  });
}

/** ripgrep holds all the matches of one line at once, so a file that could have too many is counted first. */
async function refuseTooManyMatches(search: Search, pattern: Pattern, files: SearchedFile[]): Promise<void> {
  const large = files.filter(({ document }) => document.bytes.length > LIMITS.replacements);
  const flags = ["--count-matches", "--no-filename", ...patternFlags(pattern)];
  await searchFiles(search, flags, large, () => splitRecords("\n", (count) => checkPlaces(Number(count))));
}

/** Runs ripgrep on files that we have read. */
async function searchFiles(
  search: Search,
  flags: string[],
  files: SearchedFile[],
  receiver: () => ProgramOptions["onOutput"],
): Promise<void> {
  for (const [hasBom, group] of Map.groupBy(files, ({ document }) => document.codec.bomLength > 0)) {
    // ripgrep would let the search's encoding overrule a UTF-8 BOM, and so see other text than we do.
    const encoding = hasBom ? ["--encoding=auto"] : [];
    for (const batch of batchesOf(group.map(({ path }) => search.relativeToCwd(path))))
      await search.ripgrep(["--text", "--no-ignore", ...encoding, ...flags, "--", ...batch], receiver());
  }
}

/**
 * ripgrep gives no place for an empty match, such as `$`, at the end of a last line that has no line break. This gives
 * the files that have one, by asking for their last byte and then the pattern.
 */
async function withEmptyMatchAtEnd(search: Search, pattern: Pattern, files: SearchedFile[]): Promise<string[]> {
  const atEnd = { ...pattern, source: String.raw`(?s-u:.)\z(?:${pattern.source})`, multiline: true };
  const paths: string[] = [];
  const flags = ["--files-with-matches", ...patternFlags(atEnd)];
  await searchFiles(search, flags, files, () => splitRecords("\0", (path) => paths.push(path)));
  return paths;
}

/** The replacements for each file, in order. */
export async function findTextMatches(
  search: Search,
  pattern: Pattern,
  newText: ReplacementText,
  files: SearchedFile[],
): Promise<Replacement[][]> {
  await refuseTooManyMatches(search, pattern, files);
  const limit = replacementLimiter();
  const found = new Map(files.map((file) => [search.relativeToCwd(file.path), { file, matches: [] as Replacement[] }]));
  const flags = ["--json", ...patternFlags(pattern), ...(newText.isTemplate ? [`--replace=${newText.text}`] : [])];
  const unterminated: SearchedFile[] = [];
  let line: { matches: Replacement[]; indexAt: (offset: number) => number } | undefined;
  const receive = (message: JsonMessage): boolean => {
    const entry = message.type === "match" && found.get(bytesOfData(message.data.path).toString());
    if (message.type !== "continuation")
      line = entry ? { matches: entry.matches, indexAt: indicesIn(message, entry.file, search) } : undefined;
    if (!line) return false;
    for (const { start, end, replacement } of message.data.submatches) {
      const text = replacement ? textOfData(replacement) : newText.text;
      const match = { start: line.indexAt(start), end: line.indexAt(end), text };
      limit(match);
      line.matches.push(match);
    }
    if (entry && newText.isTemplate && bytesOfData(message.data.lines).at(-1) !== 0x0a) unterminated.push(entry.file);
    return false;
  };
  const tooLarge = (): ToolError =>
    new ToolError("too_large", "One line, or its new text, is too long. Use edit_file.");
  await searchFiles(search, flags, files, () => inShortMessages(parseMessages(receive, MAX_MESSAGE_BYTES, tooLarge)));
  for (const path of await withEmptyMatchAtEnd(search, pattern, unterminated)) {
    const { file, matches = [] } = found.get(path) ?? {};
    const end = file?.document.text.length ?? 0;
    // All the groups of an empty match are empty.
    const text = newText.text.replace(/\$(\$)|\$\{\w+\}/g, "$1");
    if (matches.at(-1)?.end !== end) matches.push({ start: end, end, text });
  }
  const keepsCrlf = pattern.multiline && treatsCrlfAsNewline(pattern);
  return [...found.values()].map(({ file, matches }) =>
    keepsCrlf ? withWholeEndings(matches, file.document) : matches,
  );
}
