// Lists steps, with the files that the caller may know of.
import { withoutIncidentalFolders } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import { CHECKPOINT, COMMAND, OUTSIDE, type Step, type StepPart } from "../history/steps.ts";
import { LIMITS } from "../limits.ts";
import { jsonCost, Page } from "../text/page.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { scopeOf } from "./path-scope.ts";
import { isOnlyNamed, mayName, notesOnNotKept } from "./reach.ts";
import { filtersOf, namedSteps, notesOnRange, type StepQuery } from "./select.ts";

export interface StepReport {
  step: number;
  tool: string;
  files: string[];
  /** How many files are not listed, for the budget's sake. */
  more_files?: number;
  time: string;
  /** Null for an `outside` step. */
  session: string | null;
  label?: string;
  undone: boolean;
  unfinished?: true;
}

export interface ListedStep {
  report: StepReport;
  step: Step;
  /** Its parts and those of the steps inside it, as far as the caller may know of them. */
  parts: StepPart[];
}

export interface StepList {
  steps: ListedStep[];
  notes: string[];
}

/** A command or a prompt may hold a token, so only its own session and the command line get it. */
function labelOf({ tool, host, label, session }: Step, call: Call): string | undefined {
  const isOpen = (tool === CHECKPOINT && !host) || session === call.session.name || call.workspace.settings.singleCall;
  return (isOpen && label) || undefined;
}

/** One step must leave room for others in the budget. */
function fitting(files: string[], { budget }: Call): string[] {
  const limit = Number.isFinite(budget) ? LIMITS.listed_files : 0;
  return new Page<string>({ budget: budget / 2, limit, cost: jsonCost }).fill(files).items;
}

/** With `newest`, it gives that many of the latest steps. Otherwise it fills the budget from the earliest on. */
export async function listSteps(project: Project, query: StepQuery, call: Call, newest?: number): Promise<StepList> {
  const { who, since = 1, steps: numbers, path } = query;
  const partsOf = scopeOf(project, path);
  const page = new Page<ListedStep>({ budget: call.budget, limit: newest, cost: ({ report }) => jsonCost(report) });
  const withheld = new Set<string>();
  const order = newest ? "DESC" : "ASC";
  let next: number | undefined;
  for (const step of numbers
    ? namedSteps(project, numbers)
    : project.steps.from(since, order, filtersOf(who, call)[0])) {
    await call.pace(page.spent, call.budget);
    const group = [step, ...project.steps.inside(step)];
    const all = group.flatMap(partsOf).sort((a, b) => a.id - b.id);
    if (all.length === 0 && (!(step.tool === CHECKPOINT || step.undo) || path !== undefined)) continue;
    const parts = all.filter((part) => mayName(part, call) || void withheld.add(part.path));
    const kept = withoutIncidentalFolders(parts.filter(({ leftOut }) => !leftOut));
    const names = [...new Set(kept.flatMap(({ oldPath, path }) => [oldPath, path]))];
    // A scan's order is that in which its parts can be taken back.
    const files = fitting(step.tool === COMMAND || step.tool === OUTSIDE ? names.sort() : names, call);
    const inner = new Set(group.slice(1).map(({ id }) => id));
    const report: StepReport = {
      step: step.number,
      tool: step.tool,
      files,
      more_files: names.length - files.length || undefined,
      time: new Date(step.time).toISOString(),
      session: step.session,
      label: labelOf(step, call),
      undone:
        all.length > 0 &&
        all.every(({ undoneBy }) => undoneBy !== null) &&
        all.some(({ undoneBy }) => !inner.has(undoneBy ?? 0)),
      unfinished: step.unfinished,
    };
    next = step.number;
    if (page.add({ report, step, parts })) break;
  }
  const steps = newest ? page.items.toReversed() : page.items;
  const notKept = steps.flatMap(({ step, parts }) =>
    notesOnNotKept(
      parts.filter((part) => part.step === step.id && isOnlyNamed(part)),
      call,
    ).map((note) => `Step ${step.number}: ${note}`),
  );
  const notes = [
    ...(page.truncated && !newest ? [`The output budget ends the list here. Continue with since=${next}.`] : []),
    ...notKept,
    ...(withheld.size > 0 ? [`This leaves out ${counted(withheld.size, "path")} that you may not see.`] : []),
    ...(numbers || (newest && page.truncated) ? [] : notesOnRange(project, who, since, call)),
  ];
  return { steps, notes };
}
