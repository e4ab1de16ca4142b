// Chooses the steps and parts that a list, a diff or an undo is about.

import { ToolError } from "../errors.ts";
import { isMove } from "../history/change.ts";
import { enclosingRun } from "../history/open-steps.ts";
import type { Project } from "../history/project.ts";
import {
  CHECKPOINT,
  COMMAND,
  OUTSIDE,
  type Step,
  type StepPart,
  type Steps,
  type UndoRecord,
} from "../history/steps.ts";
import { LIMITS } from "../limits.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { pastOf, scopeOf } from "./path-scope.ts";
import { hasOutgrown, rulesAgainstUndo } from "./reach.ts";

export const WHO = ["me", "agents", "all"] as const;
export type Who = (typeof WHO)[number];

export interface StepQuery {
  who: Who;
  since?: number;
  /** Exactly these, whatever `who` and `since` say. */
  steps?: number[];
  path?: string;
}

export interface Selection {
  /** The steps that have any of `parts`, or hold one that has, by number. */
  steps: Step[];
  /** In the order in which they happened. */
  parts: StepPart[];
  /** The ids of the undos among the chosen steps, with those that changed none of these files. */
  undos?: number[];
  notes: string[];
}

/** An argument as this caller would write it. */
export function argument({ workspace }: Call, name: string, value?: string | number): string {
  if (workspace.settings.singleCall) return value === undefined ? `--${name}` : `--${name} ${value}`;
  return value === undefined ? name : `${name}: ${JSON.stringify(value)}`;
}

type Filter = [condition: string, ...values: string[]];

/** The conditions for the steps that `who` takes in, and for those that it leaves out. */
export function filtersOf(who: Who, { session }: Call): [taken: Filter, others: Filter] {
  if (who === "me")
    return [
      ["session = ?", session.name],
      ["session IS NOT ?", session.name],
    ];
  return who === "agents" ? [[`tool != '${OUTSIDE}'`], [`tool = '${OUTSIDE}'`]] : [["1"], ["0"]];
}

/** Says what the range from `since` on has, or had, that `who` does not take in. */
export function notesOnRange({ steps }: Project, who: Who, since: number, call: Call): string[] {
  const others = who === "all" ? 0 : steps.count(since, filtersOf(who, call)[1]);
  const whose = who === "me" ? "of other sessions or programs" : "made outside any agent";
  const { dropped } = steps.numbers;
  return [
    ...(others > 0
      ? [`This leaves out ${counted(others, "step")} ${whose}. Add ${argument(call, "who", "all")} for those.`]
      : []),
    ...(since <= dropped ? [`The steps up to ${dropped} are no longer kept.`] : []),
  ];
}

function noLongerKept(step: number, { steps }: Project): ToolError {
  const { last } = steps.numbers;
  const message =
    step > last
      ? `There is no step ${step}. ${last > 0 ? `The latest is ${last}` : "This project has none"}.`
      : `Step ${step} is no longer kept: it was forgotten, or dropped for room or after ${LIMITS.history_days} days. Name a later step.`;
  return new ToolError("nothing_to_undo", message, { step });
}

export function namedSteps(project: Project, numbers: number[]): Step[] {
  return [...new Set(numbers)]
    .sort((a, b) => a - b)
    .map((number) => {
      const step = project.steps.numbered(number);
      if (step) return step;
      throw noLongerKept(number, project);
    });
}

/**
 * A command may have begun before the first step of a range and ended after it. It counts from that step on only, if the
 * step was made inside it or marks a moment of the whole project.
 */
function cutAt(first: Step | undefined, steps: Steps): (step: Step) => boolean {
  if (first?.tool === CHECKPOINT || first?.tool === OUTSIDE) return ({ tool }) => tool === COMMAND;
  const around = new Set<number>();
  for (let step = first; step?.run; step = steps.withId(step.run)) around.add(step.run);
  return ({ id }) => around.has(id);
}

function selectionOf(partsOfSteps: Iterable<[Step, StepPart[]]>, notes: string[]): Selection {
  const byId = new Map(Array.from(partsOfSteps, (pair) => [pair[0].id, pair]));
  const pairs = [...byId.values()].sort(([a], [b]) => a.number - b.number);
  const kept = new Set<number | null | undefined>();
  // A run is numbered after the steps inside it.
  for (const [{ id, run }, parts] of pairs) if (parts.length > 0 || kept.has(id)) kept.add(id).add(run);
  return {
    steps: pairs.map(([step]) => step).filter(({ id }) => kept.has(id)),
    parts: pairs.flatMap(([, parts]) => parts).sort((a, b) => a.id - b.id),
    undos: pairs.flatMap(([{ id, undo }]) => (undo ? id : [])),
    notes,
  };
}

/** The named steps, or those from `since` on. A run brings the steps inside it along. */
export function selectSteps(
  project: Project,
  { who, since = 1, steps: numbers, path }: StepQuery,
  call: Call,
): Selection {
  const { steps } = project;
  const partsOf = scopeOf(project, path);
  const [first] = numbers ? [] : steps.from(since, "ASC");
  const isCut = cutAt(first, steps);
  const chosen = numbers ? namedSteps(project, numbers) : [...steps.from(since, "ASC", filtersOf(who, call)[0])];
  const pairs = chosen.flatMap((step): [Step, StepPart[]][] =>
    isCut(step)
      ? [[step, partsOf(step).filter(({ follows }) => follows >= since)]]
      : [step, ...steps.inside(step)].map((each) => [each, partsOf(each)]),
  );
  return selectionOf(pairs, numbers ? [] : notesOnRange(project, who, since, call));
}

/** Leaves out what another undo has taken back, and the unfinished commands that are not named. */
function inForce({ steps, parts, undos, notes }: Selection, named: number[] = []): Selection {
  const taken = steps.filter(({ unfinished, number }) => !unfinished || named.includes(number));
  const ids = new Set(undos);
  const byStep = Map.groupBy(
    parts.filter((part) => part.undoneBy === null || ids.has(part.undoneBy) || (named.length > 0 && hasOutgrown(part))),
    ({ step }) => step,
  );
  return selectionOf(
    taken.map((step) => [step, byStep.get(step.id) ?? []]),
    notes,
  );
}

/** Undos are passed over, since to take one back could only redo something. So is what an undo has had to leave. */
async function latestInForce(project: Project, { who, path }: StepQuery, call: Call): Promise<Selection> {
  const { steps } = project;
  const partsOf = scopeOf(project, path);
  for (const step of steps.from(1, "DESC", filtersOf(who, call)[0])) {
    if (step.undo || step.unfinished) continue;
    const whole = selectionOf(
      [step, ...steps.inside(step)].map((each) => [each, partsOf(each)]),
      [],
    );
    const selection = inForce(whole);
    const undos = new Set(selection.steps.filter(({ undo }) => undo).map(({ id }) => id));
    const left = selection.parts.filter((part) => part.undoneBy === null && !undos.has(part.step));
    const isPartlyUndone = whole.parts.some(({ undoneBy }) => undoneBy !== null);
    const rules = isPartlyUndone ? [...(await rulesAgainstUndo(project, left, call)).values()] : [];
    // The command line's diff keeps secrets, but is of the step that its undo would take, which only `--deny` stops.
    if (left.length > rules.filter(({ name }) => !call.isCommand || name === "deny").length)
      return { ...selection, notes: notesOnRange(project, who, step.number, call) };
  }
  return { steps: [], parts: [], notes: notesOnRange(project, who, steps.numbers.dropped + 1, call) };
}

/** Names the commands that an undo passes over: the unfinished ones from `since` on, and those that have not ended. */
function notesOnCommands({ steps }: Project, since: number, named: number[], call: Call): string[] {
  const unfinished = [...steps.from(since, "ASC", [`tool = '${COMMAND}' AND details ->> 'unfinished'`])]
    .filter((step) => !named.includes(step.number) && steps.partsOf(step).some(({ undoneBy }) => undoneBy === null))
    .map(({ number }) => number);
  const { open } = steps;
  const run = enclosingRun(open);
  const naming = call.isCommand ? `as in: filewright undo ${unfinished.at(-1)}` : "in steps";
  return [
    unfinished.length > 0 &&
      `Step ${listed(unfinished, 5)} is an unfinished command, which may hold a person's work too, so it stays. To undo it, name it ${naming}.`,
    open.some((step) => step.tool === COMMAND && step !== run) &&
      "A command has not ended yet, so what it has changed is in no step.",
  ].filter((note) => note !== false);
}

/** Without `since` or `steps`, that is the latest step in force. */
export async function selectToUndo(project: Project, query: StepQuery, call: Call): Promise<Selection> {
  const { since, steps: named, path, who } = query;
  const { dropped } = project.steps.numbers;
  if (!named && since && since <= dropped) throw noLongerKept(dropped, project);
  const selection =
    since || named ? inForce(selectSteps(project, query, call), named) : await latestInForce(project, query, call);
  const from = named ? Math.min(...named) : (since ?? selection.steps[0]?.number ?? 1);
  const notes = [...selection.notes, ...notesOnCommands(project, from, named ?? [], call)];
  if (selection.parts.length > 0) return { ...selection, notes };
  const whose = named ? `Step ${listed(named)} has` : who === "me" ? "This session has" : "There is";
  const which = `${path ? ` to ${call.workspace.roots.show(path)}` : ""}${since && !named ? ` from step ${since} on` : ""}`;
  throw new ToolError("nothing_to_undo", [`${whose} no change${which} left to undo.`, ...notes].join(" "));
}

/** What undoing these parts takes back and, where they are of undos, puts in force again. */
export function undoRecordOf({ steps, parts }: Selection, project: Project): UndoRecord {
  const willBeUndone = new Map<number, [part: StepPart, isUndone: boolean]>();
  const byStep = Map.groupBy(parts, ({ step }) => step);
  for (const step of steps.toReversed()) {
    const selected = byStep.get(step.id) ?? [];
    for (const part of selected) willBeUndone.set(part.id, [part, true]);
    if (!step.undo) continue;
    const isWhole = selected.length === project.steps.partsOf(step).length;
    const paths = new Set(selected.flatMap(({ oldPath, path }) => [oldPath, path]));
    const hasMove = selected.some(isMove);
    const reverse = (ids: number[], isUndone: boolean): void => {
      for (const part of ids.flatMap((id) => project.steps.part(id) ?? [])) {
        // A file that was moved onto a deleted one's name has the same path, but only a move brings it back.
        if (isWhole || (paths.has(part.path) && (hasMove || !isMove(part))))
          willBeUndone.set(part.id, [part, isUndone]);
      }
    };
    reverse(step.undo.undoes, false);
    reverse(step.undo.redoes, true);
  }
  const changed = [...willBeUndone.values()].filter(([{ undoneBy }, isUndone]) => isUndone !== (undoneBy !== null));
  const idsOf = (wanted: boolean): number[] => changed.flatMap(([{ id }, isUndone]) => (isUndone === wanted ? id : []));
  return { undoes: idsOf(true), redoes: idsOf(false) };
}

/** The caller's latest change to a file's content that is still in force, and all that undoing it takes back. */
export function lastEditOf(
  { steps }: Project,
  path: string,
  who: Who,
  call: Call,
): { step: Step; part: StepPart; undoes: number[] } {
  const moves: StepPart[] = [];
  for (const part of pastOf(path, steps)) {
    if (!isMove(part) && (part.before.type === "folder" || part.after.type === "folder")) break;
    const step = steps.withId(part.step);
    const isOwn = who === "me" ? step?.session === call.session.name : step?.tool !== OUTSIDE;
    if (!isOwn || !step?.number || step.undo || step.unfinished || part.leftOut || part.undoneBy !== null) continue;
    // Once the file is gone, nothing is left of its moves to undo.
    if (!isMove(part))
      return { step, part, undoes: [part, ...(part.before.type === "absent" ? moves : [])].map(({ id }) => id) };
    if (part.before.type !== "folder") moves.push(part);
  }
  const whose = who === "me" ? "This session holds" : "The history holds";
  const others =
    who === "me" && steps.lastChangeAt(path, Number.MAX_SAFE_INTEGER) ? ', or see changes with who: "all"' : "";
  const message = `${whose} no change to ${call.workspace.roots.show(path)} to undo. Edit it back instead${others}.`;
  throw new ToolError("nothing_to_undo", message, { path });
}
