// Renames a declaration and its uses, as a language server says.
import { isCode, languageOf } from "../code/languages.ts";
import { normalizeName, ownName, wholeWords } from "../code/names.ts";
import { findDeclaredName } from "../code/queries.ts";
import { beginChange, type Committed, commit } from "../commit/commit.ts";
import { ToolError } from "../errors.ts";
import { notesOnRename } from "../replace/rename-notes.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { type Document, NAME, requireDocument } from "./document.ts";
import { missedEdits, uncoveredFiles } from "./missed-uses.ts";
import { ANSWER_WAIT_MS } from "./server.ts";
import { requireServer } from "./servers.ts";
import { fileEditsOf, renaming, stageEdits } from "./workspace-edit.ts";

interface RenameRequest {
  symbol: string;
  new_name: string;
  dry_run: boolean;
}

/** Where the name stands in its declaration. Renaming at a use would, in TypeScript, only give the import an alias. */
async function indexOfName({ path, text }: Document, symbol: string, call: Call): Promise<number> {
  const shown = call.workspace.roots.show(path);
  if (isCode(languageOf(path, text))) return findDeclaredName({ name: shown, text }, symbol, call);
  const [first] = wholeWords(text, ownName(symbol));
  if (first) return first.start;
  throw new ToolError("no_match", `${shown} does not have ${quoted(symbol)}. Name the file that declares it.`);
}

export async function renameByServer(path: string, request: RenameRequest, call: Call): Promise<Committed> {
  const { symbol, new_name, dry_run } = request;
  const { roots } = call.workspace;
  const document = requireDocument(path, roots);
  const server = requireServer(path, call.workspace);
  if (server.language ? NAME.exec(new_name)?.[0] !== new_name : !/^\S+$/.test(new_name))
    throw new ToolError("invalid_arguments", `new_name ${quoted(new_name)} is no identifier. Give the new name alone.`);
  const index = await indexOfName(document, symbol, call);
  const name = document.text.startsWith(ownName(symbol), index) ? ownName(symbol) : (document.nameAt(index) ?? symbol);
  const { edits, uncovered } = await server.use(call, ANSWER_WAIT_MS, async (turn) => {
    turn.require("renameProvider", 'rename. Use replace_in_files with match "symbol"');
    const asked = turn.askAboutName("textDocument/rename", { newName: new_name }, document, index);
    const answer = await asked.catch((error) => {
      if (document.hasSureLine(index) || error.code !== "invalid_arguments") throw error;
      const cause = "The file has unusual line breaks, which the server may count differently.";
      throw new ToolError("unsupported", `${error.message} ${cause} Use replace_in_files with match "symbol".`);
    });
    const given = fileEditsOf(answer, renaming(name), turn);
    return { edits: given, uncovered: await uncoveredFiles(name, given, turn) };
  });
  if (edits.length === 0) {
    const message = `${server.name} found nothing to rename at ${quoted(symbol)}. Check that the file is part of the project.`;
    throw new ToolError("no_match", message);
  }
  edits.push(...(await missedEdits([name, new_name], edits, uncovered, call)));
  const notes = await notesOnRename(
    { oldName: name, newName: new_name, files: edits, owners: normalizeName(symbol).split(".").slice(-2, -1) },
    call,
  );
  const paths = edits.map((edit) => edit.path);
  using stage = await beginChange(paths, { dry_run }, call);
  await stageEdits(stage, edits);
  const committed = await commit(stage);
  return { ...committed, notes: [...notes, ...committed.notes] };
}
