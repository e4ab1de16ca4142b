// Parses unified diffs as diff, git and svn write them, alone or in a series of mails.

import { ToolError } from "../../errors.ts";
import { listed, quoted } from "../../text/wording.ts";
import { type FileLabel, namesAgree, parseLabel, splitNames, unquoteName, withoutPrefixes } from "./file-names.ts";
import type { FilePatch, Hunk, HunkLine, Patch } from "./file-patch.ts";
import type { PatchReader } from "./patch-reader.ts";

/** Lines that diff programs and chat messages put between the files of a patch. */
const BETWEEN_FILES = /^(\s*$|```|diff |Index: |={3,}|Only in |Common subdirectories: )/;
/** What diff, git and svn write in place of a change that they cannot show. */
const CHANGE_LEFT_OUT =
  /^((Binary files|Files|Symbolic links) .+ differ$|Binary file .+ has changed$|Only in \S.*: |File .+ while file |Submodule \S+ \w+\.\.|Cannot display: )/;
const STARTS_COMMIT = /^(From \S+ +\w{3} \w{3} |(From|commit) [0-9a-f]{40})/;
/** A mail's signature, or the trailer of `format-patch --base`. */
const ENDS_COMMIT = /^(-- $|base-commit: |prerequisite-patch-id: )/;
const ENCODED_MAIL = /^Content-Transfer-Encoding: *(quoted-printable|base64)/i;
const NOT_A_HUNK_LINE = "Each line of a hunk starts with a space, - or +.";

function atFileNames(reader: PatchReader): boolean {
  return !!reader.peek()?.startsWith("--- ") && !!reader.peek(1)?.startsWith("+++ ");
}

function atSection(reader: PatchReader): boolean {
  return !!reader.peek()?.startsWith("diff --git ") || atFileNames(reader) || !!reader.peek()?.startsWith("@@");
}

/**
 * A hunk that removes "-- a" and adds "++ b" looks just like a file header. In git's patches, the line counts tell
 * the two apart. Other authors' counts may be wrong, so the names and the following line are checked too.
 */
function startsNextFile(reader: PatchReader, remaining: { old: number; new: number }, fromGit: boolean): boolean {
  const complete = remaining.old === 0 && remaining.new === 0;
  if (reader.peek() === "-- ") return complete;
  if (!atFileNames(reader)) return false;
  if (complete || fromGit) return complete;
  const [oldName, newName] = [0, 1].map((ahead) => unquoteName(reader.peek(ahead)?.slice(4) ?? ""));
  if (oldName === newName || (/^(a\/|\/dev\/null$)/.test(oldName ?? "") && /^(b\/|\/dev\/null$)/.test(newName ?? "")))
    return true;
  return !(remaining.old === 1 && remaining.new === 1) && !!reader.peek(2)?.startsWith("@@");
}

async function readHunks(reader: PatchReader, fromGit: boolean): Promise<Hunk[]> {
  const hunks: Hunk[] = [];
  while (reader.peek()?.startsWith("@@")) {
    const hunk = await reader.readHunk(hunks.length + 1, (remaining) => startsNextFile(reader, remaining, fromGit));
    if (hunk) hunks.push(hunk);
  }
  const next = reader.peek() ?? "";
  const mayFollow = [BETWEEN_FILES, CHANGE_LEFT_OUT, STARTS_COMMIT, ENDS_COMMIT];
  if (atSection(reader) || mayFollow.some((pattern) => pattern.test(next))) return hunks;
  throw reader.malformed(NOT_A_HUNK_LINE);
}

function readLabels(reader: PatchReader): FileLabel[] {
  if (!atFileNames(reader)) return [];
  const labels = ["--- ", "+++ "].map((marker) => parseLabel(reader.take(marker) ?? ""));
  if (labels.some(({ name }) => name)) return labels;
  throw reader.malformed("The --- and +++ lines before this name no file.");
}

/** A real file can be dated at the epoch too, so the hunks must have no line of this side. */
function isMissingSide(label: FileLabel | undefined, hunks: Hunk[], otherSide: HunkLine["sign"]): boolean {
  if (!label?.name) return label !== undefined;
  return label.stampedMissing && hunks.every(({ lines }) => lines.every(({ sign }) => sign === otherSide));
}

/** The old and new name in a diff that git did not write. `command` is the `diff` line above it, if there is one. */
function plainNames([old, fresh]: FileLabel[], command: string | undefined): (string | undefined)[] {
  const operands = command?.split(" ").slice(-2) ?? [];
  // Some programs write /dev/null for a missing file, and then only the command shows that two trees were compared.
  if (old && fresh && (old.name ? !fresh.name && old.name === operands[0] : fresh.name === operands[1])) {
    const names = withoutPrefixes(operands[0], operands[1], true);
    if (names[0] === names[1]) return names;
  }
  const comparesTrees = command !== undefined || !!old?.stampedMissing || !!fresh?.stampedMissing;
  const [oldName, newName] = withoutPrefixes(old?.name, fresh?.name, comparesTrees);
  // A program that compared `f` with `f.new` means `f`.
  return old?.stamped && oldName && newName?.startsWith(oldName) ? [oldName, oldName] : [oldName, newName];
}

async function readSection(reader: PatchReader): Promise<FilePatch> {
  reader.startFile();
  const command = reader.peek(-1)?.startsWith("diff ") ? reader.peek(-1) : undefined;
  const git = readGitHeader(reader);
  const labels = readLabels(reader);
  requireSameNames(reader, git, labels);
  const [oldName, newName] = git.names ?? plainNames(labels, command);
  const { fromGit, wasEmpty, executable, action } = git;
  const hunks = await readHunks(reader, fromGit);
  const generated = fromGit || (labels.length > 0 && labels.every(({ name, stamped }) => stamped || !name));
  const common = { hunks, fromGit, generated, wasEmpty, executable };
  if (action === "add" || isMissingSide(labels[0], hunks, "+")) return { ...common, action: "add", path: newName };
  if (action === "delete" || isMissingSide(labels[1], hunks, "-")) {
    const path = git.names ? oldName : (newName ?? oldName);
    const note =
      hunks.length > 0 || wasEmpty ? undefined : "The diff does not show its content, so that was not compared.";
    return { ...common, action: "delete", path, note };
  }
  if (action) return { ...common, action, path: oldName, destination: newName };
  if (hunks.length === 0 && executable === undefined)
    throw reader.malformed("A hunk, starting with @@, should follow the file's names.");
  return { ...common, action: "update", path: newName };
}

export async function parseUnified(reader: PatchReader): Promise<Patch> {
  const sections: FilePatch[] = [];
  const leftOut: string[] = [];
  let commit = 0;
  let place: "preamble" | "message" | "diff" = "preamble";
  for (let line = reader.peek(); line !== undefined; line = reader.peek()) {
    if (reader.isPaceDue) await reader.pace();
    if (atSection(reader) && !(place === "message" && /^@@(?! -\d)/.test(line))) {
      sections.push({ ...(await readSection(reader)), commit });
      place = "diff";
      continue;
    }
    if (STARTS_COMMIT.test(line) || ENDS_COMMIT.test(line)) {
      place = ENDS_COMMIT.test(line) ? "preamble" : "message";
      commit++;
    }
    if (ENCODED_MAIL.test(line)) throw reader.malformed("The mail is encoded. Decode it first, as git mailinfo does.");
    // Skipping this line would silently drop the rest of a hunk.
    if (place === "diff" && /^[-+]/.test(line))
      throw reader.malformed(`A line above this one has ended its hunk. ${NOT_A_HUNK_LINE}`);
    if (CHANGE_LEFT_OUT.test(line) && (place !== "message" || line.startsWith("Binary"))) leftOut.push(quoted(line));
    reader.skip();
  }
  const note = `Not applied, as the patch has no content for it: ${listed(leftOut)}.`;
  return { sections, notes: leftOut.length > 0 ? [note] : [] };
}

const FIELD =
  /^(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to|similarity index|dissimilarity index|index) (.*)$/;
/** The hash of the empty blob starts so, in SHA-1 and in SHA-256. */
const EMPTY_BLOB = /^(e69de29|473a0f4)/;

interface GitHeader extends Pick<FilePatch, "executable" | "wasEmpty"> {
  /** The old and the new name. Undefined if the section has no such header. */
  names: (string | undefined)[] | undefined;
  /** Undefined for a file that keeps its name. A rename is an "update". */
  action: FilePatch["action"] | undefined;
  fromGit: boolean;
}

function readFields(reader: PatchReader): Map<string, string> {
  const fields = new Map<string, string>();
  for (let match = FIELD.exec(reader.peek() ?? ""); match; match = FIELD.exec(reader.peek() ?? "")) {
    const [, key = "", value = ""] = match;
    if (key.endsWith("mode") && !/^(1[026]0)?[0-7]{3}$/.test(value.trim().replace(/^0/, "")))
      throw reader.malformed("A file's mode is 100644 or 100755.");
    fields.set(key, value);
    reader.skip();
  }
  return fields;
}

function requireTextFile(reader: PatchReader, fields: Map<string, string>, name: string | undefined): void {
  const modes = ["new mode", "new file mode", "deleted file mode", "index"].map((key) => fields.get(key) ?? "");
  const binary = /^(Binary files |GIT binary patch)/.test(reader.peek() ?? "");
  if (binary && fields.has("deleted file mode") && reader.take("Binary files ") !== undefined) return;
  const special = modes.some((mode) => /(^| )1[26]0000$/.test(mode));
  if (!binary && !special) return;
  const what = binary ? "binary" : "a symlink or submodule";
  throw new ToolError(
    "unsupported",
    `${name} is ${what}, and patches here change only text files. Take its section out.`,
  );
}

/** Reads the `diff --git` line and the extended header under it. */
function readGitHeader(reader: PatchReader): GitHeader {
  const line = reader.take("diff --git ");
  let names = line === undefined ? undefined : withoutPrefixes(...splitNames(line), true);
  const fields = readFields(reader);
  requireTextFile(reader, fields, names?.[1]);
  const actions: FilePatch["action"][] = [];
  if (fields.has("new file mode")) actions.push("add");
  if (fields.has("deleted file mode")) actions.push("delete");
  for (const word of ["rename", "copy"]) {
    const [from, to] = [fields.get(`${word} from`), fields.get(`${word} to`)];
    if (!from || !to) continue;
    actions.push(word === "copy" ? "copy" : "update");
    names = [unquoteName(from), unquoteName(to)];
  }
  if (actions.length > 1)
    throw reader.malformed("The header before this may only add, delete, rename or copy its file. Keep one of those.");
  const mode = fields.get("new mode") ?? fields.get("new file mode");
  return {
    names,
    action: actions[0],
    executable: mode === undefined ? undefined : (Number.parseInt(mode, 8) & 0o100) !== 0,
    fromGit: fields.has("index"),
    wasEmpty: EMPTY_BLOB.test(fields.get("index") ?? ""),
  };
}

/** Refuses `---` and `+++` lines that name another file than the header does, since either could be the mistake. */
function requireSameNames(reader: PatchReader, { names }: GitHeader, labels: FileLabel[]): void {
  for (const [side, { name }] of labels.entries()) {
    const expected = names?.[side];
    if (!name || !expected || namesAgree(name, expected)) continue;
    throw reader.malformed(
      `The headers before this name both ${quoted(expected)} and ${quoted(name)}. Make them agree.`,
    );
  }
}
