import * as v from "valibot";
import type { ChangeResult } from "../commit/result.ts";
import type { StepList } from "../commit/undo/list-steps.ts";
import type { NetDiff } from "../commit/undo/net-diff.ts";
import { realPathOfEntry } from "../files/lookup.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { UNDONE } from "../workspace/session/steps.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { briefChanges } from "./core/brief-change.ts";
import { dryRunArgument } from "./core/change-tools.ts";
import { integer, oneOf, string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

const MAX_FILES_NAMED = 25;

/** A symlink that a step moved or deleted means itself. Any other means what it leads to. */
function resolve(input: string, { workspace: { roots, steps } }: Call): string {
  const entry = realPathOfEntry(roots.absolute(input));
  const isInStep = steps.since(1).some(({ files }) => files.some(({ path }) => path === entry));
  return isInStep ? entry : roots.forReading(input, undefined, "list");
}

function presentSteps({ steps }: StepList, { roots }: Workspace): string {
  const lines = steps.map(({ step, tool, files, [UNDONE]: undone }) => {
    const names = listed(
      files.map((path) => roots.show(path)),
      MAX_FILES_NAMED,
    );
    return `${step} ${tool}${undone ? " (undone)" : ""}: ${names}`;
  });
  return [counted(steps.length, "step"), ...lines].join("\n");
}

export const changes = defineTool({
  name: "changes",
  description:
    "Review or take back your changes, which are numbered steps. diff is one net diff. undo keeps others' later changes.",
  schema: v.strictObject({
    action: v.optional(oneOf(["list", "diff", "undo"]), "list"),
    since: v.optional(integer("This step and later. Default: all; for undo, the last", 1)),
    path: v.optional(string()),
    dry_run: dryRunArgument,
  }),
  readOnly: false,
  needsSession: true,
  order: ({ action }) => (action === "undo" ? "change" : "read"),
  async run({ action, since, dry_run, ...args }, call): Promise<StepList | NetDiff | ChangeResult> {
    const path = args.path === undefined ? undefined : resolve(args.path, call);
    if (action === "undo")
      return (await import("../commit/undo/undo-steps.ts")).undoSteps({ since, path, dry_run }, call);
    call.ignore(["dry_run"], "only for undo");
    const { select } = await import("../commit/undo/select-steps.ts");
    const { steps } = call.workspace;
    const selection = select(steps.of(call.session, since), path);
    const result =
      action === "diff"
        ? await (await import("../commit/undo/net-diff.ts")).netDiff(selection, since ?? 1, path, call)
        : (await import("../commit/undo/list-steps.ts")).listSteps(selection, since ?? 1, call);
    const others = steps.since(since ?? 1).length - selection.steps.length;
    if (others > 0) result.notes.push(`This leaves out ${counted(others, "step")} of other sessions.`);
    return result;
  },
  present(result, workspace) {
    if ("steps" in result) return presentSteps(result, workspace);
    if ("files" in result) return result.files.length > 0 ? briefChanges(result, workspace) : "no change";
    return result.diff || result.diff_truncated ? `net diff\n${result.diff.slice(0, -1)}` : "no net change";
  },
});
