// `replace_in_files`: plan the replacement, check that the caller knows what it is changing, and commit it as one step.
// A caller who has not seen the files gets a preview and a plan, which then stands in for reading them.

import { ToolError, withinFile } from "../../errors.ts";
import { mapPaced } from "../../pace.ts";
import { commonFolder, counted, listed, quoted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { beginChange, commitFiles } from "../commit.ts";
import { editText } from "../edit-text.ts";
import { isUpToDate } from "../revision-check.ts";
import type { ChangeOptions } from "../stage.ts";
import { describeLeftovers } from "./leftovers.ts";
import type { ReplaceQuery } from "./matchers.ts";
import { type Plan, type PlannedFile, planReplacement, QUERY_DIGITS } from "./plan.ts";
import { Preview } from "./preview.ts";
import { PREVIEW, type ReplaceResult, totalsOf } from "./replace-result.ts";

export interface ReplaceRequest extends ReplaceQuery, ChangeOptions {
  plan?: string;
}

/** A model reads the preview to judge the replacement, which it can do from this much. */
const MAX_PREVIEW_BYTES = 16_000;
/** A check takes as long as writing several files, and a mistake in the replacement shows in the first few. */
const MAX_SYNTAX_CHECKS = 25;
const REMEMBERED_PLANS = 4;
/** What has a meaning in the replacements of sed, Perl, Python, JavaScript or an editor, but none in ripgrep's. */
const FOREIGN_ESCAPE = /\\(?:[\d&nrtULul]|[gk]<\w+>)|\$(?:[`'+]|\{\d+:)/g;

interface Refusal {
  code: "not_read" | "stale_revision";
  cause: string;
  paths: string[];
}

export async function replaceInFiles(request: ReplaceRequest, call: Call): Promise<ReplaceResult> {
  const { match, ignore_case, encoding, validate_syntax } = request;
  const { roots } = call.workspace;
  const plan = await planReplacement(request, call);
  const refusal = request.plan === undefined ? checkSeen(plan, request, call) : checkPlan(plan, request.plan, call);
  if (!plan.hasMatches && !refusal) throw noMatch(request, plan);

  const dry_run = request.dry_run || refusal !== undefined;
  const showsOld = match === "regex" || match === "syntax" || !!ignore_case;
  const folder = dry_run ? commonFolder(plan.files.map(({ path }) => roots.show(path))) : "";
  const preview = dry_run ? new Preview(showsOld, Math.min(MAX_PREVIEW_BYTES, call.budget * 0.8), folder) : undefined;
  const paths = await mapPaced(plan.files, call.pace, ({ path }) => roots.forWriting(path, call.session));
  const options = { dry_run, validate_syntax, maxSyntaxChecks: MAX_SYNTAX_CHECKS, withoutDiff: call.forModel };
  using stage = await beginChange(paths, options, call);
  for (const [index, { path, revision, replacements }] of plan.files.entries()) {
    const shown = roots.show(path);
    try {
      // The spans were found in this revision, so the file must still be at it.
      await editText(stage, path, { revision, encoding, withoutRead: true }, (document) => {
        preview?.add(shown, document, replacements);
        return replacements;
      });
    } catch (error) {
      throw withinFile(error, path, shown);
    }
    await call.pace(index, paths.length);
  }
  const { files, step, notes } = await commitFiles(stage);

  const count = plan.files.reduce((sum, { replacements }) => sum + replacements.length, 0);
  const leftovers = dry_run && call.forModel && count > 0 && (await describeLeftovers(request, count, call));
  const result: ReplaceResult = {
    count,
    files: files.map(({ path, revision }, index) => ({
      path,
      revision,
      count: plan.files[index]?.replacements.length ?? 0,
    })),
    plan: plan.id,
    step,
    dry_run: request.dry_run || undefined,
    diff: files.map(({ diff }) => diff).join(""),
    diff_truncated: files.some(({ diff_truncated }) => diff_truncated),
    notes: [...plan.notes, ...notesOnRequest(request, plan), ...firstFew(notes)],
    [PREVIEW]: preview && [preview.toString(), leftovers].filter(Boolean).join("\n"),
  };
  if (dry_run) rememberPlan(plan, call);
  if (refusal) throw refusalError(refusal, result);
  return result;
}

/** Without a plan, the caller must have seen every file as it is now. */
function checkSeen(
  { files }: Plan,
  { dry_run, match }: ReplaceRequest,
  { session, workspace }: Call,
): Refusal | undefined {
  const { settings, roots } = workspace;
  if (dry_run) return undefined;
  // These patterns do not quote what they replace, which might be someone's unseen change.
  const isQuoted = match !== "regex" && match !== "syntax";
  const isStale = ({ path, revision }: PlannedFile): boolean => {
    const seen = session.seen.last(path);
    return !!seen?.base && (!isUpToDate(seen, revision) || (!isQuoted && seen.foreign.length > 0));
  };
  const stale = files.filter(isStale).map(({ path }) => path);
  if (stale.length > 0) {
    return {
      code: "stale_revision",
      cause: `${listed(
        stale.map((path) => roots.show(path)),
        5,
      )} changed since you saw it.`,
      paths: stale,
    };
  }
  const unread = settings.allowUnread
    ? []
    : files.map(({ path }) => path).filter((path) => !session.seen.last(path)?.base);
  return unread.length > 0
    ? { code: "not_read", cause: `You have not seen ${unread.length} of the files.`, paths: unread }
    : undefined;
}

function checkPlan({ id, files }: Plan, given: string, { session, workspace: { roots } }: Call): Refusal | undefined {
  if (given.trim().toLowerCase() === id) return undefined;
  if (!given.startsWith(id.slice(0, QUERY_DIGITS)))
    return { code: "stale_revision", cause: "That plan is for other arguments.", paths: [] };
  const now = new Map(files.map(({ path, revision }) => [path, revision]));
  const then = session.plans.get(given) ?? now;
  const paths = [...new Set([...then.keys(), ...now.keys()])].filter((path) => then.get(path) !== now.get(path));
  const what =
    paths.length > 0
      ? listed(
          paths.map((path) => roots.show(path)),
          5,
        )
      : "The files";
  return { code: "stale_revision", cause: `${what} changed since that plan was made.`, paths };
}

function rememberPlan({ id, files }: Plan, { session }: Call): void {
  session.plans.set(id, new Map(files.map(({ path, revision }) => [path, revision])));
  for (const old of [...session.plans.keys()].slice(0, -REMEMBERED_PLANS)) session.plans.delete(old);
}

function refusalError({ code, cause, paths }: Refusal, result: ReplaceResult): ToolError {
  const { plan, count, notes } = result;
  const nextStep =
    count > 0
      ? `If this preview of ${totalsOf(result)} is right, repeat the call with plan "${plan}".`
      : "Nothing matches now.";
  const lines = [`${cause} Nothing was written. ${nextStep}`, ...notes.map((note) => `Note: ${note}`), result[PREVIEW]];
  return new ToolError(code, lines.filter(Boolean).join("\n"), {
    path: paths[0],
    paths: paths.slice(0, 100),
    plan,
    count,
  });
}

function noMatch({ pattern, match }: ReplaceRequest, { notes, hasLeftAlone }: Plan): ToolError {
  if (hasLeftAlone) {
    const nextStep = "Write a pattern for each case, or use edit_file.";
    return new ToolError("no_match", ["No match can be rewritten safely.", ...notes, nextStep].join(" "), { notes });
  }
  const looksLikeRegex = match === "literal" && /\\[bdsw(]|\.[*+]/.test(pattern);
  const missesCrlf = match === "regex" && /\n|\\n/.test(pattern) && !/\r|\\r/.test(pattern);
  let nextStep = looksLikeRegex ? 'For a regex, pass match "regex".' : "Check it with grep.";
  if (missesCrlf) nextStep = "If the lines end in CRLF, write \\r?\\n.";
  return new ToolError(
    "no_match",
    [`No file has a ${match} match of ${quoted(pattern)}.`, ...notes, nextStep].join(" "),
    { notes },
  );
}

function notesOnRequest({ match, pattern, replacement }: ReplaceRequest, { files, hasMatches }: Plan): string[] {
  if (hasMatches && files.length === 0) {
    const isAboutEndings = /\r|\\r/.test(pattern + replacement);
    return [
      isAboutEndings
        ? `A new line break takes the file's own ending. To turn CRLF into LF, replace the regex \\r with "".`
        : "Every match is the same as its replacement.",
    ];
  }
  const foreign = match === "regex" && replacement.replaceAll("$$", "").match(FOREIGN_ESCAPE);
  if (!foreign) return [];
  const written = [...new Set(foreign)].join(" ");
  return [`Written as text, with no special meaning: ${written}. Use $1 for a group, and a real line break or tab.`];
}

/** One mistake in the replacement gives the same note for every file. */
function firstFew(notes: string[]): string[] {
  return notes.length > 6
    ? [...notes.slice(0, 4), `${counted(notes.length - 5, "more note")} like these.`, ...notes.slice(-1)]
    : notes;
}
