// Parses the `diff --git` line and the extended header under it.
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { type FileLabel, namesAgree, splitNames, unquoteName, withoutPrefixes } from "./file-names.ts";
import type { FilePatch } from "./file-patch.ts";
import type { PatchReader } from "./patch-reader.ts";

const FIELD =
  /^(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to|similarity index|dissimilarity index|index) (.*)$/;
/** The hash of the empty blob starts so, in SHA-1 and in SHA-256. */
const EMPTY_BLOB = /^(e69de29|473a0f4)/;

export interface GitHeader extends Pick<FilePatch, "executable" | "wasEmpty"> {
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

export function readGitHeader(reader: PatchReader): GitHeader {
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
export function requireSameNames(reader: PatchReader, { names }: GitHeader, labels: FileLabel[]): void {
  for (const [side, { name }] of labels.entries()) {
    const expected = names?.[side];
    if (!name || !expected || namesAgree(name, expected)) continue;
    throw reader.malformed(
      `The headers before this name both ${quoted(expected)} and ${quoted(name)}. Make them agree.`,
    );
  }
}
