import * as v from "valibot";
import { realPathOfEntry } from "../files/lookup.ts";
import { withoutIncidentalFolders } from "../history/change.ts";
import { jsonCost, Page } from "../text/page.ts";
import { counted, listed } from "../text/wording.ts";
import type { NetDiff } from "../undo/net-diff.ts";
import type { StepSelection } from "../undo/select.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ChangeResult } from "./core/change-tools.ts";
import { changeResultOf, dryRunArgument, reportFiles } from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { integer, oneOf, string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

const MAX_FILES_NAMED = 25;

/** A symlink that a step moved or deleted means itself. Any other means what it leads to. */
function resolve(input: string, { workspace: { roots, history } }: Call): string {
  const entry = realPathOfEntry(roots.absolute(input));
  const isInStep = history.steps.some(({ parts }) => parts.some(({ path }) => path === entry));
  return isInStep ? entry : roots.forReading(input, undefined, "list");
}

interface StepList {
  steps: { step: number; tool: string; files: string[]; undone: boolean }[];
  notes: string[];
}

async function listSteps(selection: StepSelection, { budget, workspace: { history } }: Call): Promise<StepList> {
  const { NOT_HELD, stepsNotHeld } = await import("../undo/select.ts");
  const all = selection.steps.flatMap(({ id, tool, parts }) => {
    const meant = parts.filter((part) => selection.parts.has(part));
    const files = new Set(withoutIncidentalFolders(meant).flatMap(({ oldPath, path }) => [oldPath, path]));
    return meant.length > 0
      ? { step: id, tool, files: [...files], undone: meant.every((part) => history.isUndone(part)) }
      : [];
  });
  const { items, truncated } = new Page<StepList["steps"][number]>({ budget, cost: jsonCost }).fill(all);
  const lost = stepsNotHeld(selection).reverse();
  const notes = [
    truncated && `The output budget ends the list here. Continue with since=${all[items.length]?.step}.`,
    lost.length > 0 &&
      `Step ${listed(lost, 5)} cannot be undone, as the older contents are no longer held. ${NOT_HELD}`,
    selection.forgotten && `Step ${selection.forgotten.inWords} cannot be undone, and is too old to be listed.`,
  ];
  return { steps: items, notes: notes.filter((note) => typeof note === "string") };
}

function presentSteps({ steps }: StepList, { roots }: Workspace): string {
  const lines = steps.map(({ step, tool, files, undone }) => {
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
    if (action === "undo") {
      const { undoSteps } = await import("../undo/undo.ts");
      return changeResultOf(await undoSteps({ since, path, dry_run }, call), call);
    }
    call.ignore(["dry_run"], "only for undo");
    const selection = (await import("../undo/select.ts")).selectSteps(since ?? 1, path, call);
    const result =
      action === "diff"
        ? await (await import("../undo/net-diff.ts")).netDiff(selection, path, call)
        : await listSteps(selection, call);
    const { others } = selection;
    if (others > 0) result.notes.push(`This leaves out ${counted(others, "step")} of other sessions.`);
    return result;
  },
  present(result, workspace, reader) {
    if ("steps" in result) return presentSteps(result, workspace);
    if ("files" in result) return presentChange(result, workspace, reader);
    return result.diff || result.diff_truncated ? `net diff\n${result.diff.slice(0, -1)}` : "no net change";
  },
  report(result) {
    if ("steps" in result) return { ...result, steps: result.steps.map(({ undone, ...step }) => step) };
    return "files" in result ? reportFiles(result) : result;
  },
});
