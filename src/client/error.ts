import type { ErrorCode } from "./tools.ts";

/** A failed call. `code` is the server's, or `disconnected` if the server did not start or has gone. */
export class FilewrightError extends Error {
  override readonly name = "FilewrightError";

  constructor(
    readonly code: ErrorCode | "disconnected",
    message: string,
    /** What goes with the code, such as the `diff` of a `stale_revision`. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}
