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

/** The two names after `diff --git`. Unquoted ones may hold spaces, but then, unless renamed, they are equally long. */
export function splitNames(text: string): [string, string] {
  const [, first, second] =
    new RegExp(`^(${QUOTED}) (.+)$`).exec(text) ?? new RegExp(`^([^"]+) (${QUOTED})$`).exec(text) ?? [];
  if (first && second) return [unquoteName(first), unquoteName(second)];
  const middle = text.length >> 1;
  const at = text[middle] === " " ? middle : text.indexOf(" ");
  return [text.slice(0, at), text.slice(at + 1)];
}

/** Drops `a/` and `b/`, or, where a program compared two trees, any first folders that alone tell the names apart. */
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
