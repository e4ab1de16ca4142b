import * as v from "valibot";
import { realPathOfEntry } from "../files/lookup.ts";
import type { Project } from "../history/project.ts";
import { clip } from "../text/characters.ts";
import { counted, listed } from "../text/wording.ts";
import type { ListedStep, StepList, StepReport } from "../undo/list.ts";
import type { DiffOutcome } from "../undo/net-diff.ts";
import type { StepQuery } from "../undo/select.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import {
  type ChangeResult,
  changeResultOf,
  defaultWho,
  dryRunArgument,
  type FilesReport,
  reportFiles,
} from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { boolean, integer, list, oneOf, string } from "./core/schema.ts";
import { defineTool, type ToolCall } from "./core/tool.ts";

const MAX_FILES_NAMED = 25;
const MAX_LABEL_CHARACTERS = 80;

interface NetDiff extends DiffOutcome {
  diff: string;
}

interface Checkpoint {
  step: number;
  notes: string[];
}

/** A symlink that a step moved or deleted means itself. Any other means what it leads to. */
export function pathInHistory({ steps }: Project, input: string, { workspace: { roots } }: Call): string {
  const entry = realPathOfEntry(roots.absolute(input));
  const isInStep =
    steps.lastChangeAt(entry, Number.MAX_SAFE_INTEGER) ?? steps.moves().some(({ path }) => path === entry);
  return isInStep && roots.canRead(entry) && !roots.denies(entry, false)
    ? entry
    : roots.forReading(input, undefined, "list");
}

function presentStep({ report }: ListedStep, roots: Roots): string {
  const { step, tool, files, more_files = 0, label, undone, unfinished } = report;
  const names = files.slice(0, MAX_FILES_NAMED).map((path) => roots.show(path));
  const more = files.length - names.length + more_files;
  const title = [
    step,
    tool,
    label && JSON.stringify(clip(label, MAX_LABEL_CHARACTERS)),
    unfinished && "(unfinished)",
    undone && "(undone)",
  ];
  return `${title.filter(Boolean).join(" ")}${names.length > 0 ? ": " : ""}${listed(names, names.length)}${more > 0 ? ` and ${more} more` : ""}`;
}

export function reportSteps({ steps, notes }: StepList): { steps: StepReport[]; notes: string[] } {
  return { steps: steps.map(({ report }) => report), notes };
}

async function diffOfSteps(project: Project, query: StepQuery, call: ToolCall): Promise<NetDiff> {
  const [{ selectSteps }, { netDiff }] = await Promise.all([
    import("../undo/select.ts"),
    import("../undo/net-diff.ts"),
  ]);
  const sections: string[] = [];
  const outcome = await netDiff(
    project,
    selectSteps(project, query, call),
    query.path,
    (diff) => sections.push(diff),
    call,
  );
  return { diff: sections.join(""), ...outcome };
}

export const changes = defineTool({
  name: "changes",
  description:
    "Review or take back changes, which are numbered steps and outlast restarts. diff is one net diff. undo keeps others' later changes. To rewind to a checkpoint, undo since it, who agents.",
  schema: v.strictObject({
    action: v.optional(oneOf(["list", "diff", "undo", "checkpoint"]), "list"),
    since: v.optional(integer("This step and later. Default: all; for undo, the last", 1)),
    steps: v.optional(list(integer("", 1))),
    who: v.optional(oneOf(["me", "agents", "all"], "Default me")),
    path: v.optional(string()),
    label: v.optional(string()),
    force: v.optional(boolean("Undo over later changes"), false),
    dry_run: dryRunArgument,
  }),
  readOnly: false,
  needsSession: true,
  order: ({ action }) => (action === "undo" || action === "checkpoint" ? "change" : "read"),
  async run(
    { action, since, steps, label, force, dry_run, ...args },
    call,
  ): Promise<StepList | NetDiff | ChangeResult | Checkpoint> {
    const { checkpoint, closeOrphans } = await import("../copy/commands.ts");
    if (action !== "undo") call.ignore(["force", "dry_run"], "only for undo");
    if (action === "checkpoint") {
      call.ignore(["since", "steps", "who", "path"], "a checkpoint is of the whole project");
      await saveFirst(call);
      return { step: await checkpoint(call, label), notes: [] };
    }
    call.ignore(["label"], "only for checkpoint");
    if (steps) call.ignore(["since", "who"], "steps says exactly which");
    await closeOrphans(call);
    return call.workspace.history.use<StepList | NetDiff | ChangeResult>(async (project) => {
      const path = args.path === undefined ? undefined : pathInHistory(project, args.path, call);
      const query = { who: args.who ?? defaultWho(call), since, steps, path };
      if (action === "diff") return diffOfSteps(project, query, call);
      if (action === "list") return (await import("../undo/list.ts")).listSteps(project, query, call);
      const { undoSteps } = await import("../undo/undo.ts");
      const { steps: _, ...committed } = await undoSteps(project, { ...query, force, dry_run }, call);
      return changeResultOf(committed, call);
    });
  },
  present(result, workspace, reader) {
    if ("steps" in result)
      return [
        counted(result.steps.length, "step"),
        ...result.steps.map((step) => presentStep(step, workspace.roots)),
      ].join("\n");
    if ("files" in result) return presentChange(result, workspace, reader);
    if ("step" in result) return `checkpoint | step ${result.step}`;
    return result.diff || result.diff_truncated ? `net diff\n${result.diff.slice(0, -1)}` : "no net change";
  },
  report(result): ReturnType<typeof reportSteps> | FilesReport | NetDiff | Checkpoint {
    if ("steps" in result) return reportSteps(result);
    return "files" in result ? reportFiles(result) : result;
  },
});
