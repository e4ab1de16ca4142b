import { ToolError } from "../errors.ts";
import { splitSelector } from "../text/selector.ts";
import { quoted } from "../text/wording.ts";
import { parseWebUrl } from "./urls.ts";

const MAX_URL_LENGTH = 16_384;
const MAX_COLONS_TRIED = 8;
const AUTHORITY = /^[a-z]+:\/\/[^/?#]+/i;
const DATABASE = /^[^?#]*?\.(?:sqlite3?|db3?)(?=:|\?q=)/i;
const ARCHIVE = /^[^?#]*?\.(?:zip|jar|whl|tar|tgz|tar\.gz|crate)(?:\?[^:#]*)?(?=:)/i;
/** A time of day that ends a query, as in `?since=2024-01-01T10:00:00`, is not a line number. */
const TIME_IN_QUERY = /^[^?#]*\?[^#]*(?:[=T+ ]|%20)[0-2]\d:[0-5]\d(?::[0-5]\d)?(?:[+-][01]\d(?::[0-5]\d)?)?(?=:|$)/;

export interface SplitUrl {
  /** Without its fragment, which is never sent. */
  url: URL;
  /** A selector, a member or a query. */
  suffix: string;
}

function invalidUrl(address: string): ToolError {
  const form = "Write it as https://host/path; a selector goes after the path, as in https://host/:50-100.";
  return new ToolError("invalid_arguments", `${quoted(address)} is not a valid URL. ${form}`);
}

/**
 * Finds where the URL ends and its suffix starts, in the text after the host. A server cannot be asked cheaply which
 * prefix exists, as a disk can, so the first of these rules that applies decides:
 * - A `#` just before the selector, or at the end, ends the URL.
 * - A prefix that is cached as an archive or another such format is the URL.
 * - A prefix with the extension of a database or an archive is the URL.
 * - Otherwise only a trailing selector is split off.
 */
function endOfUrl(rest: string, isContainer: (start: string) => boolean): number {
  const throughTime = TIME_IN_QUERY.exec(rest)?.[0] ?? "";
  const [withoutSelector] = splitSelector(rest);
  const beforeSelector = withoutSelector.length > throughTime.length ? withoutSelector : throughTime;
  if (beforeSelector.endsWith("#")) return beforeSelector.length;
  const colons = [...rest.replace(/#.*/s, "").matchAll(/:/g)].slice(0, MAX_COLONS_TRIED);
  const known = colons.find(({ index }) => isContainer(rest.slice(0, index)));
  return known?.index ?? ((DATABASE.exec(rest) ?? ARCHIVE.exec(rest))?.[0] ?? beforeSelector).length;
}

export function splitUrl(address: string, isContainer: (url: URL) => boolean = () => false): SplitUrl {
  const authority = AUTHORITY.exec(address)?.[0];
  if (!authority || address.length > MAX_URL_LENGTH) throw invalidUrl(address);
  const urlOf = (start: string): URL => {
    const url = parseWebUrl(authority + start.replace(/#.*/s, ""));
    if (!url) throw invalidUrl(address);
    return url;
  };
  const rest = address.slice(authority.length).trimEnd();
  const end = endOfUrl(rest, (start) => isContainer(urlOf(start)));
  return { url: urlOf(rest.slice(0, end)), suffix: rest.slice(end) };
}

/** Writes a URL so that `splitUrl` gives it back whole, adding `#` after an ending such as `John_3:16`. */
export function addressOf({ href }: URL): string {
  return splitUrl(href).suffix ? `${href}#` : href;
}
