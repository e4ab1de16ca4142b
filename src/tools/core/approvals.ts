// `--approve`. A call that would write is run twice. The first run stops just before the write, and the caller is asked.
// The second goes through only if it would write the very same. So nothing is held while a person makes up their mind,
// and every check is made again afterwards.
import { setTimeout as sleep } from "node:timers/promises";
import { type ErrorCode, ToolError, toToolError } from "../../errors.ts";
import { identityOf, modeOf } from "../../files/entry.ts";
import { type FileChange, isFolderMove } from "../../history/change.ts";
import { hashOfJson } from "../../platform/hash.ts";
import { abortable, type Proposal } from "../../workspace/call.ts";
import type { Session } from "../../workspace/session/session.ts";
import { type ToolResult, withFirstNotes } from "./tool.ts";

export interface ApprovalRequest extends Proposal {
  tool: string;
  session: string;
  /** Tells this proposal from any other. */
  key: string;
}

export interface Approver {
  /** Resolves once the caller has agreed. Anything else is an error. */
  ask(request: ApprovalRequest): Promise<void>;
  /** The key of what the caller has agreed to already, if it is repeating the call with its answer. */
  approved?: string;
}

interface CallToApprove {
  tool: string;
  session: Session;
  signal: AbortSignal;
  onlyReads: boolean;
  approver: Approver | undefined;
  /** Runs the tool in its turn. It calls `check` just before it writes. */
  attempt(check: (proposal: Proposal) => void): Promise<ToolResult>;
}

/** A caller may read in order to decide, so a read cannot wait for an answer for long. */
const READ_WAITS_MS = 1000;
const STILL_WAITING = "An earlier change is still waiting for approval, so this does not show it.";
/** The first run did not meet these, so in the second they mean that the files have changed. */
const SIGNS_OF_CHANGE: ErrorCode[] = [
  "not_found",
  "not_read",
  "no_match",
  "ambiguous_match",
  "already_exists",
  "nothing_to_undo",
];

export function rejected(cause: string, reason?: string): ToolError {
  return new ToolError("rejected", `${cause} Nothing was changed.${reason ? ` The reason: ${reason}` : ""}`, {
    reason,
  });
}

function digestOf(value: unknown): string {
  return hashOfJson(value).slice(0, 16);
}

function digestOfFile(file: FileChange): string {
  const { oldPath, path, before, after } = file;
  // A folder has no revision, but its times tell whether it still has the same entries.
  const folder = isFolderMove(file) && "inode" in before && before.inode?.state;
  return digestOf([oldPath, path, folder, ...[before, after].flatMap((entry) => [identityOf(entry), modeOf(entry)])]);
}

/** It has a part for each file, so that the one which differs can be named. */
function keyOf({ files, command, cwd }: Proposal): string {
  return command === undefined ? files.map(digestOfFile).sort().join(" ") : digestOf([command, cwd]);
}

function changedDuringApproval(next: string, details: Record<string, unknown>): ToolError {
  const message = `A file changed while this waited for approval, so nothing was written. ${next}`;
  return new ToolError("stale_revision", message, details);
}

function refuse(): never {
  throw rejected("This has not been approved.");
}

/** What the first run would write, or its result if that is nothing. */
async function propose({ attempt }: CallToApprove): Promise<Proposal | ToolResult> {
  let proposed: Proposal | undefined;
  try {
    return await attempt((proposal) => {
      proposed = proposal;
      refuse();
    });
  } catch (error) {
    if (proposed) return proposed;
    throw error;
  }
}

async function carryOut({ attempt }: CallToApprove, approved: string): Promise<ToolResult> {
  try {
    return await attempt((proposal) => {
      if (keyOf(proposal) === approved) return;
      if (proposal.cwd) {
        const message = `The working directory became ${proposal.cwd} while this waited for approval, so nothing was run.`;
        throw new ToolError("stale_revision", `${message} Check the command, and send it again.`);
      }
      const digests = new Set(approved.split(" "));
      const paths = proposal.files.filter((file) => !digests.has(digestOfFile(file))).map(({ oldPath }) => oldPath);
      throw changedDuringApproval("Read it again, and repeat the call.", { path: paths[0], paths });
    });
  } catch (thrown) {
    const error = toToolError(thrown);
    throw SIGNS_OF_CHANGE.includes(error.code) ? changedDuringApproval(error.message, error.details) : error;
  }
}

/** Keeps each session's calls in order while one of them waits for an answer. Other sessions do not wait. */
export class Approvals {
  /** Settles when each of the session's calls so far has ended, or has its last run in the queue. */
  readonly #queued = new WeakMap<Session, Promise<unknown>>();

  async run(call: CallToApprove): Promise<ToolResult> {
    const { tool, session, signal, approver } = call;
    const earlier = this.#queued.get(session) ?? Promise.resolve();
    const queued = Promise.withResolvers<void>();
    this.#queued.set(
      session,
      earlier.then(() => queued.promise),
    );
    try {
      if (call.onlyReads) {
        const tooLong = sleep(READ_WAITS_MS, [STILL_WAITING], { ref: false });
        const notes = await abortable(Promise.race([earlier.then(() => []), tooLong]), signal);
        // Neither `return` is awaited, so later calls go on as soon as this run is in the queue.
        return call.attempt(refuse).then(
          (result) => withFirstNotes(result, notes),
          (error) => Promise.reject(toToolError(error).followedBy(notes)),
        );
      }
      await abortable(earlier, signal);
      let key = approver?.approved;
      if (key === undefined) {
        const outcome = await propose(call);
        if ("notes" in outcome) return outcome;
        if (!approver) throw rejected("--approve is on, and there is no one to ask. Drop it, or use dry_run.");
        key = keyOf(outcome);
        await approver.ask({ ...outcome, tool, session: session.name, key });
      }
      return carryOut(call, key);
    } finally {
      queued.resolve();
    }
  }
}
