// A patch of files that the caller has not read is staged whole, and then refused with a preview and a plan. The plan
// alone applies it, and loses no text but what the patch quotes or the preview has shown whole.
import { checkStaged } from "../../commit/checks.ts";
import type { ChangeOptions, Stage } from "../../commit/stage.ts";
import { whatToRead } from "../../commit/stale-error.ts";
import { ToolError } from "../../errors.ts";
import { bytesOf } from "../../files/entry.ts";
import { codecFor } from "../../text/encoding.ts";
import { jsonCost, Page } from "../../text/page.ts";
import { listed, quoted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import {
  changedSince,
  checkPlan,
  type HeldPatch,
  type HeldPlan,
  parsePlanId,
  planId,
  type Refusal,
} from "../../workspace/session/plans.ts";
import { lessSummary } from "../core/result-text.ts";
import type { PatchPreview } from "./preview.ts";

interface PatchArguments extends Partial<HeldPatch>, ChangeOptions {
  plan?: string;
  /** For a model that can give neither a plan nor a revision, and so confirms a patch by sending it again. */
  confirm_by_repeating?: boolean;
}

export interface PatchRequest extends PatchArguments {
  patch: string;
  /** The plan that was given, if it is held and is for this patch. */
  held?: HeldPlan;
}

const MAX_NOTES = 5;
/** A plan ends with this many digits that depend on the files that its preview covered. */
const COVER_DIGITS = 6;

/** The call's arguments, with those that its plan stands for. */
export function requestOf(args: PatchArguments, { session, workspace }: Call): PatchRequest {
  const plan = args.plan === undefined ? undefined : parsePlanId(args.plan);
  const held = plan === undefined ? undefined : workspace.sessions.plans.get(session.name, plan);
  if (held?.isApplied) {
    const message = "That plan has been applied already, so nothing was written. For another change, omit plan.";
    throw new ToolError("stale_revision", message);
  }
  const defers: ChangeOptions["defers"] = args.confirm_by_repeating ? ["not_read", "stale_revision"] : ["not_read"];
  const earlier = held?.request;
  if (earlier && (!args.patch || args.patch === earlier.patch)) {
    const encoding = args.encoding ?? earlier.encoding;
    const validate_syntax = args.validate_syntax || earlier.validate_syntax;
    const all = [...(earlier.revisions ?? []), ...(args.revisions ?? [])].filter(({ revision }) => revision);
    const revisions = [...new Map(all.map((each) => [each.file_path, each])).values()];
    return { ...args, patch: earlier.patch, encoding, validate_syntax, revisions, plan, held, defers };
  }
  if (args.patch) return { ...args, patch: args.patch, plan, defers };
  if (plan === undefined)
    throw new ToolError("invalid_arguments", "patch is required, or the plan of a refused one.", { argument: "patch" });
  const message = `This session holds no patch for plan ${quoted(plan)}. It is mistyped, or has been forgotten. Send the patch again.`;
  throw new ToolError("invalid_arguments", message, { argument: "plan" });
}

/** A planned patch applied when its plan was made, so if it fails now, a file that has changed is the cause. */
export function withChangedFiles(error: unknown, { held }: PatchRequest, stage: Stage): unknown {
  if (!held || !(error instanceof ToolError) || error.code === "cancelled") return error;
  const paths = [...stage.revisions].flatMap(([path, now]) => (held.revisions.get(path) === now ? [] : path));
  if (paths.length === 0) return error;
  const details = { ...error.details, path: paths[0], paths };
  if (error.code === "stale_revision") return new ToolError(error.code, error.message, details);
  const { code, cause } = changedSince("that plan was made", paths, stage.call.workspace.roots);
  return new ToolError(
    code,
    `${cause} Nothing was written, and the patch no longer applies. ${error.message}`,
    details,
  );
}

function idOf({ patch, encoding = "utf-8" }: PatchRequest, stage: Stage, covered: string[]): string {
  const id = planId([patch, encoding], [...stage.revisions]);
  return id + planId(id, covered.toSorted()).slice(-COVER_DIGITS);
}

/** As many as leave room in the budget for the plan and the preview. */
function withinBudget(names: string[], { budget }: Call): string {
  return listed(names, new Page({ budget: budget / 4, cost: jsonCost }).fill(names).counted);
}

function namesOf(paths: string[], call: Call): string {
  return withinBudget(
    paths.map((path) => call.workspace.roots.show(path)),
    call,
  );
}

/** Why the staged patch may not be written yet, if there is a reason. `paths` are the files that need a plan. */
function refusalOf(request: PatchRequest, stage: Stage, paths: string[]): Refusal | undefined {
  const { plan, held } = request;
  const { session, workspace } = stage.call;
  if (plan === undefined && paths.length === 0) return undefined;
  const id = idOf(request, stage, paths);
  if (plan !== undefined) {
    const given = { id: plan.slice(0, -COVER_DIGITS), revisions: held?.revisions };
    const refusal = checkPlan(given, { id: id.slice(0, -COVER_DIGITS), revisions: stage.revisions }, workspace.roots);
    const covered = new Set(held?.covered);
    // Where the plan is not held, only its digits say what it covered.
    if (refusal || plan === id || paths.every((path) => covered.has(path))) return refusal;
  }
  if (request.confirm_by_repeating && workspace.sessions.plans.get(session.name, id)?.request) return undefined;
  if (stage.deferred.values().some(({ code }) => code === "stale_revision"))
    return changedSince("you last saw it", paths, workspace.roots);
  const unread = paths.length > stage.deferred.size ? "You have not read enough of" : "You have not read";
  const what = request.confirm_by_repeating ? "This tool has not shown you" : unread;
  return { code: "not_read", cause: `${what} ${namesOf(paths, stage.call)}.`, paths };
}

function nextStep({ confirm_by_repeating }: PatchRequest, plan: string, isWhole: boolean): string {
  if (confirm_by_repeating) return isWhole ? "If this preview is right, send the same call again." : "";
  const how = `call apply_patch with plan "${plan}" and no patch`;
  return isWhole ? `If this preview is right, ${how}.` : `Read what it could not show, then ${how}.`;
}

function adviceOnNotShown(paths: string[], request: PatchRequest, stage: Stage, changes: PatchPreview): string {
  if (paths.length === 0) return "";
  const { call } = stage;
  const { roots, settings } = call.workspace;
  const problem = `What would be lost from ${namesOf(paths, call)} is too long to show, or is not text.`;
  if (request.confirm_by_repeating)
    return `${problem} Read it with read_file if you have that tool, or else delete it with a command.`;
  const wanted = new Set(paths);
  const parts = stage.files.flatMap((file) => {
    const bytes = wanted.has(file.oldPath) && bytesOf(file.before);
    if (!bytes || codecFor(bytes, request.encoding).isBinary(bytes)) return [];
    const cut = file.seenBefore?.begun?.values().some(Number.isFinite) ? "; :raw does not cut long lines" : "";
    return `${roots.show(file.oldPath)} (${whatToRead(file.oldPath, file.before, changes.unreadLoss(file))}${cut})`;
  });
  const andThen = settings.stateless ? ", and pass the revision that you get in revisions" : "";
  const read = parts.length > 0 ? ` Read ${withinBudget(parts, call)}${andThen}.` : "";
  return `${problem}${read} To lose it unseen, pass the revision that md5_file gives in revisions.`;
}

/** Refuses the staged patch, unless the caller has read its files, or has given their plan or their revisions. */
export async function requireReadOrPlanned(
  request: PatchRequest,
  stage: Stage,
  changes: PatchPreview,
  vouchedFor: Map<string, unknown>,
): Promise<void> {
  const cutBefore = new Set(request.held?.notShown?.filter((path) => !vouchedFor.has(path)));
  const stillUnread = stage.files.filter((file) => cutBefore.has(file.oldPath) && changes.unreadLoss(file).length > 0);
  const unseen = new Set([...stage.deferred.keys(), ...stillUnread.map(({ oldPath }) => oldPath)]);
  const refusal = refusalOf(request, stage, [...unseen]);
  if (!refusal) return;
  const { call, deferred, revisions } = stage;
  const { code, cause, paths } = refusal;
  // A patch that these checks refuse gets no plan.
  const { files } = await checkStaged(stage.files, stage.options, call);
  const notes = files.flatMap(({ path, notes }) => notes.map((note) => `${call.workspace.roots.show(path)}: ${note}`));

  const budget = lessSummary(call.budget) - Buffer.byteLength(cause);
  const { preview, cut } = await changes.show(new Set([...paths, ...unseen]), budget);
  const notShown = cut.filter((path) => unseen.has(path));
  const covered = [...unseen.difference(new Set(cut))];
  const plan = idOf(request, stage, covered);
  const { patch, encoding, validate_syntax } = request;
  call.workspace.sessions.plans.hold(call.session.name, plan, {
    request: { patch, encoding, validate_syntax, revisions: request.revisions },
    revisions,
    covered,
    notShown,
  });

  const { diff, diff_truncated } = deferred.values().find((error) => error.details.diff)?.details ?? {};
  // The preview comes first, so that nothing which follows can push it out of the budget.
  const lines = [
    `${cause} Nothing was written. ${nextStep(request, plan, notShown.length === 0)}`.trimEnd(),
    preview,
    adviceOnNotShown(notShown, request, stage, changes),
    ...notes.slice(0, MAX_NOTES).map((note) => `Note: ${note}`),
    notes.length > MAX_NOTES && `Note: ${notes.length - MAX_NOTES} more like these.`,
    diff && `What had changed${diff_truncated ? ", in part" : ""}:`,
  ];
  throw new ToolError(code, lines.filter(Boolean).join("\n"), { path: paths[0], paths, plan, diff, diff_truncated });
}
