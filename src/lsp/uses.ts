// Asks the servers which tokens of a name are uses of one declaration, and which are surely of another.
import pLimit from "p-limit";
import type * as lsp from "vscode-languageserver-protocol";
import { realPath } from "../files/lookup.ts";
import { keyOf, type NamePlace, type Verdicts } from "../search/symbols/confirm.ts";
import type { Call } from "../workspace/call.ts";
import { type Document, pathOf, readDocuments, uriOf } from "./document.ts";
import { otherDeclarationTest } from "./namesakes.ts";
import { ANSWER_WAIT_MS } from "./server.ts";
import { serverFor } from "./servers.ts";
import type { Turn } from "./turn.ts";

/** A caller has an answer without the servers, so it waits less than a tool that has none. */
const USES_WAIT_MS = ANSWER_WAIT_MS / 3;
const REQUESTS_AT_ONCE = 50;

/** A whole name in a file's text. */
export interface Token {
  document: Document;
  index: number;
  name: string;
}

type Locations = lsp.Location | lsp.Location[] | null;

export const placeOf = ({ document, index }: Token): NamePlace => ({ path: document.path, index });

/** Makes a reader of a server's locations. One that is not on a whole name in our text is undefined. */
function tokenReader(wanted: string, turn: Turn): (locations: Locations) => (Token | undefined)[] {
  const documents = new Map<string, Document | undefined>();
  const tokenAt = ({ uri, range }: lsp.Location): Token | undefined => {
    const path = pathOf(uri);
    if (path && !documents.has(uri)) documents.set(uri, turn.documentAsAsked(realPath(path)));
    const document = documents.get(uri);
    const index = document?.indexAt(range.start);
    if (!document || index === undefined) return undefined;
    const name = document.nameAt(index);
    return name && (name === wanted || document.hasSureLine(index)) ? { document, index, name } : undefined;
  };
  return (locations) => [locations ?? []].flat().map(tokenAt);
}

async function referencesTo({ document, index, name }: Token, turn: Turn): Promise<NamePlace[]> {
  turn.require("referencesProvider", "find references");
  const extra = { context: { includeDeclaration: true } };
  const found = await turn.askAboutName<Locations>("textDocument/references", extra, document, index);
  return tokenReader(
    name,
    turn,
  )(found).flatMap((token) => (token && turn.server.reads(token.document.path) ? placeOf(token) : []));
}

/** Gets a token and its declarations, of which there is at least one. One that we cannot place is undefined. */
type OnResolved = (token: Token, targets: (Token | undefined)[]) => void | Promise<void>;

async function resolveEach(name: string, places: NamePlace[], onResolved: OnResolved, turn: Turn): Promise<void> {
  turn.require("definitionProvider", "find definitions");
  const tokensOf = tokenReader(name, turn);
  const resolve = async (document: Document, { index }: NamePlace): Promise<void> => {
    if (document.nameAt(index) !== name || !document.hasSureLine(index)) return;
    const params = { textDocument: { uri: uriOf(document.path) }, position: document.positionAt(index) };
    const ask = <Result>(method: string): Promise<Result | null> =>
      turn.connection.request<Result>(method, params, turn.signal).catch(() => null);
    // Where `#if` leaves code out, clangd guesses a definition by name, but highlights nothing.
    if (turn.server.name.startsWith("clangd") && !(await ask<unknown[]>("textDocument/documentHighlight"))?.length)
      return;
    const targets = tokensOf(await ask<Locations>("textDocument/definition"));
    if (targets.length > 0) await onResolved({ document, index, name }, targets);
  };
  const byPath = Map.groupBy(places, ({ path }) => path);
  for (const documents of turn.inBatches([...byPath.keys()].filter((path) => turn.server.handles(path)))) {
    await turn.load(documents);
    for (const document of documents)
      await pLimit(REQUESTS_AT_ONCE).map(byPath.get(document.path) ?? [], (place) => resolve(document, place));
  }
}

/** Asks each place's own server where the name there is declared. What has no answer by the `deadline` is passed over. */
export async function resolveAll(
  name: string,
  places: NamePlace[],
  deadline: number,
  call: Call,
  listenerFor: (turn: Turn) => Promise<OnResolved>,
): Promise<void> {
  const byPath = Map.groupBy(places, ({ path }) => path);
  for (const [server, paths] of Map.groupBy(byPath.keys(), (path) => serverFor(path, call.workspace))) {
    const waitMs = deadline - performance.now();
    if (!server || waitMs <= 0) continue;
    const own = paths.flatMap((path) => byPath.get(path) ?? []);
    const ask = async (turn: Turn): Promise<void> => resolveEach(name, own, await listenerFor(turn), turn);
    await server.use(call, waitMs, ask).catch(() => {});
  }
}

/**
 * `confirmed` has the server's references, candidates or not, and the candidates that resolve to the definition.
 * `refuted` has those that surely resolve to another declaration. Undefined if no server can say.
 */
export async function confirmUses(
  definition: NamePlace,
  candidates: NamePlace[],
  call: Call,
): Promise<Verdicts | undefined> {
  const deadline = performance.now() + USES_WAIT_MS;
  const server = serverFor(definition.path, call.workspace);
  const [document] = server ? readDocuments([definition.path]) : [];
  const name = document?.nameAt(definition.index);
  if (!server || !document || !name) return undefined;
  const declared = { document, index: definition.index, name };
  const confirmed = await server
    .use(call, USES_WAIT_MS, (turn) => referencesTo(declared, turn))
    .catch((): NamePlace[] => []);
  const known = new Set(confirmed.map(keyOf));
  // A server that does not find even the declaration does not know the file, or has answered for another token.
  if (known.size === 0 || !(document.hasSureLine(definition.index) || known.has(keyOf(definition)))) return undefined;
  const refuted: NamePlace[] = [];
  const open = candidates.filter((place) => !known.has(keyOf(place)) && server.reads(place.path));
  await resolveAll(name, open, deadline, call, async (turn) => {
    const isAnother = await otherDeclarationTest(declared, turn);
    return async (token, targets) => {
      const keys = targets.flatMap((target) => (target ? keyOf(placeOf(target)) : []));
      if (keys.includes(keyOf(definition))) return void confirmed.push(placeOf(token));
      // A target that is itself a reference, as a prototype in C is, may lead on to the declaration.
      if (keys.some((key) => known.has(key))) return;
      for (const target of targets) if (!target || !(await isAnother(target))) return;
      refuted.push(placeOf(token));
    };
  });
  return { confirmed: [...new Map(confirmed.map((place) => [keyOf(place), place])).values()], refuted: [...refuted] };
}
