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
  progress(done: number, total: number): void;
  /** Queues an update to the session. It runs in arrival order, and only if the call succeeds. */
  remember(update: () => void): void;
  /** Puts a form to the user, where the host can. */
  readonly ask?: Ask;
}

export type Ask = (form: { message: string; schema: object }) => Promise<{
  action: "accept" | "decline" | "cancel";
  content?: Record<string, unknown>;
}>;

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
