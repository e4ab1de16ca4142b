// The grammar of what a caller names: a path or a URL, and the member, query or selector after it. Any of these signs
// may be part of a name too, so the longest name that exists always wins.
import { parse } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, tryStat } from "../files/lookup.ts";
import { schemeOf } from "../files/paths.ts";
import { formatRanges, type LineRange } from "../text/ranges.ts";
import { quoted } from "../text/wording.ts";
import type { Roots } from "./paths/roots.ts";

export interface Address {
  /** The `name` of `name://`. Only a scheme knows which of its names exist, so `path` is then the whole address. */
  scheme?: string;
  /** As it was written. It is empty in `#Cart.add`, which looks in all roots. */
  path: string;
  /** What a local `path` names. If that is nothing, `path` is the whole address. */
  type?: "file" | "folder" | "glob";
  /** From `#Cart.add`. */
  symbol?: string;
  /**
   * A member, a table, a query or a selector, with its `:` or `?`. A member may be called `50` or `raw`, so the file's
   * format takes its part first, and `parseSelector` gets the rest.
   */
  suffix: string;
  /** The suffix, if it has the form `:/regex/i-2+5`. In an archive, the same form names a folder. */
  regex?: RegexSelector;
}

export interface RegexSelector {
  pattern: string;
  ignoreCase: boolean;
  /** How many lines to show before and after each match. */
  before: number;
  after: number;
}

/** Which lines to read, and how. */
export interface Selector {
  /** The ranges as they were written, neither sorted nor merged. */
  ranges?: LineRange[];
  raw?: boolean;
  mode?: "outline" | "conflicts";
}

// Selectors.

const RANGE = String.raw`\d+(?:-\d*|\+\d+)?`;
const LINES = String.raw`(?:${RANGE}(?:,${RANGE})*|-\d+|\d+:\d+)`;
const WORD = "(?:raw|outline|conflicts)";
const SELECTOR = `(?::${WORD})?(?::${LINES})?(?::${WORD})?`;
const WHOLE_SELECTOR = new RegExp(`^${SELECTOR}$`);
const TRAILING_SELECTOR = new RegExp(`(?=:)${SELECTOR}$`);
const FORMS = ":50, :50-200, :50+150, :5-16,960-973, :-60, :raw, :outline or :conflicts";

/** Whether `suffix`, colon included, selects lines or a style, and not a member or a table. */
export function isSelector(suffix: string): boolean {
  return WHOLE_SELECTOR.test(suffix);
}

/** Splits the selector off by syntax alone, where nothing can be asked which names exist. */
export function splitSelector(address: string): [name: string, suffix: string] {
  const at = TRAILING_SELECTOR.exec(address)?.index ?? address.length;
  return [address.slice(0, at), address.slice(at)];
}

function parseRange(text: string): LineRange {
  const [, first = "", sign, second] = /^(\d*)([-+])?(\d+)?$/.exec(text) ?? [];
  const start = first === "" ? -Number(second) : Math.max(1, Number(first));
  let end = Number.POSITIVE_INFINITY;
  if (first === "") end = -1;
  else if (second !== undefined) end = sign === "+" ? start + Number(second) - 1 : Number(second);
  if (end < start) {
    throw new ToolError(
      "invalid_arguments",
      `The range ${quoted(text)} holds no lines. Write it as :50-200 or :50+150.`,
    );
  }
  return { start, end };
}

export function parseSelector(suffix: string): Selector {
  if (!isSelector(suffix)) {
    const nextStep = `Use ${FORMS}. After a local file, read_file also takes #symbol and :/regex/.`;
    throw new ToolError("invalid_arguments", `${quoted(suffix)} after the file's name is no selector. ${nextStep}`);
  }
  const selector: Selector = {};
  for (const part of suffix.split(":").slice(1)) {
    if (part === "raw") selector.raw = true;
    else if (part === "outline" || part === "conflicts") selector.mode = part;
    // A second number is a compiler's column, as in a.ts:50:7.
    else selector.ranges ??= part.split(",").map(parseRange);
  }
  return selector;
}

/** The selector that a suffix is, or undefined if it names a member, a table or a query. */
export function selectorIn(suffix: string): Selector | undefined {
  return isSelector(suffix) ? parseSelector(suffix) : undefined;
}

/** Writes a selector whose ranges count from the start, with its colon. */
export function formatSelector({ ranges, raw, mode }: Selector): string {
  const words = [mode, raw && "raw"].filter(Boolean).map((word) => `:${word}`);
  // The ranges have room for one word on each side.
  const [last = "", first = ""] = words;
  return `${first}${ranges ? `:${formatRanges(ranges)}` : ""}${last}`;
}

// Local paths.

/** Each split costs a `stat`, and real names have far fewer separators than this. */
const MAX_SPLITS = 32;
const REGEX_SELECTOR = /^:\/(.+)\/(i)?(?:-(\d+))?(?:\+(\d+))?$/s;
/** Lines as GitHub and GitLab link to them: `#L36`, `#L36-L40`, `#L36C5-L40C9` and `#L36-40`. */
const LINK_TO_LINES = /^L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?$/;
const HEAD_AND_TAIL = /^(.+):([\d,+-]+),(-\d+)$/;
const WILDCARD = /\*|\{[^{},]*,/;
/** Where the name ends, if no disk can say. A `?` by itself is a wildcard. */
const START_OF_SUFFIX = /[:#]|\?\w+=/g;

type Split = [path: string, suffix: string];

/** Each way to cut `input` before a separator, shortest path first, and never within a drive or `file://`. */
function splitsBefore(separator: RegExp, input: string): Split[] {
  if (input.search(separator) < 0) return [];
  const from = /^file:\/\/[^/]*(\/[a-z]:)?/i.exec(input)?.[0].length ?? parse(input).root.length;
  const separators = input.matchAll(separator).filter(({ index }) => index >= from);
  return [...separators.take(MAX_SPLITS)].map(({ index }) => [input.slice(0, index), input.slice(index)]);
}

/** Each way to cut `input` before a `:` or `?`, longest name first. The name is a file's, a member's or a table's. */
export function possibleSplits(input: string): Split[] {
  return splitsBefore(/(?<!^)[:?]/g, input).reverse();
}

function typeAt(path: string, roots: Roots): "file" | "folder" | undefined {
  const absolute = roots.absolute(path);
  const stats = lstatIfPresent(absolute);
  if (!stats) return undefined;
  const target = stats.isSymbolicLink() ? tryStat(absolute, { follow: true }) : stats;
  return target?.isDirectory() ? "folder" : "file";
}

function asName(path: string, roots: Roots): Address | undefined {
  const type = typeAt(path, roots);
  return type && { path, type, suffix: "" };
}

/** A file may have any suffix, but a folder only a selector. */
function asNameAndSuffix(input: string, roots: Roots): Address | undefined {
  const splits = possibleSplits(input).map(([path, suffix]) => ({ path, type: typeAt(path, roots), suffix }));
  return splits.find(({ type }) => type === "file") ?? splits.find(({ type, suffix }) => type && isSelector(suffix));
}

function asSymbol(input: string, roots: Roots): Address | undefined {
  const splits = splitsBefore(/#/g, input).map(([path, rest]) => {
    return { path, type: typeAt(path, roots), symbol: rest.slice(1), suffix: "" };
  });
  // With a slash after it, the `#` is part of a path that is misspelt, such as C#/Main.cs.
  const inFolder = splits.find(({ type, symbol }) => type && /^[^/\\]+$/.test(symbol));
  return splits.find(({ type }) => type === "file") ?? inFolder;
}

/** A declaration that is called `L36` can still be read with the `symbol` argument. */
function asSymbolOrLink(input: string, roots: Roots): Address | undefined {
  const address = asSymbol(input, roots);
  const [, start, end = start] = LINK_TO_LINES.exec(address?.symbol ?? "") ?? [];
  return address?.type === "file" && start ? { path: address.path, type: "file", suffix: `:${start}-${end}` } : address;
}

/** Its suffix is all that follows the glob, to be parsed after the name of each file that matches. */
function asGlob(input: string): Address | undefined {
  const [path, suffix] = splitsBefore(START_OF_SUFFIX, input)[0] ?? [input, ""];
  return WILDCARD.test(path) ? { path, type: "glob", suffix } : undefined;
}

function asRegex(input: string, roots: Roots): Address | undefined {
  const [path, suffix = ""] = splitsBefore(/:\//g, input)[0] ?? [];
  const [, pattern, flag, before = 0, after = 0] = REGEX_SELECTOR.exec(suffix) ?? [];
  // With the colon it may be a folder's own name.
  if (!path || !pattern || typeAt(`${path}:`, roots)) return undefined;
  const regex = { pattern, ignoreCase: flag === "i", before: Number(before), after: Number(after) };
  const searched = asName(path, roots) ?? asNameAndSuffix(path, roots) ?? asSymbol(path, roots) ?? asGlob(path);
  // After a member or a query, these signs are the format's to read.
  return searched?.suffix ? undefined : { path, ...searched, suffix, regex };
}

/** Takes the first reading of `input` that names something. It asks the disk what exists, but not what may be read. */
export function parseAddress(input: string, roots: Roots): Address {
  const scheme = schemeOf(input);
  if (scheme) return { scheme, path: input, suffix: "" };
  return (
    // A regex goes first because `a.ts:/../`, as a path, names the folder of a.ts.
    asRegex(input, roots) ??
    asName(input, roots) ??
    asNameAndSuffix(input, roots) ??
    asSymbolOrLink(input, roots) ??
    asGlob(input) ?? { path: input, suffix: "" }
  );
}

export function formatAddress({ path, symbol, suffix }: Address): string {
  return path + (symbol === undefined ? "" : `#${symbol}`) + suffix;
}

/** `a.ts:1-20,-5` stands for two reads, since the two ranges cannot be sorted before the file's length is known. */
export function splitHeadAndTail(address: Address, roots: Roots): Address[] {
  const [, path, head, tail] = HEAD_AND_TAIL.exec(formatAddress(address)) ?? [];
  // In a database's key or query, these signs mean something else.
  const isSelected = path !== undefined && !address.scheme && (!address.type || path === address.path);
  return isSelected ? [head, tail].map((lines) => parseAddress(`${path}:${lines}`, roots)) : [address];
}

// URLs.

const MAX_COLONS_TRIED = 8;
const AUTHORITY = /^[a-z]+:\/\/[^/?#]+/i;
const DATABASE = /^[^?#]*?\.(?:sqlite3?|db3?)(?=:|\?q=)/i;
const ARCHIVE = /^[^?#]*?\.(?:zip|jar|whl|tar|tgz|tar\.gz|crate)(?:\?[^:#]*)?(?=:)/i;
/** A time of day that ends a query, as in `?since=2024-01-01T10:00:00`, is not a line number. */
const TIME_IN_QUERY = /^[^?#]*\?[^#]*(?:[=T+ ]|%20)[0-2]\d:[0-5]\d(?::[0-5]\d)?(?:[+-][01]\d(?::[0-5]\d)?)?(?=:|$)/;

/**
 * Splits an http or https address into the URL, without its fragment, and the suffix. A server cannot be asked cheaply
 * which prefix exists, as a disk can, so the first of these rules that applies decides:
 * - A `#` just before the selector, or at the end, ends the URL.
 * - A prefix that is known to be an archive or another such format is the URL.
 * - A prefix with the extension of a database or an archive is the URL.
 * - Otherwise only a trailing selector is split off.
 */
export function splitAfterUrl(address: string, isContainer: (url: string) => boolean): Split | undefined {
  const authority = AUTHORITY.exec(address)?.[0];
  if (!authority) return undefined;
  const rest = address.slice(authority.length).trimEnd();
  const [beforeFragment = ""] = rest.split("#", 1);
  const splitAt = (end: number): Split => [authority + beforeFragment.slice(0, end), rest.slice(end)];
  const throughTime = TIME_IN_QUERY.exec(rest)?.[0] ?? "";
  const [withoutSelector] = splitSelector(rest);
  const beforeSelector = withoutSelector.length > throughTime.length ? withoutSelector : throughTime;
  if (beforeSelector.endsWith("#")) return splitAt(beforeSelector.length);
  const colons = beforeFragment.matchAll(/:/g).take(MAX_COLONS_TRIED);
  const known = colons.find(({ index }) => isContainer(authority + rest.slice(0, index)));
  return splitAt(known?.index ?? ((DATABASE.exec(rest) ?? ARCHIVE.exec(rest))?.[0] ?? beforeSelector).length);
}
