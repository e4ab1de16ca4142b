// The two questions about a declared name: where it is used, and how to rename it.
import type * as lsp from "vscode-languageserver-protocol";
import { isCode, languageOf } from "../code/languages.ts";
import { ownName, wholeWords } from "../code/names.ts";
import { findDeclaredName } from "../code/queries.ts";
import { beginChange, type Committed, commit } from "../commit/commit.ts";
import { ToolError } from "../errors.ts";
import type { NamePlace } from "../search/symbols/uses.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { Document, NAME, pathOf, requireDocument } from "./document.ts";
import { ANSWER_WAIT_MS, requireServer, serverFor } from "./server.ts";
import type { Turn } from "./turn.ts";
import { fileEditsOf, stageEdits } from "./workspace-edit.ts";

interface RenameRequest {
  symbol: string;
  new_name: string;
  dry_run: boolean;
}

/** `find_symbol` has an answer without the server, so it waits less than a tool that has none. */
const REFERENCES_WAIT_MS = ANSWER_WAIT_MS / 3;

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
  if (server.choice.language ? NAME.exec(new_name)?.[0] !== new_name : !/^\S+$/.test(new_name))
    throw new ToolError("invalid_arguments", `new_name ${quoted(new_name)} is no identifier. Give the new name alone.`);
  const index = await indexOfName(document, symbol, call);
  const edits = await server.use(call, ANSWER_WAIT_MS, async (turn) => {
    turn.require("renameProvider", 'rename. Use replace_in_files with match "identifier"');
    return fileEditsOf(await turn.askAboutName("textDocument/rename", { newName: new_name }, document, index), turn);
  });
  if (edits.length === 0) {
    const message = `${server.name} found nothing to rename at ${quoted(symbol)}. Check that the file is part of the project.`;
    throw new ToolError("no_match", message);
  }
  const paths = edits.map((edit) => edit.path);
  using stage = await beginChange(paths, { dry_run }, call);
  await stageEdits(stage, edits);
  return await commit(stage);
}

/** Undefined if no server can say, and `find_symbol` then goes by name. */
export async function findReferences({ path, index }: NamePlace, call: Call): Promise<NamePlace[] | undefined> {
  const server = serverFor(path, call.workspace);
  const document = server && Document.read(path);
  if (!server || !document) return undefined;
  const ask = async (turn: Turn): Promise<NamePlace[] | undefined> => {
    turn.require("referencesProvider", "find references");
    const extra = { context: { includeDeclaration: true } };
    const found = await turn.askAboutName<lsp.Location[] | null>("textDocument/references", extra, document, index);
    // One that does not find even the declaration does not know the file.
    if (!found?.length) return undefined;
    return [...Map.groupBy(found, ({ uri }) => pathOf(uri))].flatMap(([other, locations]) => {
      const user = other && server.handles(other) && turn.documentAsAsked(other);
      return user ? locations.map(({ range }) => ({ path: other, index: user.indexAt(range.start) ?? 0 })) : [];
    });
  };
  return server.use(call, REFERENCES_WAIT_MS, ask).catch(() => undefined);
}
