import { ToolError, toToolError } from "../../errors.ts";
import { createPace } from "../../pace.ts";
import { roomForOutput } from "../../platform/stdio.ts";
import { limitedTo } from "../../turns.ts";
import type { Ask, Call } from "../../workspace/call.ts";
import { namedSession, type Session } from "../../workspace/session/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { IgnoredArguments, parseArguments } from "./arguments.ts";
import { type Footprint, footprintOf } from "./footprint.ts";
import { Scheduler } from "./scheduler.ts";
import type { Reader, Tool, ToolCall, ToolResult } from "./tool.ts";

/** What the interface that took the request (MCP, direct or the command line) supplies for a call. */
export interface Caller {
  /** The name of the session of a call that names none. */
  session: string;
  signal: AbortSignal;
  progress?: Call["progress"];
  ask?: Ask;
  reader: Reader;
  /** The part of the budget that is left for the result, where the interface adds text of its own or has a limit. */
  usableBudget?: (budget: number) => number;
}

const PROGRESS_EVERY_MS = 200;
/** Without a limit, the calls queued behind a change would all start together, and all their replies would pile up. */
const MAX_RUNNING_FILE_CALLS = 64;

function throttled(progress: Call["progress"] | undefined): Call["progress"] {
  let due = performance.now() + PROGRESS_EVERY_MS;
  let reported = -1;
  return (done, total) => {
    // MCP requires progress to rise, and a call may pass over a file twice.
    if (!progress || performance.now() < due || done <= reported) return;
    due = performance.now() + PROGRESS_EVERY_MS;
    reported = done;
    progress(done, total);
  };
}

/** A history that has failed explains why there is nothing to undo. */
export function withNotices(error: ToolError, take: () => string[]): ToolError {
  return error.code === "nothing_to_undo"
    ? new ToolError(error.code, [error.message, ...take()].join(" "), error.details)
    : error;
}

/** The one way that a tool is run: validate, wait for its turn, run, remember. Failures are `ToolError`s. */
export class Runner {
  readonly #scheduler = new Scheduler();
  readonly #whenFree = limitedTo(MAX_RUNNING_FILE_CALLS);
  #arrivals = 0;
  readonly #lastFiles = new WeakMap<Session, { arrival: number; file: Session["lastFile"] }>();

  constructor(readonly workspace: Workspace) {}

  async run(tool: Tool, input: unknown, caller: Caller): Promise<ToolResult> {
    const { workspace } = this;
    const { signal, ask, usableBudget, reader } = caller;
    let subject: unknown;
    let notices = (): string[] => [];
    try {
      const { maxModelBytes, maxOutputBytes } = workspace.settings;
      const parsed = parseArguments(tool, input);
      const { args, budget = reader === "model" ? maxModelBytes : maxOutputBytes } = parsed;
      const session = workspace.sessions.named(
        parsed.session === undefined ? caller.session : namedSession(parsed.session),
      );
      notices = () => workspace.history.takeNotices(session);
      subject = args.file_path ?? args.path;
      const ignored = new IgnoredArguments(tool.schema, args, workspace.settings);
      const updates: (() => void)[] = [];
      const progress = throttled(caller.progress);
      const usable = usableBudget?.(budget) ?? budget;
      const callWith = (stepAside: Call["stepAside"]): ToolCall => ({
        tool: tool.name,
        workspace,
        session,
        signal,
        ask,
        reader,
        progress,
        budget: usable,
        pace: createPace(signal, progress),
        remember: (update) => updates.push(update),
        ignore: (names, reason) => ignored.add(names, reason),
        stepAside,
      });
      const arrival = ++this.#arrivals;
      const remember = (steppedAside: boolean): void => {
        for (const update of updates) update();
        this.#keepLastFileInOrder(session, arrival, steppedAside);
      };
      const order = tool.order(args, workspace);
      const work = (stepAside: Call["stepAside"]): Promise<ToolResult> => {
        // No call starts while the host is not reading the replies.
        const run = (): Promise<ToolResult> =>
          roomForOutput().then(() => {
            workspace.refreshPolicy();
            return tool.run(args, callWith(stepAside));
          });
        return order === "independent" ? run() : this.#whenFree(signal, run);
      };
      const footprint = (): Footprint => footprintOf(tool.paths?.(args), order, workspace.roots);
      const result = await this.#scheduler.run({ order, signal, footprint, work, remember });
      const notes = [...ignored.notes, ...notices()];
      return notes.length > 0 ? { ...result, notes: [...notes, ...result.notes] } : result;
    } catch (thrown) {
      const error = withNotices(toToolError(thrown), notices);
      // An error that names no file of its own is about the one that the call names.
      throw typeof subject === "string" ? workspace.roots.errorAbout(subject, error) : error;
    }
  }

  /** Runs `work` after the file calls that have arrived so far, and before any later call. */
  betweenCalls(work: () => Promise<void>): Promise<void> {
    return this.#scheduler.run({ order: "change", signal: new AbortController().signal, work });
  }

  /** A call that stepped aside ends after later ones, but its file must not become the last one used. */
  #keepLastFileInOrder(session: Session, arrival: number, steppedAside: boolean): void {
    const latest = this.#lastFiles.get(session);
    if (latest && steppedAside && arrival < latest.arrival) session.lastFile = latest.file;
    else if (session.lastFile !== latest?.file) this.#lastFiles.set(session, { arrival, file: session.lastFile });
  }
}
