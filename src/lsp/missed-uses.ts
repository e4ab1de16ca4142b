// Completes a rename in the files that its server does not cover: those of other projects, and of other builds.
import { findIdentifiers } from "../code/queries.ts";
import { keyOf } from "../search/symbols/confirm.ts";
import type { Call } from "../workspace/call.ts";
import { readDocuments } from "./document.ts";
import { isInImport, isShorthand } from "./namesakes.ts";
import { ANSWER_WAIT_MS } from "./server.ts";
import type { Turn } from "./turn.ts";
import { placeOf, resolveAll, type Token } from "./uses.ts";
import { type FileEdit, fileEdit } from "./workspace-edit.ts";

/** The files that have the name, and that the server may not have looked at. */
export async function uncoveredFiles(name: string, edits: FileEdit[], turn: Turn): Promise<string[]> {
  const { server } = turn;
  // After `export { cost as total }`, a use leads to the renamed declaration and must still keep its name.
  if (edits.some(({ replacements }) => replacements.some(({ text }) => text.endsWith(` as ${name}`)))) return [];
  const edited = new Set(edits.map(({ path }) => path));
  const paths = await turn.sourcesMatching({ source: name, literal: true, word: true });
  return paths.filter((path) => !edited.has(path) && (server.language?.hasBuildVariants || !server.handles(path)));
}

/** Renames the tokens in `paths` whose declarations, as their own servers give them, are all renamed by `edits`. */
export async function missedEdits(
  [name, newName]: [string, string],
  edits: FileEdit[],
  paths: string[],
  call: Call,
): Promise<FileEdit[]> {
  if (paths.length === 0) return [];
  const sources = readDocuments(paths).map(({ path, text }) => ({ name: path, text }));
  const found = await findIdentifiers(sources, name, call);
  const places = sources.flatMap(
    ({ name: path }, at) => found[at]?.matches.map(({ start }) => ({ path, index: start })) ?? [],
  );
  const renamed = new Set(
    edits.flatMap(({ path, replacements }) =>
      replacements.filter(({ text }) => text === newName).map(({ start }) => keyOf({ path, index: start })),
    ),
  );
  const missed: Token[] = [];
  await resolveAll(name, places, performance.now() + ANSWER_WAIT_MS / 2, call, async () => (token, targets) => {
    const isUse = targets.every((target) => target && renamed.has(keyOf(placeOf(target))));
    // A shorthand is also a member's name, which must stay.
    if (isUse && (!isShorthand(token) || isInImport(token))) missed.push(token);
  });
  return Array.from(
    Map.groupBy(missed, ({ document }) => document),
    ([document, tokens]) => {
      call.workspace.roots.forWriting(document.path, call.session);
      const starts = tokens.map(({ index }) => index).sort((a, b) => a - b);
      return fileEdit(
        document,
        starts.map((start) => ({ start, end: start + name.length, text: newName })),
      );
    },
  );
}
