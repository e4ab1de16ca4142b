// Finds the files in which a change may have added errors. Most servers check only the files that they are asked about.
import { dirname, join } from "node:path";
import { findPublicText } from "../code/queries.ts";
import { exists } from "../files/lookup.ts";
import { LIMITS } from "../limits.ts";
import { escapeRegex } from "../search/pattern.ts";
import { Document, readDocuments } from "./document.ts";
import { moduleNames } from "./imports.ts";
import { importNamesOf } from "./projects.ts";
import type { LanguageServer } from "./server.ts";
import { serverFor } from "./servers.ts";
import type { Turn } from "./turn.ts";

/** A project this small is checked whole, which also covers imports through aliases. */
const SMALL_PROJECT_FILES = 100;
/** Keeps a pattern well within the length of a command line. */
const MAX_NAMES = 500;
/** Parsing more files than this would cost more than it may save. */
const MAX_PARSED_FILES = 25;
const ANY_TEXT = { source: String.raw`\S` };

/** The files whose imports name any of `paths`. Namesakes may match too, which costs time but misses nothing. */
export async function importersOf(paths: string[], turn: Turn): Promise<string[]> {
  const imports = turn.server.language?.imports;
  const found: string[] = [];
  for (let at = 0; at < paths.length; at += MAX_NAMES) {
    const some = paths.slice(at, at + MAX_NAMES);
    const pattern = imports
      ? { source: imports.pattern(some) }
      : { source: some.flatMap(moduleNames).map(escapeRegex).join("|"), word: true };
    found.push(...(await turn.filesMatching(pattern)));
  }
  const mayImport = imports?.filter?.(paths);
  if (!mayImport) return found;
  return readDocuments(found).flatMap((document) => (mayImport(document) ? document.path : []));
}

/** The files of other projects that import this one, where `paths` have changed. */
export async function importersElsewhere(paths: string[], turn: Turn): Promise<Map<LanguageServer, string[]>> {
  const { server, call } = turn;
  const importers = new Map<LanguageServer, string[]>();
  if (!server.language?.project || paths.length === 0) return importers;
  const names = importNamesOf(server.project, paths).slice(0, MAX_NAMES);
  const importOf = (some: string[]): string => {
    const name = `(?:${some.map(escapeRegex).join("|")})`;
    return String.raw`^\s*(?:from|import)\s+${name}\b|\b${name}::|(?:\bfrom|\bimport|\brequire|^\s*\w*)[\s(]*["'](?:[^"'\s]*/)?${name}["'/]`;
  };
  const found = (await turn.sourcesMatching({ source: importOf(names) })).filter((path) => !server.handles(path));
  for (const [other, files] of Map.groupBy(found, (path) => serverFor(path, call.workspace))) {
    if (!other) continue;
    // Many projects have an `app` or a `tests` of their own.
    const foreign = names.filter(
      (name) =>
        ![name, `src/${name}`, `${name}.py`].some((own) => {
          const path = join(other.project, own);
          return path !== server.project && exists(path);
        }),
    );
    const pattern = new RegExp(importOf(foreign), "m");
    const importing = foreign.length > 0 ? readDocuments(files).filter(({ text }) => pattern.test(text)) : [];
    if (importing.length > 0)
      importers.set(
        other,
        importing.map(({ path }) => path),
      );
  }
  return importers;
}

/** What other files can see of a document. Undefined if that may be all of it. */
async function publicTextOf({ path, text }: Document, withComments: boolean, turn: Turn): Promise<string | undefined> {
  if (text.length > LIMITS.syntax_check_bytes) return undefined;
  return findPublicText({ name: path, text }, withComments, { workspace: turn.call.workspace, signal: turn.signal });
}

/** Whether a change stays inside function bodies that no other file can depend on, as most edits do. */
export async function changesOnlyBodies(now: Document[], before: Map<string, Document>, turn: Turn): Promise<boolean> {
  if (now.length !== before.size || now.length > MAX_PARSED_FILES) return false;
  for (const document of now) {
    // A comment may be a directive, such as `//go:build`.
    const old = await publicTextOf(before.get(document.path) as Document, true, turn);
    if (old === undefined || old !== (await publicTextOf(document, true, turn))) return false;
  }
  return true;
}

/** Those of `importers` through which a change to `imported` can reach further files. */
async function passingOn(importers: string[], imported: string[], turn: Turn): Promise<string[]> {
  const exposes = turn.server.language?.imports?.exposes;
  if (!exposes || importers.length > MAX_PARSED_FILES) return importers;
  const passing: string[] = [];
  for (const path of importers) {
    const document = Document.read(path);
    const text = document && (await publicTextOf(document, false, turn));
    if (text === undefined || exposes({ path, text }, imported)) passing.push(path);
  }
  return passing;
}

/** Yields the files that import the changed ones, then the importers of those that pass the change on, and so on. */
export async function* dependentsOf(changed: Document[], turn: Turn): AsyncGenerator<string[]> {
  const { language, disk, project } = turn.server;
  const imports = language?.imports;
  const seen = new Set(changed.map(({ path }) => path));
  const unseen = (paths: string[]): string[] => paths.filter((path) => !seen.has(path) && seen.add(path));
  const all = imports?.sharesFolder ? await turn.filesMatching(ANY_TEXT) : [];
  const withFolders = (paths: string[]): string[] => {
    const folders = new Set(paths.map(dirname));
    return [...paths, ...all.filter((path) => folders.has(dirname(path)))];
  };

  // A file that hides what it has from one level may expose what it has from a later one, so it is looked at again.
  const followed = new Set(seen);
  for (let level = [...seen]; level.length > 0; ) {
    const importers = new Set(withFolders([...level, ...(await importersOf(level, turn))])).difference(followed);
    yield unseen([...importers]);
    if (!imports) break;
    level = await passingOn([...importers], level, turn);
    for (const path of level) followed.add(path);
  }
  const isSmall = disk.countIn(project) <= SMALL_PROJECT_FILES && turn.connection.pullsDiagnostics;
  const hasGlobals = changed.some(({ text }) => text.trim() !== "" && imports?.isGlobal?.(text));
  if (!imports || isSmall || hasGlobals) yield unseen(await turn.filesMatching(ANY_TEXT));
}
