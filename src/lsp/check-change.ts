// After a change, asks the servers which errors it added. No note means that they found none.
import { dirname } from "node:path";
import { toToolError } from "../errors.ts";
import type { Change } from "../history/change.ts";
import { numberFromEnv } from "../platform/runtime.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { Check, extendBaseline, MAX_LISTED } from "./check.ts";
import { diagnosticLine } from "./findings.ts";
import { extensionOf, hasKnownLanguage } from "./languages.ts";
import { withoutProtectedValues } from "./quoted-values.ts";
import { ANSWER_WAIT_MS, type LanguageServer } from "./server.ts";
import { knownServers, noServerFor, serverFor } from "./servers.ts";

/** How long the reply to a change waits for its check. */
const CHECK_WAIT_MS: number = numberFromEnv("FILEWRIGHT_LSP_CHECK_MS", 2000);
/** The part of its time after which a long check may stop, to report the errors that it has found. */
const SHARE_AFTER_ERRORS = 1 / 8;

/** Each server's first check that did not get to its end. Later changes are added to it, until `diagnostics` finishes it. */
const unfinishedChecks = new WeakMap<LanguageServer, Check>();

export function notesOnUnchecked(paths: string[], { name }: LanguageServer, { workspace: { roots } }: Call): string[] {
  const shown = paths.map((path) => roots.show(path));
  return shown.length > 0 ? [`Not checked for errors. ${name} could not check ${listed(shown, 3)}.`] : [];
}

export function noteOnSilence({ name }: LanguageServer): string {
  return `${name} does not say when it has finished, so it may yet find errors.`;
}

async function notesOn(
  check: Check,
  server: LanguageServer,
  call: Call,
  waitMs: number,
  step?: number,
): Promise<string[]> {
  const { roots } = call.workspace;
  const reportAt = performance.now() + (step === undefined ? waitMs : waitMs * SHARE_AFTER_ERRORS);
  let shortfall: string | undefined;
  if (!unfinishedChecks.has(server)) unfinishedChecks.set(server, check);
  try {
    if (!(await server.use(call, waitMs, (turn) => check.run(turn, reportAt))))
      shortfall = "Other files may have more.";
    else if (unfinishedChecks.get(server) === check) unfinishedChecks.delete(server);
  } catch (error) {
    const extent = check.checked.size > 0 ? counted(check.checked.size, "file") : "nothing";
    shortfall = `${toToolError(error).message} It had checked ${extent}.`;
  }
  const { added, unchecked, since } = check;
  const first = await withoutProtectedValues(added.slice(0, MAX_LISTED), server, call);
  const lines = first.map((error) => `\n${diagnosticLine(error, roots)}`);
  const more = added.length > lines.length ? `\n[and ${added.length - lines.length} more]` : "";
  const subject = since === step ? "This change" : `Step ${since} and later ones`;
  return [
    added.length > 0 && `${subject} added ${counted(added.length, "error")}:${lines.join("")}${more}`,
    ...notesOnUnchecked(unchecked, server, call),
    !shortfall && added.length === 0 && check.endedBySilence && noteOnSilence(server),
    shortfall && `The check for new errors is incomplete. ${shortfall} Call diagnostics to finish it.`,
  ].flatMap((note) => note || []);
}

/** Runs the checks, and then those of the other projects that import what has changed. */
async function runChecks(
  checks: Map<LanguageServer, Check>,
  call: Call,
  waitMs: number,
  step?: number,
): Promise<string[]> {
  const deadline = performance.now() + waitMs;
  const run = async (some: Map<LanguageServer, Check>, ms: number): Promise<string[]> =>
    (await Promise.all([...some].map(([server, check]) => notesOn(check, server, call, ms, step)))).flat();
  const notes = await run(checks, waitMs);
  const further = new Map<LanguageServer, Check>();
  for (const { elsewhere, baseline, since } of checks.values()) {
    for (const [server, importers] of elsewhere) {
      if (importers.every((path) => checks.get(server)?.checked.has(path))) continue;
      const check = further.get(server) ?? new Check(new Map(), since);
      further.set(server, check);
      for (const each of [check, unfinishedChecks.get(server)]) each?.include(baseline, importers);
    }
  }
  return [...new Set([...notes, ...(await run(further, Math.max(0, deadline - performance.now())))])];
}

export async function checkChange(change: Change, call: Call, writtenAt: number): Promise<string[]> {
  const baseline = extendBaseline(new Map(), change);
  const paths = [...baseline].flatMap(([now, { path }]) => [now, path]);
  const servers = new Set<LanguageServer>();
  const missing = new Set<string>();
  // Files of one kind in one folder have the same server.
  for (const path of new Map(paths.map((each) => [`${dirname(each)} ${extensionOf(each)}`, each])).values()) {
    const server = serverFor(path, call.workspace);
    if (server) servers.add(server);
    else if (hasKnownLanguage(path)) missing.add(`Not checked for errors. ${noServerFor(path)}`);
  }
  const waitMs = Math.max(0, writtenAt + CHECK_WAIT_MS - performance.now());
  const checks = [...servers].map((server): [LanguageServer, Check] => {
    const earlier = unfinishedChecks.get(server);
    if (earlier) extendBaseline(earlier.baseline, change);
    // One that had no answer at all, as when the server was starting, is tried again in place of a new one.
    const check = earlier?.checked.size === 0 ? earlier : new Check(new Map(baseline), change.id);
    return [server, check];
  });
  return [...(await runChecks(new Map(checks), call, waitMs, change.id)), ...missing];
}

/** Runs the unfinished checks again, each with all the time that a tool has. */
export async function finishChecks(call: Call): Promise<string[]> {
  const notes: string[] = [];
  for (const server of knownServers(call.workspace)) {
    const check = unfinishedChecks.get(server);
    if (check) notes.push(...(await runChecks(new Map([[server, check]]), call, ANSWER_WAIT_MS)));
  }
  return notes;
}
