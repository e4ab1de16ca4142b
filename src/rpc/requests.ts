// The requests that the server sends to its caller, on either interface.
import { CancellationTokenSource } from "vscode-jsonrpc";
import { cancelled } from "../errors.ts";
import { abortable } from "../workspace/call.ts";
import type { Server } from "./server.ts";

/** The caller's `result`, or the message of its `error`. It has neither if the input ended first. */
export interface Reply {
  result?: unknown;
  error?: string;
}

/** How long to wait after the input ends, since a reply that came just before may still be in the connection's queue. */
const LAST_REPLY_GRACE_MS = 100;

/** Fails only if `signal` fires, and the caller is then told that no reply is needed. */
export async function askCaller(
  { connection, inputEnded }: Server,
  method: string,
  params: object,
  signal: AbortSignal,
): Promise<Reply> {
  if (signal.aborted) throw cancelled();
  if (inputEnded.aborted) return {};
  const { promise, resolve } = Promise.withResolvers<Reply>();
  const giveUp = (): unknown => setTimeout(resolve, LAST_REPLY_GRACE_MS, {});
  inputEnded.addEventListener("abort", giveUp);
  const cancellation = new CancellationTokenSource();
  connection.sendRequest(method, params, cancellation.token).then(
    (result) => resolve({ result }),
    ({ message }: Error) => resolve({ error: String(message) }),
  );
  try {
    // The library would go on waiting, but a caller need not reply to a cancelled request.
    return await abortable(promise, signal);
  } finally {
    if (signal.aborted) cancellation.cancel();
    inputEnded.removeEventListener("abort", giveUp);
  }
}
