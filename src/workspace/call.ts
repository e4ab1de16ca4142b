import { cancelled, ToolError } from "../errors.ts";
import type { FileChange } from "../history/change.ts";
import type { Pace } from "../pace.ts";
import { createPace } from "../pace.ts";
import { type Session, unnamedSession } from "./session/session.ts";
import type { Workspace } from "./workspace.ts";

/** What one tool call has to work with. */
export interface Call {
  /** The name of the tool. */
  readonly tool: string;
  readonly workspace: Workspace;
  /** What is remembered of this caller. */
  readonly session: Session;
  readonly signal: AbortSignal;
  /** The most bytes of text that the result may carry. */
  readonly budget: number;
  /** Long loops await this, so that other calls can run and a cancel is noticed. */
  readonly pace: Pace;
  /** `total` is infinite if it is not known. */
  progress(done: number, total: number): void;
  /** Queues an update to the session. It runs in arrival order, and only if the call succeeds. */
  remember(update: () => void): void;
  /** Says that these arguments have no effect on this call, and why. A note names those that the caller really set. */
  ignore(names: readonly string[], reason: string): void;
  /** For a change to `paths` that is held up by another process. Later calls that cannot see those paths go ahead. */
  stepAside(paths: string[]): void;
  /** Set for a command such as `filewright undo`, which a person runs. */
  readonly isCommand?: boolean;
  /** Puts a form to the user, where the host can. */
  readonly ask?: Ask;
  /** Set under `--approve`. It throws unless the caller has agreed to just this, and the call may then be run again. */
  requireApproval?(proposal: Proposal): void;
  readonly trace: Trace;
}

/** What a call is about to do: write these files, or run a command. */
export interface Proposal {
  files: FileChange[];
  command?: string;
  /** Where the command would run. */
  cwd?: string;
}

/** The real paths that a call has met so far. */
export class Trace {
  /** The files and folders that it has read or searched. */
  readonly reading = new Set<string>();
  /** What it has set out to change. */
  changing: string[] | undefined;
  /** The files that it could see, and that the editor did not save. */
  readonly unsaved = new Set<string>();
}

/** Text, one choice or several, as MCP's elicitation schemas spell them. */
export type FormField = { title: string; description: string } & (
  | { type: "string"; enum?: string[] }
  | { type: "array"; items: { type: "string"; enum: string[] } }
);

export interface Form {
  message: string;
  fields: Record<string, FormField>;
}

export interface FormReply {
  action: "accept" | "decline" | "cancel";
  content: Record<string, unknown>;
}

/** A call may ask once, and before it has any effect: a stateless host runs it again from the start with the reply. */
export type Ask = (form: Form) => Promise<FormReply>;

/** For a change that has begun, and so must be finished. */
export function paceWithoutCancel({ progress }: Call): Pace {
  return createPace(new AbortController().signal, progress);
}

export function withoutCancel(call: Call): Call {
  return { ...call, signal: new AbortController().signal, pace: paceWithoutCancel(call) };
}

/** For work that a command does by itself, with no budget and nothing to cancel it. */
export function backgroundCall(
  tool: string,
  workspace: Workspace,
  { session = unnamedSession(tool), progress = () => {} }: { session?: string; progress?: Call["progress"] } = {},
): Call {
  const { signal } = new AbortController();
  const nothing = (): void => {};
  const unused = { remember: nothing, ignore: nothing, stepAside: nothing, budget: Number.POSITIVE_INFINITY };
  const pace = createPace(signal, progress);
  return {
    tool,
    workspace,
    session: workspace.sessions.named(session),
    signal,
    progress,
    pace,
    isCommand: true,
    trace: new Trace(),
    ...unused,
  };
}

/**
 * Stops waiting for `work` when the signal fires. It fails with the signal's reason if that is a `ToolError`, and with
 * `cancelled` otherwise. The work itself goes on.
 */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason instanceof ToolError ? signal.reason : cancelled());
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
