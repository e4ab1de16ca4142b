// The history of a workspace. It opens the database on first use, and goes on without it if that fails: a damaged one is
// set aside, and where none can be written, steps are held in memory.
import { join } from "node:path";
import { bytesOf, withBytes } from "../files/entry.ts";
import { exists, orNothing, tryStat } from "../files/lookup.ts";
import { LIMITS, MIB } from "../limits.ts";
import { historyQuotaMib } from "../platform/home.ts";
import { Contents } from "./contents.ts";
import { DATABASE_FILE, Database, HistoryFailure, setAside } from "./database.ts";
import { Project } from "./project.ts";
import { dropExpired } from "./retention.ts";

const EXPIRY_EVERY_MS = 60_000;
/** Work is tried on the stored database, then on a new one, and last on one in memory. */
const MAX_ATTEMPTS = 3;

export class History {
  readonly contents: Contents = new Contents((revision, path) => orNothing(() => this.#stored(revision, path)));
  /** Undefined once steps are held in memory. */
  #folder: string | undefined;
  #project: Project | undefined;
  /** The highest number that this process knows to have been used, so that a new database goes on from it. */
  #lastNumber = 0;
  #expiredAt = Number.NEGATIVE_INFINITY;
  readonly #notices: string[] = [];
  /** How many of the notices each caller has had. */
  readonly #told = new WeakMap<object, number>();

  constructor(
    private readonly root: string,
    folder: string | undefined,
  ) {
    this.#folder = folder;
  }

  /** Whether nothing has been recorded, in any project. Asking creates no file. */
  get #isEmpty(): boolean {
    return !this.#project && !(this.#folder && exists(join(this.#folder, DATABASE_FILE)));
  }

  /** False once steps are held in memory, and so end with this process. */
  get isOnDisk(): boolean {
    return this.#folder !== undefined;
  }

  /** If the history fails, `work` runs again on what takes its place. So it must not have written users' files by then. */
  async use<T>(work: (project: Project) => T | Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      let project: Project | undefined;
      try {
        project = this.#open();
        return await work(project);
      } catch (error) {
        if (!(error instanceof HistoryFailure) || attempt === MAX_ATTEMPTS) throw error;
        // Another call may have met the same failure first.
        if (!project || project === this.#project) this.#replace(error);
      }
    }
  }

  /** Keeps something to tell each caller once. */
  notify(notice: string): void {
    if (!this.#notices.includes(notice)) this.#notices.push(notice);
  }

  /** What this caller has not yet been told about the history itself. */
  takeNotices(caller: object): string[] {
    const notices = this.#notices.slice(this.#told.get(caller) ?? 0);
    if (notices.length > 0) this.#told.set(caller, this.#notices.length);
    return notices;
  }

  #open(): Project {
    if (this.#project?.database.isReplaced) this.#leave();
    if (!this.#project) {
      const quota = Math.min(historyQuotaMib() * MIB, this.#folder ? Number.POSITIVE_INFINITY : LIMITS.held_bytes);
      const project = new Project(new Database(this.#folder, quota), this.root);
      const sql = "UPDATE projects SET last_step = ?1, last_dropped = ?1 WHERE id = ?2 AND last_step = 0";
      if (this.#lastNumber > 0) project.database.run(sql, this.#lastNumber, project.id);
      this.#project = project;
    }
    if (performance.now() - this.#expiredAt > EXPIRY_EVERY_MS) {
      this.#expiredAt = performance.now();
      dropExpired(this.#project.database);
    }
    return this.#project;
  }

  #leave(): void {
    this.#lastNumber = orNothing(() => this.#project?.steps.numbers.last) ?? this.#lastNumber;
    this.#project?.database.close();
    this.#project = undefined;
  }

  #replace({ kind, reason }: HistoryFailure): void {
    const [folder, database] = [this.#folder, this.#project?.database];
    if (!folder) return;
    const file = join(folder, DATABASE_FILE);
    // Another process may have set it aside already.
    const isStillThere = database ? !database.isReplaced : !!tryStat(file);
    // It is moved while it is open, or closing it would write its log into it.
    const aside = kind === "damaged" && isStillThere ? orNothing(() => setAside(file)) : undefined;
    this.#leave();
    if (aside) this.notify(`The history was damaged (${reason}), so its steps are lost. It is set aside in ${aside}.`);
    if (aside || (database && !isStillThere)) return;
    this.#folder = undefined;
    this.notify(
      `The history in ${folder} cannot be written (${reason}), so new steps are held in memory, and end with this process.`,
    );
  }

  #stored(revision: string, path?: string): Buffer | undefined {
    if (this.#isEmpty || !revision.startsWith("sha256:")) return undefined;
    const { contents, steps } = this.#open();
    const id = contents.find(revision.slice("sha256:".length));
    const file = id && (!path || steps.hasHad(path, id)) && contents.fileOf(id, undefined);
    return file && !file.wasSecret ? bytesOf(withBytes(file)) : undefined;
  }
}

/** The projects that have steps or a copy. It changes nothing, and a history that cannot be read has none. */
export function rootsWithHistory(folder: string): string[] {
  if (!exists(join(folder, DATABASE_FILE))) return [];
  const database = orNothing(() => new Database(folder, historyQuotaMib() * MIB));
  const sql =
    "SELECT root FROM projects WHERE copy IS NOT NULL OR EXISTS (SELECT 1 FROM steps WHERE project = projects.id)";
  const rows = orNothing(() => database?.all<{ root: string }>(sql)) ?? [];
  database?.close();
  return rows.map(({ root }) => root);
}
