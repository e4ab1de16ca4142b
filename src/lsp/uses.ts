// Asks the servers which tokens of a name are uses of one declaration, and which are surely of another.
import pLimit from "p-limit";
import type * as lsp from "vscode-languageserver-protocol";
import { realPath } from "../files/lookup.ts";
import type { NamePlace, Verdicts } from "../search/symbols/uses.ts";
import type { Call } from "../workspace/call.ts";
import { type Document, pathOf, readDocuments, uriOf } from "./document.ts";
import { otherDeclarationTest } from "./namesakes.ts";
import { ANSWER_WAIT_MS, serverFor } from "./server.ts";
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

const keyOf = ({ path, index }: NamePlace): string => `${index} ${path}`;
const placeOf = ({ document, index }: Token): NamePlace => ({ path: document.path, index });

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
  )(found).flatMap((token) => (token && turn.server.handles(token.document.path) ? placeOf(token) : []));
}

/** Asks where each candidate is declared, and adds to `verdicts` as it goes, since the time may run out. */
async function resolveEach(declared: Token, candidates: NamePlace[], verdicts: Verdicts, turn: Turn): Promise<void> {
  turn.require("definitionProvider", "find definitions");
  const tokensOf = tokenReader(declared.name, turn);
  const references = new Set(verdicts.confirmed.map(keyOf));
  const isAnother = await otherDeclarationTest(declared, turn);
  const resolve = async (document: Document, place: NamePlace): Promise<void> => {
    if (document.nameAt(place.index) !== declared.name || !document.hasSureLine(place.index)) return;
    const params = { textDocument: { uri: uriOf(place.path) }, position: document.positionAt(place.index) };
    const answer = turn.connection.request<Locations>("textDocument/definition", params, turn.signal);
    const targets = tokensOf(await answer.catch(() => null));
    const keys = targets.flatMap((target) => (target ? keyOf(placeOf(target)) : []));
    if (keys.includes(keyOf(placeOf(declared)))) return void verdicts.confirmed.push(place);
    // A target that is itself a reference, as a prototype in C is, may lead on to the declaration.
    if (targets.length === 0 || keys.some((key) => references.has(key))) return;
    for (const target of targets) if (!target || !(await isAnother(target))) return;
    verdicts.refuted.push(place);
  };
  const byPath = Map.groupBy(candidates, ({ path }) => path);
  for (const documents of turn.inBatches([...byPath.keys()])) {
    await turn.load(documents);
    for (const document of documents)
      await pLimit(REQUESTS_AT_ONCE).map(byPath.get(document.path) ?? [], (place) => resolve(document, place));
  }
}

/** Has each candidate's own server say what it can of it by the `deadline`. */
async function resolveAll(
  declared: Token,
  candidates: NamePlace[],
  verdicts: Verdicts,
  deadline: number,
  call: Call,
): Promise<void> {
  const byPath = Map.groupBy(candidates, ({ path }) => path);
  for (const [server, paths] of Map.groupBy(byPath.keys(), (path) => serverFor(path, call.workspace))) {
    const waitMs = deadline - performance.now();
    if (
      !server ||
      waitMs <= 0 ||
      server.choice.language !== serverFor(declared.document.path, call.workspace)?.choice.language
    )
      continue;
    const own = paths.filter((path) => server.handles(path)).flatMap((path) => byPath.get(path) ?? []);
    await server.use(call, waitMs, (turn) => resolveEach(declared, own, verdicts, turn)).catch(() => {});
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
  const confirmed = await server.use(call, USES_WAIT_MS, (turn) => referencesTo(declared, turn)).catch(() => []);
  const known = new Set(confirmed.map(keyOf));
  // A server that does not find even the declaration does not know the file, or has answered for another token.
  if (known.size === 0 || !(document.hasSureLine(definition.index) || known.has(keyOf(definition)))) return undefined;
  const verdicts: Verdicts = { confirmed, refuted: [] };
  const open = candidates.filter((place) => !known.has(keyOf(place)));
  await resolveAll(declared, open, verdicts, deadline, call);
  return {
    confirmed: [...new Map(confirmed.map((place) => [keyOf(place), place])).values()],
    refuted: [...verdicts.refuted],
  };
}
