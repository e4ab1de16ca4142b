export const ERROR_CODES = [
  "invalid_arguments",
  "not_found",
  "outside_roots",
  "denied",
  "no_last_file",
  "unknown_match",
  "not_read",
  "stale_revision",
  "no_match",
  "ambiguous_match",
  "syntax_error",
  "already_exists",
  "nothing_to_undo",
  "rejected",
  "unsaved",
  "unsupported",
  "unreadable",
  "encoding",
  "too_large",
  "timeout",
  "cancelled",
  "network",
  "io_error",
  "internal_error",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** The one error type. Its message names the cause and the next step; `details` holds the same for programs. */
export class ToolError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }

  /** The same error, with the file that it is about among its details. */
  about(path: string): ToolError {
    return new ToolError(this.code, this.message, { ...this.details, path: this.details.path ?? path });
  }

  followedBy(remarks: string[]): ToolError {
    return new ToolError(this.code, [this.message, ...remarks].join(" "), this.details);
  }

  /** The same error, placed in a larger call: the edit of a batch, or the file of a patch. */
  within(place: string, details: Record<string, unknown> = {}): ToolError {
    return new ToolError(this.code, `${place}: ${this.message}`, { ...this.details, ...details });
  }
}

/** A mistake on the command line, which ends the process with status 2. */
export class UsageError extends Error {}

export function cancelled(): ToolError {
  return new ToolError("cancelled", "The call was cancelled.");
}

/** The `ENOENT`-style code of an error from the operating system. */
export function systemCode(error: unknown): string | undefined {
  const { code, message } = (error ?? {}) as { code?: unknown; message?: unknown };
  if (typeof code === "string" && /^E[A-Z0-9]+$/.test(code)) return code;
  // Some runtimes give the rarer errors, such as EFBIG, only as a number in the message.
  const number = /\(os error (\d+)\)/.exec(String(message))?.[1];
  return number && process.getBuiltinModule("node:util").getSystemErrorName(-Number(number));
}

const SYSTEM_ERRORS: Record<string, [code: ErrorCode, nextStep: string]> = {
  ENOENT: ["not_found", "Check the path."],
  ENOTDIR: ["not_found", "A part of the path is a file, not a folder."],
  EEXIST: ["already_exists", "Choose another name."],
  EACCES: ["denied", "The system refused; check the permissions."],
  EPERM: ["denied", "The system refused; check the permissions."],
  EROFS: ["denied", "The file system is read-only."],
  ENAMETOOLONG: ["invalid_arguments", "Use a shorter path."],
  ELOOP: ["io_error", "Symlinks in the path form a loop; mend or delete one."],
  ENOSPC: ["io_error", "Free some disk space and try again."],
  EDQUOT: ["io_error", "Free some of the disk quota and try again."],
  EFBIG: ["io_error", "The file would pass the size limit of this process or file system."],
};

export function toToolError(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof Error && error.name === "AbortError") return cancelled();
  const errno = systemCode(error);
  if (!errno) return new ToolError("internal_error", `${message}. This is a bug in filewright; please report it.`);
  const [code, nextStep] = SYSTEM_ERRORS[errno] ?? ["io_error", "Check the file and try again."];
  return new ToolError(code, `${message}. ${nextStep}`, { errno });
}

/** Names the file in an error from a change to many. An error with this path among its details names it already. */
export function withinFile(error: unknown, path: string, shown: string): unknown {
  return error instanceof ToolError && error.details.path !== path ? error.within(shown, { path }) : error;
}
