import { ToolError } from "../../errors.ts";
import { splitNames, unquoteName, withoutPrefixes } from "./names.ts";
import type { PatchReader } from "./reader.ts";
import type { FilePatch, Hunk } from "./types.ts";

const GIT_HEADER =
  /^(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to|similarity index|dissimilarity index|index) (.*)$/;
/** What tools and chat put between the files of a patch. */
const BETWEEN_FILES = /^(\s*$|```|diff |Index: |={3,}|Only in )/;
/** A mail's signature or a commit's header, after which anything may come until the next file. */
const STARTS_PROSE = /^(-- $|(From|commit) [0-9a-f]{40})/;
const NOT_A_HUNK_LINE = "Each line of a hunk starts with a space, - or +.";

function atFileNames(reader: PatchReader): boolean {
  return !!reader.peek()?.startsWith("--- ") && !!reader.peek(1)?.startsWith("+++ ");
}

function atSection(reader: PatchReader): boolean {
  return !!reader.peek()?.startsWith("diff --git ") || atFileNames(reader) || !!reader.peek()?.startsWith("@@");
}

/** Removing "-- a" and adding "++ b" looks just like a file's header. Git's counts tell; others' may be wrong. */
function startsNextFile(reader: PatchReader, left: { old: number; new: number }, fromGit: boolean): boolean {
  const complete = left.old === 0 && left.new === 0;
  if (reader.peek() === "-- ") return complete;
  if (!atFileNames(reader)) return false;
  if (complete || fromGit) return complete;
  const [oldName, newName] = [0, 1].map((ahead) => unquoteName(reader.peek(ahead)?.slice(4) ?? ""));
  if (oldName === newName || (/^(a\/|\/dev\/null$)/.test(oldName ?? "") && /^(b\/|\/dev\/null$)/.test(newName ?? "")))
    return true;
  return !(left.old === 1 && left.new === 1) && !!reader.peek(2)?.startsWith("@@");
}

function readHunks(reader: PatchReader, fromGit: boolean): Hunk[] {
  const hunks: Hunk[] = [];
  while (reader.peek()?.startsWith("@@")) {
    hunks.push(reader.hunk(hunks.length + 1, (left) => startsNextFile(reader, left, fromGit)));
  }
  const next = reader.peek() ?? "";
  if (atSection(reader) || BETWEEN_FILES.test(next) || STARTS_PROSE.test(next)) return hunks;
  throw reader.malformed(NOT_A_HUNK_LINE);
}

function readGitHeader(reader: PatchReader): Map<string, string> {
  const header = new Map<string, string>();
  for (let match = GIT_HEADER.exec(reader.peek() ?? ""); match; match = GIT_HEADER.exec(reader.peek() ?? "")) {
    header.set(match[1] ?? "", match[2] ?? "");
    reader.skip();
  }
  return header;
}

function readFileNames(reader: PatchReader): [string | undefined, string | undefined] | undefined {
  if (!atFileNames(reader)) return undefined;
  const [oldName, newName] = ["--- ", "+++ "].map((marker) => {
    const text = reader.take(marker) ?? "";
    // `diff -N` dates a missing file at the epoch.
    return /^\/dev\/null\b|\t1970-01-01 00:00:00/.test(text) ? undefined : unquoteName(text);
  });
  return [oldName, newName];
}

function refuseUnlessText(reader: PatchReader, header: Map<string, string>, name: string | undefined): void {
  const modes = ["new mode", "new file mode", "deleted file mode", "index"].map((key) => header.get(key) ?? "");
  const binary = /^(Binary files |GIT binary patch)/.test(reader.peek() ?? "");
  if (binary && header.has("deleted file mode") && reader.take("Binary files ") !== undefined) return;
  const special = modes.some((mode) => /(^| )1[26]0000$/.test(mode));
  if (!binary && !special) return;
  const what = binary ? "binary" : "a symlink or submodule";
  throw new ToolError(
    "unsupported",
    `${name} is ${what}, and patches here change only text files. Take its section out.`,
  );
}

function readSection(reader: PatchReader): FilePatch {
  reader.startFile();
  const comparesTrees = !!reader.peek(-1)?.startsWith("diff ");
  const gitLine = reader.take("diff --git ");
  const gitNames = gitLine === undefined ? undefined : withoutPrefixes(...splitNames(gitLine), true);
  const header = readGitHeader(reader);
  refuseUnlessText(reader, header, gitNames?.[1]);
  const names = readFileNames(reader);
  if (names && !names[0] && !names[1]) throw reader.malformed("The --- and +++ lines before this name no file.");
  const [oldName, newName] = gitNames ?? withoutPrefixes(names?.[0], names?.[1], comparesTrees);
  const hunks = readHunks(reader, header.has("index"));
  const mode = header.get("new mode") ?? header.get("new file mode");
  const common = {
    hunks,
    fromGit: header.has("index"),
    executable: mode === undefined ? undefined : mode.endsWith("755"),
  };
  if (header.has("new file mode") || (names && !names[0])) return { ...common, action: "add", path: newName };
  if (header.has("deleted file mode") || (names && !names[1])) return { ...common, action: "delete", path: oldName };
  for (const [word, action] of [
    ["rename", "update"],
    ["copy", "copy"],
  ] as const) {
    const [from, to] = [header.get(`${word} from`), header.get(`${word} to`)];
    if (from && to) return { ...common, action, path: unquoteName(from), destination: unquoteName(to) };
  }
  if (hunks.length === 0 && mode === undefined)
    throw reader.malformed("A hunk, starting with @@, should follow the file's names.");
  return { ...common, action: "update", path: newName };
}

export function parseUnified(reader: PatchReader): FilePatch[] {
  const sections: FilePatch[] = [];
  let inProse = true;
  for (let line = reader.peek(); line !== undefined; line = reader.peek()) {
    if (atSection(reader)) {
      sections.push(readSection(reader));
      inProse = false;
      continue;
    }
    inProse ||= STARTS_PROSE.test(line);
    // Passing over it would silently drop the rest of a hunk.
    if (!inProse && /^[-+]/.test(line))
      throw reader.malformed(`A line above this one has ended its hunk. ${NOT_A_HUNK_LINE}`);
    reader.skip();
  }
  return sections;
}
