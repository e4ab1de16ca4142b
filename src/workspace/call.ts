import { cancelled } from "../errors.ts";
import type { Pace } from "../text/source.ts";
import type { Workspace } from "./workspace.ts";

/** What one tool call has to work with. */
export interface Call {
  readonly workspace: Workspace;
  readonly signal: AbortSignal;
  /** The most bytes of text that the result may carry. */
  readonly budget: number;
  readonly pace: Pace;
  /** `total` is infinite where there is no telling. */
  progress(done: number, total: number): void;
  /** Queues an update to the session. It runs in arrival order, and only if the call succeeds. */
  remember(update: () => void): void;
  /** Puts a form to the user, where the host can. */
  readonly ask?: Ask;
}

/** Text, one choice or several, as MCP's elicitation schemas spell them. */
export type Field = { title: string; description: string } & (
  | { type: "string"; enum?: string[] }
  | { type: "array"; items: { type: "string"; enum: string[] } }
);

export interface Form {
  message: string;
  fields: Record<string, Field>;
}

export interface FormReply {
  action: "accept" | "decline" | "cancel";
  content: Record<string, unknown>;
}

/** A call may ask once, and before it has any effect: a stateless host runs it again from the start with the reply. */
export type Ask = (form: Form) => Promise<FormReply>;

const TURN_MS = 5;

export function createPace(signal: AbortSignal, progress: Call["progress"]): Pace {
  let turnEnds: number | undefined;
  return (done, total) => {
    if (signal.aborted) throw cancelled();
    turnEnds ??= performance.now() + TURN_MS;
    if (performance.now() < turnEnds) return undefined;
    turnEnds = undefined;
    progress(done, total);
    return new Promise((resolve) => setImmediate(resolve));
  };
}
