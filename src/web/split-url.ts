import { ToolError } from "../errors.ts";
import { splitSelector } from "../text/selector.ts";
import { quoted } from "../text/wording.ts";
import { parseWebUrl } from "./hosts.ts";

const LONGEST_URL = 16_384;
const AUTHORITY = /^[a-z]+:\/\/[^/?#]*/i;
const DATABASE = /^[^?#]*?\.(?:sqlite3?|db3?)(?=:|\?q=)/i;
const ARCHIVE = /^[^?#]*?\.(?:zip|jar|whl|tar|tgz|tar\.gz|crate)(?:\?[^:#]*)?(?=:)/i;

export interface SplitUrl {
  /** Without its fragment, which is never sent. */
  url: URL;
  /** A selector, a member or a query. */
  suffix: string;
}

function withoutFragment(text: string): URL | undefined {
  return parseWebUrl(text.replace(/#.*/s, ""));
}

/**
 * A server cannot be probed as a disk can. So a member follows a name that looks like a container's, or a URL that
 * `isContainer` knows to be one; otherwise only a trailing selector is split off.
 */
export function splitUrl(address: string, isContainer: (url: URL) => boolean = () => false): SplitUrl {
  const invalid = (): ToolError =>
    new ToolError(
      "invalid_arguments",
      `${quoted(address)} is not a valid URL. Write it as https://host/path; a selector goes after the path, as in https://host/:50-100.`,
    );
  if (address.length > LONGEST_URL) throw invalid();
  const authority = AUTHORITY.exec(address)?.[0] ?? "";
  const rest = address.trimEnd().slice(authority.length);
  const known = [...rest.matchAll(/(?<!#.*):/g)].slice(0, 8).find(({ index }) => {
    const url = withoutFragment(authority + rest.slice(0, index));
    return url && isContainer(url);
  });
  const end = known?.index ?? (DATABASE.exec(rest) ?? ARCHIVE.exec(rest) ?? splitSelector(rest))[0].length;
  const url = authority.endsWith("//") ? undefined : withoutFragment(authority + rest.slice(0, end));
  if (!url) throw invalid();
  return { url, suffix: rest.slice(end) };
}

/** A URL as an address that splits back into it: an empty fragment shields an ending such as `John_3:16`. */
export function addressOf({ href }: URL): string {
  return splitUrl(href).suffix ? `${href}#` : href;
}
