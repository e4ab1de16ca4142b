import { type ToolError, toToolError } from "../../errors.ts";
import { createPace } from "../../pace.ts";
import { roomForOutput } from "../../platform/stdio.ts";
import { clip } from "../../text/characters.ts";
import { limitedTo } from "../../turns.ts";
import { type Ask, type Call, Trace } from "../../workspace/call.ts";
import { type LoggedCall, logCall, openLog } from "../../workspace/call-log.ts";
import { notesOnUnsaved } from "../../workspace/editor.ts";
import { namedSession, type Session } from "../../workspace/session/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Approvals, type Approver } from "./approvals.ts";
import { IgnoredArguments, parseArguments } from "./arguments.ts";
import { type Footprint, footprintOf } from "./footprint.ts";
import { Scheduler } from "./scheduler.ts";
import { type Reader, type Tool, type ToolCall, type ToolResult, withFirstNotes } from "./tool.ts";

/** What the interface that took the request (MCP, direct or the command line) supplies for a call. */
export interface Caller {
  /** The name of the session of a call that names none. */
  session: string;
  /** Set if a host has named it for a model, whose own arguments then cannot name another. */
  insistsOnSession?: boolean;
  signal: AbortSignal;
  progress?: Call["progress"];
  ask?: Ask;
  approver?: Approver;
  reader: Reader;
  /** By default, only if the reader is a program. */
  isReported?: boolean;
  /** The part of the budget that is left for the result, where the interface adds text of its own or has a limit. */
  usableBudget?: (budget: number) => number;
}

const MAX_NAME_CHARACTERS = 64;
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
  return error.code === "nothing_to_undo" ? error.followedBy(take()) : error;
}

/** A call whose arguments are valid. */
interface Request {
  tool: Tool;
  args: Record<string, unknown>;
  budget: number;
  session: Session;
  caller: Caller;
  trace: Trace;
}

/** The one way that a tool is run: validate, wait for its turn, run, remember, log. Failures are `ToolError`s. */
export class Runner {
  readonly #scheduler = new Scheduler();
  readonly #approvals = new Approvals();
  readonly #whenFree = limitedTo(MAX_RUNNING_FILE_CALLS);
  #arrivals = 0;
  readonly #lastFiles = new WeakMap<Session, { arrival: number; file: Session["lastFile"] }>();

  constructor(readonly workspace: Workspace) {
    const { logFile } = workspace.settings;
    if (logFile) openLog(logFile);
  }

  async run(tool: Tool, input: unknown, caller: Caller): Promise<ToolResult> {
    const { settings, sessions, history } = this.workspace;
    const trace = new Trace();
    const logged: LoggedCall = { tool: tool.name, session: caller.session, startedAt: performance.now(), trace };
    let subject: unknown;
    let notices = (): string[] => [];
    try {
      const parsed = parseArguments(tool, input);
      const { args, budget = caller.reader === "model" ? settings.maxModelBytes : settings.maxOutputBytes } = parsed;
      if (parsed.session !== undefined && !caller.insistsOnSession) logged.session = namedSession(parsed.session);
      const session = sessions.named(logged.session);
      notices = () => history.takeNotices(session);
      subject = args.file_path ?? args.path;
      const request = { tool, args, budget, session, caller, trace };
      const result = await (settings.approve ? this.#runWithApproval(request) : this.#attempt(request));
      logged.step = (result as { step?: number }).step;
      const notes = [...notices(), ...notesOnUnsaved(trace.unsaved, this.workspace.roots)];
      return withFirstNotes(result, notes);
    } catch (thrown) {
      const { roots } = this.workspace;
      let error = withNotices(toToolError(thrown), notices);
      if (error.code !== "unsaved") error = error.followedBy(notesOnUnsaved(trace.unsaved, roots));
      // An error that names no file of its own is about the one that the call names.
      logged.error = typeof subject === "string" ? roots.errorAbout(subject, error) : error;
      throw logged.error;
    } finally {
      if (settings.logFile) logCall(settings.logFile, logged);
    }
  }

  /** Logs a model's call that came to no tool. */
  logRefused(tool: string, session: string, error: ToolError): void {
    const { logFile } = this.workspace.settings;
    if (logFile)
      logCall(logFile, {
        tool: clip(tool, MAX_NAME_CHARACTERS),
        session,
        startedAt: performance.now(),
        trace: new Trace(),
        error,
      });
  }

  #runWithApproval(request: Request): Promise<ToolResult> {
    const { tool, args, session, caller } = request;
    const order = tool.order(args, this.workspace);
    return this.#approvals.run({
      tool: tool.name,
      session,
      signal: caller.signal,
      approver: caller.approver,
      onlyReads: tool.readOnly || order === "read" || order === "session" || args.dry_run === true,
      attempt: (requireApproval) => this.#attempt(request, requireApproval),
    });
  }

  /** Joins the queue before its first `await`. */
  async #attempt(request: Request, requireApproval?: Call["requireApproval"]): Promise<ToolResult> {
    const { workspace } = this;
    const { tool, args, budget, session, caller, trace } = request;
    const { signal, ask, usableBudget, reader, isReported = reader === "program" } = caller;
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
      requireApproval,
      reader,
      isReported,
      progress,
      trace,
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
          trace.unsaved.clear();
          return tool.run(args, callWith(stepAside));
        });
      return order === "independent" ? run() : this.#whenFree(signal, run);
    };
    const footprint = (): Footprint => footprintOf(tool.paths?.(args), order, workspace.roots);
    const result = await this.#scheduler.run({ order, signal, footprint, work, remember });
    return withFirstNotes(result, ignored.notes);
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
