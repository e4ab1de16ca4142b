// What the tools that change files have in common.
import { basename } from "node:path";
import * as v from "valibot";
import { TextDocument } from "../edit/document.ts";
import type { Replacement } from "../edit/replacement.ts";
import { applySplices, type Splice } from "../edit/splice.ts";
import { toSplices } from "../edit/to-splices.ts";
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { loadEncoder } from "../text/encoder.ts";
import { binaryFileError, type Codec, codecFor } from "../text/encoding.ts";
import { isSelector } from "../text/selector.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { type ChangeResult, commit } from "../workspace/commit.ts";
import { type FileEntry, fileEntry } from "../workspace/entry.ts";
import { lstatIfPresent } from "../workspace/paths.ts";
import type { Stage } from "../workspace/stage.ts";
import { splitAfterFile } from "../workspace/suffix.ts";
import { echoDiff } from "./change-text.ts";
import { boolean, string } from "./schema.ts";
import { syntaxNotes } from "./syntax-notes.ts";

export const dryRunArgument = v.optional(boolean(), false);
export const changeArguments = { revision: v.optional(string()), dry_run: dryRunArgument };
export const validateArgument = v.optional(boolean("Refuse new syntax errors"), false);

/** Files whose suffix may name a member or a table, and not only lines. */
const CONTAINER = /\.(zip|jar|tar|tgz|gz|sqlite3?|db3?)$/i;

/** The real path that a change to `input` goes to. With `entry`, a symlink there is itself the thing to change. */
export function targetOf(input: string, { workspace: { roots } }: Call, options?: { entry: boolean }): string {
  const path = roots.forWriting(input, options);
  const [file, suffix] = (!lstatIfPresent(path) && splitAfterFile(input, (each) => roots.absolute(each))) || [];
  if (file && suffix && (isSelector(suffix) || CONTAINER.test(file))) {
    throw new ToolError(
      "invalid_arguments",
      `Selectors such as ${quoted(suffix)} are for reading. To change ${roots.show(file)}, name it alone.`,
    );
  }
  return path;
}

export function editableBytes({ bytes }: FileEntry, shown: string): Buffer {
  if (bytes) return bytes;
  throw new ToolError(
    "too_large",
    `${shown} is over ${sizeInWords(LIMITS.edit_bytes)}, the most that can be edited. Change it with another program.`,
  );
}

export function textDocument(bytes: Buffer, encoding: string | undefined, shown: string): TextDocument {
  const codec = codecFor(bytes, encoding);
  if (codec.isBinary(bytes)) throw binaryFileError(shown);
  return new TextDocument(bytes, codec);
}

export async function splicesFor(replacements: Replacement[], document: TextDocument): Promise<Splice[]> {
  return toSplices(replacements, document, await loadEncoder(document.codec.name));
}

export function stageSplices(stage: Stage, path: string, splices: Splice[], codec: Codec): void {
  const file = stage.file(path);
  stage.put(path, fileEntry(applySplices(editableBytes(file, basename(path)), splices), file.mode), {
    how: "edited",
    splices,
    codec,
  });
}

export interface ChangeOptions {
  dry_run: boolean;
  validate_syntax?: boolean;
}

export async function change(
  paths: string[],
  { dry_run, validate_syntax = false }: ChangeOptions,
  call: Call,
  plan: (stage: Stage) => void | Promise<void>,
): Promise<ChangeResult[]> {
  const results = await commit(
    { paths, dryRun: dry_run, plan, inspect: (each) => syntaxNotes(each, validate_syntax, call) },
    call,
  );
  if (call.workspace.settings.diff && !dry_run) results.forEach(echoDiff);
  return results;
}

/** As `change`, for a plan that stages exactly one file. */
export async function changeOne(...given: Parameters<typeof change>): Promise<ChangeResult> {
  return (await change(...given))[0] as ChangeResult;
}
