// How long we wait for servers.
import { numberFromEnv } from "../platform/runtime.ts";

/** How long the reply to a change waits for its check. */
export const CHECK_WAIT_MS: number = numberFromEnv("FILEWRIGHT_LSP_CHECK_MS", 2000);
/** How long a tool waits that has nothing to give without the server's answer. */
export const ANSWER_WAIT_MS: number = numberFromEnv("FILEWRIGHT_LSP_ANSWER_MS", 30_000);
/** A server that has had no question for this long is stopped. */
export const IDLE_MS: number = numberFromEnv("FILEWRIGHT_LSP_IDLE_MS", 10 * 60_000);
