// Follows a file or folder through the history, whatever it was called at the time.
import { afterMove, isWithin, withinAny } from "../files/paths.ts";
import { isFolderMove } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import type { Step, StepPart, Steps } from "../history/steps.ts";

/** The ids of the parts that changed a file which has ever had a name within `path`, each with the id of its step. */
export function partsWithin({ steps }: Project, path: string): Map<number, number> {
  const parts = new Map<number, number>();
  const follow = (moves: StepPart[], from: "path" | "oldPath", to: "path" | "oldPath", direction: 1 | -1): void => {
    /** With the id of the move from which on it has had that name. */
    const names = new Map([[path, direction * Number.NEGATIVE_INFINITY]]);
    const isCovered = withinAny(names);
    for (const move of moves) {
      if (isCovered(move[from])) names.getOrInsert(move[to], move.id);
      else if (isFolderMove(move))
        for (const name of [...names.keys()]) names.getOrInsert(afterMove(name, move[from], move[to]), move.id);
      if (isCovered(move.path) || isCovered(move.oldPath)) parts.set(move.id, move.step);
    }
    for (const [name, start] of names)
      for (const { id, step } of steps.partsUnder(name)) if (direction * (id - start) > 0) parts.set(id, step);
  };
  const moves = steps.moves();
  follow(moves, "oldPath", "path", 1);
  if (moves.length > 0) follow(moves.toReversed(), "path", "oldPath", -1);
  return parts;
}

/** Returns a function that gives those parts of a step which are within `path`. Without one, it gives them all. */
export function scopeOf(project: Project, path: string | undefined): (step: Step) => StepPart[] {
  const { steps, root } = project;
  if (path === undefined) return (step) => steps.partsOf(step);
  if (isWithin(path, root)) return (step) => steps.partsOf(step).filter((part) => isWithin(path, part.path));
  const parts = partsWithin(project, path);
  const stepIds = new Set(parts.values());
  // Nothing comes back without the root.
  const isMeant = (part: StepPart): boolean =>
    parts.has(part.id) || (part.path === root && part.after.type === "absent");
  return (step) => (stepIds.has(step.id) ? steps.partsOf(step).filter(isMeant) : []);
}

/** The parts that made the file at `path` what it is, newest first. It is followed back through anyone's moves. */
export function* pastOf(path: string, steps: Steps): Generator<StepPart> {
  const moves = steps.moves();
  for (let [name, before] = [path, Number.MAX_SAFE_INTEGER]; ; ) {
    const covers = (move: StepPart, side: string): boolean =>
      side === name || (isFolderMove(move) && isWithin(side, name));
    const move = moves.findLast((each) => each.id < before && (covers(each, each.path) || covers(each, each.oldPath)));
    for (let part = steps.lastChangeAt(name, before); part && part.id > (move?.id ?? 0); ) {
      yield part;
      part = steps.lastChangeAt(name, part.id);
    }
    // What had this name before has moved away, and its past with it.
    if (!move || !covers(move, move.path)) return;
    yield move;
    [name, before] = [afterMove(name, move.path, move.oldPath), move.id];
  }
}
