// Checks that the caller knows what a plan would change, and commits it as one step. A caller who has not seen the files
// gets a preview and the plan's id, which then stands in for reading them.
import { beginChange, type Committed, commit } from "../commit/commit.ts";
import { editText } from "../commit/edit-text.ts";
import { isUpToDate } from "../commit/revision-check.ts";
import type { ChangeOptions } from "../commit/stage.ts";
import type { TextDocument } from "../edit/document.ts";
import { ToolError, withinFile } from "../errors.ts";
import { mapPaced } from "../pace.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { changedSince, checkPlan, parsePlanId, type Refusal, type Revisions } from "../workspace/session/plans.ts";
import type { ReplaceQuery } from "./matchers.ts";
import type { Plan, PlannedFile } from "./plan.ts";

export interface ReplaceRequest extends ReplaceQuery, ChangeOptions {
  plan?: string;
}

/** A check takes as long as writing several files, and a mistake in the replacement shows in the first few. */
const MAX_SYNTAX_CHECKS = 25;
/** What has a meaning in the replacements of sed, Perl, Python, JavaScript or an editor, but none in ripgrep's. */
const FOREIGN_ESCAPE = /\\(?:[\d&nrtULul]|[gk]<\w+>)|\$(?:[`'+]|\{\d+:)/g;

/** Why the plan may not be written yet, if there is a reason. Throws if it has nothing to write. */
export function refusalOf(plan: Plan, request: ReplaceRequest, call: Call): Refusal | undefined {
  const refusal = request.plan === undefined ? checkSeen(plan, request, call) : checkGiven(plan, request.plan, call);
  if (!plan.hasMatches && !refusal) throw nothingToReplace(request, plan);
  return refusal;
}

/** `onFile` gets each file's text as it is staged. */
export async function applyPlan(
  plan: Plan,
  request: ReplaceRequest,
  call: Call,
  onFile: (file: PlannedFile, document: TextDocument) => void,
): Promise<Committed> {
  const { dry_run, encoding, validate_syntax } = request;
  const { roots } = call.workspace;
  const paths = await mapPaced(plan.files, call.pace, ({ path }) => roots.forWriting(path, call.session));
  using stage = await beginChange(paths, { dry_run, validate_syntax, maxSyntaxChecks: MAX_SYNTAX_CHECKS }, call);
  for (const [index, file] of plan.files.entries()) {
    const { path, revision, replacements } = file;
    try {
      // The spans were found in this revision, so the file must still be at it.
      await editText(stage, path, { revision, encoding, withoutRead: true }, (document) => {
        onFile(file, document);
        return replacements;
      });
    } catch (error) {
      throw withinFile(error, path, roots.show(path));
    }
    await call.pace(index, paths.length);
  }
  const committed = await commit(stage);
  if (dry_run) call.workspace.sessions.plans.hold(call.session.name, plan.id, { revisions: revisionsOf(plan) });
  return committed;
}

/** Without a plan, the caller must have seen every file as it is now. */
function checkSeen(
  { files, doubt }: Plan,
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
  if (stale.length > 0) return changedSince("you saw it", stale, roots);
  if (doubt && files.length > 0) return { code: "not_read", cause: doubt, paths: files.map(({ path }) => path) };
  const unread = settings.allowUnread
    ? []
    : files.map(({ path }) => path).filter((path) => !session.seen.last(path)?.base);
  return unread.length > 0
    ? { code: "not_read", cause: `You have not seen ${unread.length} of the files.`, paths: unread }
    : undefined;
}

function revisionsOf({ files }: Plan): Revisions {
  return new Map(files.map(({ path, revision }) => [path, revision]));
}

function checkGiven(plan: Plan, given: string, { session, workspace: { roots, sessions } }: Call): Refusal | undefined {
  const id = parsePlanId(given);
  const { revisions } = sessions.plans.get(session.name, id) ?? {};
  return checkPlan({ id, revisions }, { id: plan.id, revisions: revisionsOf(plan) }, roots);
}

function nothingToReplace({ pattern, match }: ReplaceRequest, { notes, hasLeftAlone }: Plan): ToolError {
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

export function notesOnRequest({ match, pattern, replacement }: ReplaceRequest, { files, hasMatches }: Plan): string[] {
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
