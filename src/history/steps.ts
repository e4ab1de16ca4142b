// The steps of a project, and their parts. A step is open until it gets its number: while a tool writes, a scan runs or a
// command does. Parts have ids in the order in which they happened, since steps may overlap.
import type { Entry } from "../files/entry.ts";
import { parseStored } from "./database.ts";
import type { EntryRow, Project } from "./project.ts";

export const [COMMAND, OUTSIDE, CHECKPOINT] = ["command", "outside", "checkpoint"] as const;
/** The `tool` of a step that `filewright config --write` made. */
export const CONFIG = "config";

/** Where git's `HEAD` is. It has no branch when it is detached, and no commit before the first. */
export interface Head {
  branch?: string;
  commit?: string;
}

/** The ids of parts. */
export interface UndoRecord {
  undoes: number[];
  /** What is in force again, because an undo of it has been taken back. */
  redoes: number[];
}

interface StepDetails {
  undo?: UndoRecord;
  headBefore?: Head;
  headAfter?: Head;
  /** The host whose hook made it. */
  host?: string;
  /** Set for `filewright run`, which owns the steps that are made inside it. */
  isRun?: true;
  /** For a command: what its end will name it by, and the process that runs it. */
  key?: string;
  owner?: string;
  /** Its end was not seen. */
  unfinished?: true;
}

export interface NewStep extends StepDetails {
  tool: string;
  session: string | null;
  label?: string | null;
  /** The id of the run that it was made in. */
  run?: number | null;
}

export interface Step extends NewStep {
  readonly id: number;
  /** What users know it by. It is 0 while the step is open. */
  readonly number: number;
  readonly time: number;
}

export interface PartDetails {
  /** The folders that had to be made for it, outermost first. */
  madeFolders?: string[];
  /** For a folder that was moved: the files that were in it, relative to it. Missing if there were too many. */
  movedFiles?: string[];
  /** The `encoding` that the caller gave. */
  encoding?: string;
  /**
   * For a path that the copy leaves out, and that can only be named. Its entries are absent, but for what a
   * file held before it grew too large.
   */
  leftOut?: "vanished" | "changed";
}

export interface NewPart extends PartDetails {
  oldPath: string;
  path: string;
  before: EntryRow;
  after: EntryRow;
}

/** One move, or one change of content, and never both. Its files have no bytes, but are `stored` if they were kept. */
export interface StepPart extends PartDetails {
  readonly id: number;
  /** The id of its step. */
  readonly step: number;
  /** The number of the latest step when it was recorded. */
  readonly follows: number;
  /** The id of the step that has taken it back. */
  readonly undoneBy: number | null;
  readonly oldPath: string;
  readonly path: string;
  readonly before: Entry;
  readonly after: Entry;
}

type StepRow = Pick<Step, "id" | "time" | "tool" | "session" | "label" | "run"> & {
  number: number | null;
  details: string;
};

type PartRow = Pick<StepPart, "id" | "step" | "follows" | "path"> &
  Record<"moved_from" | "details", string | null> &
  Record<"before_type" | "after_type", EntryRow["type"]> &
  Record<"before_mode" | "before_uid" | "before_gid" | "after_mode" | "undone_by", number | null> &
  Record<"before_value" | "after_value", EntryRow["value"]>;

/** Rows are fetched this many at a time, so that a walk which stops early costs little. */
const BATCH = 64;
const LAST = Number.MAX_SAFE_INTEGER;

export class Steps {
  constructor(private readonly project: Project) {}

  /** The number of the latest step, and of the latest that was dropped to make room or for its age. */
  get numbers(): { last: number; dropped: number } {
    const { database, id } = this.project;
    const sql = "SELECT last_step AS last, last_dropped AS dropped FROM projects WHERE id = ?";
    return database.get(sql, id) ?? { last: 0, dropped: 0 };
  }

  /** In the order in which they were opened. */
  get open(): Step[] {
    return this.#select("project = ? AND number IS NULL ORDER BY id", this.project.id);
  }

  numbered(number: number): Step | undefined {
    return this.#select("project = ? AND number = ?", this.project.id, number)[0];
  }

  withId(id: number): Step | undefined {
    return this.#select("project = ? AND id = ?", this.project.id, id)[0];
  }

  /** The steps from `since` on. `filter` is a condition on `tool`, or on `session` with its value. */
  *from(since: number, order: "ASC" | "DESC", [filter, ...values]: [string, ...string[]] = ["1"]): Generator<Step> {
    const where = `project = ? AND number BETWEEN ? AND ? AND ${filter} ORDER BY number ${order} LIMIT ${BATCH}`;
    for (let [low, high] = [since, LAST]; ; ) {
      const steps = this.#select(where, this.project.id, low, high, ...values);
      yield* steps;
      const last = steps[BATCH - 1];
      if (!last) return;
      if (order === "ASC") low = last.number + 1;
      else high = last.number - 1;
    }
  }

  /** How many steps from `since` on meet `filter`. */
  count(since: number, [filter, ...values]: [string, ...string[]]): number {
    const { database, id } = this.project;
    const sql = `SELECT count(*) AS count FROM steps WHERE project = ? AND number >= ? AND ${filter}`;
    return database.get<{ count: number }>(sql, id, since, ...values)?.count ?? 0;
  }

  /** The steps that were made inside a run, at any depth. */
  inside({ id, isRun }: Step): Step[] {
    const steps = isRun ? this.#select("run = ? AND number > 0", id) : [];
    return steps.flatMap((step) => [step, ...this.inside(step)]);
  }

  hasParts({ id }: Step): boolean {
    return !!this.project.database.get("SELECT 1 FROM parts WHERE step = ? LIMIT 1", id);
  }

  partsOf({ id }: Step): StepPart[] {
    return this.#selectParts("step = ? ORDER BY id", id);
  }

  part(id: number): StepPart | undefined {
    return this.#selectParts("project = ? AND id = ?", this.project.id, id)[0];
  }

  /** The numbers of the steps that have these parts, in order. */
  numbersOfParts(ids: number[]): number[] {
    const sql = `SELECT number FROM steps WHERE +project = ? AND id IN (
      SELECT step FROM parts WHERE id IN (SELECT value FROM json_each(?))) ORDER BY +number`;
    return this.project.database
      .all<{ number: number }>(sql, this.project.id, JSON.stringify(ids))
      .map(({ number }) => number);
  }

  /** The moves that came after the part with this id, oldest first. */
  moves(after = 0): StepPart[] {
    return this.#selectParts("project = ? AND moved_from IS NOT NULL AND id > ? ORDER BY id", this.project.id, after);
  }

  /** The latest change to the content at a path, before the part with this id. */
  lastChangeAt(path: string, before: number): StepPart | undefined {
    const where = "project = ? AND path = ? AND id < ? AND moved_from IS NULL ORDER BY id DESC LIMIT 1";
    return this.#selectParts(where, this.project.id, this.project.nameOf(path), before)[0];
  }

  /** The ids of the parts at or under a path that is not the root, each with the id of its step. */
  partsUnder(path: string): { id: number; step: number }[] {
    const sql = "SELECT id, step FROM parts WHERE project = ?1 AND path = ?2 UNION ALL";
    const under = "SELECT id, step FROM parts WHERE project = ?1 AND path > ?3 AND path < ?4";
    return this.project.database.all(`${sql} ${under}`, this.project.id, ...this.project.rangeOf(path));
  }

  /** Whether the file at a path has had this content. */
  hasHad(path: string, content: number): boolean {
    const sql = "SELECT 1 FROM parts WHERE project = ? AND path = ? AND ? IN (before_value, after_value) LIMIT 1";
    return !!this.project.database.get(sql, this.project.id, this.project.nameOf(path), content);
  }

  begin({ tool, session, label = null, run = null, ...details }: NewStep): Step {
    const [{ database, id: project }, time] = [this.project, Date.now()];
    const sql = "INSERT INTO steps (project, time, tool, session, label, run, details) VALUES (?, ?, ?, ?, ?, ?, ?)";
    const id = database.run(sql, project, time, tool, session, label, run, JSON.stringify(details));
    return { id, number: 0, time, tool, session, label, run, ...details };
  }

  /** Returns the part's id. */
  addPart(step: Step, { oldPath, path, before, after, ...details }: NewPart): number {
    const { project } = this;
    return project.database.run(
      `INSERT INTO parts SELECT NULL, id, ?, last_step, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ? FROM projects WHERE id = ?`,
      ...[step.id, project.nameOf(path), oldPath === path ? null : project.nameOf(oldPath)],
      ...[before.type, before.mode, before.value, before.uid ?? null, before.gid ?? null],
      ...[after.type, after.mode, after.value],
      ...[this.#detailsText(details), project.id],
    );
  }

  /** Adds what is known only once a part has been written. */
  completePart(id: number, details: PartDetails, mode: number | null): void {
    const sql = "UPDATE parts SET details = ?, after_mode = ? WHERE id = ?";
    this.project.database.run(sql, this.#detailsText(details), mode, id);
  }

  deletePart(id: number): void {
    this.project.database.run("DELETE FROM parts WHERE id = ?", id);
  }

  /** Gives an open step its number, and returns that. If it is an undo, what it names is marked. */
  finish({ id, number, time, tool, session, label, run, key, owner, ...details }: Step): number {
    const { database, id: project } = this.project;
    return database.transaction(() => {
      database.run("UPDATE projects SET last_step = last_step + 1 WHERE id = ?", project);
      const { last } = this.numbers;
      const sql = "UPDATE steps SET number = ?, time = ?, details = ? WHERE id = ?";
      database.run(sql, last, Date.now(), JSON.stringify(details), id);
      const mark = "UPDATE parts SET undone_by = ? WHERE id = ? AND project = ? AND step != ?";
      for (const part of details.undo?.undoes ?? []) database.run(mark, id, part, project, id);
      for (const part of details.undo?.redoes ?? []) database.run(mark, null, part, project, id);
      return last;
    });
  }

  /** Removes an open step, which then never was. */
  discard({ id }: Step): void {
    const { database } = this.project;
    database.transaction(() => {
      database.run("DELETE FROM parts WHERE step = ?", id);
      database.run("UPDATE steps SET run = NULL WHERE run = ?", id);
      database.run("DELETE FROM steps WHERE id = ?", id);
    });
  }

  #detailsText({ madeFolders, ...details }: PartDetails): string | null {
    const names = madeFolders?.length ? madeFolders.map((path) => this.project.nameOf(path)) : undefined;
    const text = JSON.stringify({ ...details, madeFolders: names });
    return text === "{}" ? null : text;
  }

  #select(where: string, ...values: (number | string)[]): Step[] {
    const sql = `SELECT id, number, time, tool, session, label, run, details FROM steps WHERE ${where}`;
    const rows = this.project.database.all<StepRow>(sql, ...values);
    return rows.map(({ details, number, ...row }) => ({
      ...row,
      number: number ?? 0,
      ...parseStored<StepDetails>(details),
    }));
  }

  #selectParts(where: string, ...values: (number | string)[]): StepPart[] {
    const { project } = this;
    return project.database.all<PartRow>(`SELECT * FROM parts WHERE ${where}`, ...values).map((row) => {
      const details = parseStored<PartDetails>(row.details ?? "{}");
      const path = project.pathOf(row.path);
      return {
        ...details,
        madeFolders: details.madeFolders?.map((name) => project.pathOf(name)),
        id: row.id,
        step: row.step,
        follows: row.follows,
        undoneBy: row.undone_by,
        oldPath: row.moved_from === null ? path : project.pathOf(row.moved_from),
        path,
        before: project.entryOf({
          type: row.before_type,
          mode: row.before_mode,
          value: row.before_value,
          uid: row.before_uid,
          gid: row.before_gid,
        }),
        after: project.entryOf({ type: row.after_type, mode: row.after_mode, value: row.after_value }),
      };
    });
  }
}
