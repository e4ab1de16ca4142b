// File names as git writes them in a diff: in C-style quotes when they hold anything unusual.
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;

export function quoteName(name: string): string {
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  const escaped = name
    .replace(/["\\]/g, "\\$&")
    .replace(/\p{Cc}/gu, (control) => [...Buffer.from(control)].map(octal).join(""));
  return escaped === name ? name : `"${escaped}"`;
}

/** The name at the start of a header's text. A tab ends it, and a timestamp may follow. */
export function unquoteName(text: string): string {
  const quoted = new RegExp(`^${QUOTED}`).exec(text)?.[0];
  if (!quoted) return text.split("\t")[0] ?? "";
  const bytes = Buffer.from(quoted.slice(1, -1))
    .toString("latin1")
    .replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, letter: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[letter] ?? letter),
    );
  return Buffer.from(bytes, "latin1").toString();
}

const TIMESTAMP = /[ \t](\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)(?: ([-+]\d\d):?(\d\d))?\s*$/;
/** What svn writes for a missing file, and the epoch as BSD diff writes it, in an unknown time zone. */
const MISSING_LABEL = /\t(\(nonexistent\)|(Thu Jan +1 [\d:]+ 1970|Wed Dec 31 [\d:]+ 1969))\s*$/;

/** What a `---` or `+++` line says. */
export interface FileLabel {
  /** Undefined for /dev/null. */
  name: string | undefined;
  /** Whether a date or a revision follows the name, as a diff program writes it. */
  stamped: boolean;
  /** Whether that stamp is one for a missing file. `diff -N` dates such a file at the epoch, in local time. */
  stampedMissing: boolean;
}

export function parseLabel(text: string): FileLabel {
  const stamp = TIMESTAMP.exec(text);
  const [, day, time, zoneHours = "+00", zoneMinutes = "00"] = stamp ?? [];
  // Before a date, a name may hold a tab. A terminal may also have turned the tab after the name into spaces.
  const isDated = stamp && !text.startsWith('"') && (stamp[0].startsWith("\t") || !text.includes("\t"));
  const name = isDated ? text.slice(0, stamp.index).replace(/ +$/, "") : unquoteName(text);
  return {
    name: /^\/dev\/null\b/.test(text) ? undefined : name,
    stamped: stamp !== null || /\t\S/.test(text),
    stampedMissing: MISSING_LABEL.test(text) || Date.parse(`${day}T${time}${zoneHours}:${zoneMinutes}`) === 0,
  };
}

/** Whether two headers can mean one file: one name ends the other, once a prefix such as `a/` is dropped. */
export function namesAgree(label: string, name: string): boolean {
  const [prefixed, wanted] = [`/${label.trim()}`, `/${name.trim()}`];
  return prefixed.endsWith(wanted) || wanted.endsWith(prefixed.replace(/^\/[^/]*(?=\/)/, ""));
}

/** Splits the two names after `diff --git`. Unquoted names may hold spaces, but are equally long except in a rename. */
export function splitNames(text: string): [string, string] {
  const [, first, second] =
    new RegExp(`^(${QUOTED}) (.+)$`).exec(text) ?? new RegExp(`^([^"]+) (${QUOTED})$`).exec(text) ?? [];
  if (first && second) return [unquoteName(first), unquoteName(second)];
  const middle = text.length >> 1;
  const at = text[middle] === " " ? middle : text.indexOf(" ");
  return [text.slice(0, at), text.slice(at + 1)];
}

/** Drops the `a/` and `b/` prefixes. In a diff of two trees, drops the first folders if only those differ. */
export function withoutPrefixes(
  oldName: string | undefined,
  newName: string | undefined,
  comparesTrees: boolean,
): [string | undefined, string | undefined] {
  const rest = (name: string | undefined): string | undefined => name?.slice(name.indexOf("/") + 1);
  const conventional = (oldName ?? "a/").startsWith("a/") && (newName ?? "b/").startsWith("b/");
  const twoTrees =
    oldName !== newName && rest(oldName) === rest(newName) && !!oldName?.includes("/") && !!newName?.includes("/");
  return conventional || (comparesTrees && twoTrees) ? [rest(oldName), rest(newName)] : [oldName, newName];
}
