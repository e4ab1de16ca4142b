// How a change is put to the caller under `--approve`: as data on the direct interface, and as a form over MCP.
import type { ToolError } from "../errors.ts";
import { bytesOf, type Entry, sizeOf, withBytes } from "../files/entry.ts";
import { actionOf, codecOf, diffOf, type FileChange, withoutIncidentalFolders } from "../history/change.ts";
import { LIMITS, MIB } from "../limits.ts";
import { createPace, mapPaced } from "../pace.ts";
import { clip, firstBytes } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import { counted, quoted } from "../text/wording.ts";
import { type ApprovalRequest, type Approver, rejected } from "../tools/core/approvals.ts";
import { isRecord } from "../tools/core/arguments.ts";
import type { Ask, Form, FormReply } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { StatelessElicitor } from "./elicitation.ts";
import { askCaller } from "./requests.ts";
import type { Server } from "./server.ts";

export interface ProposedFile {
  path: string;
  /** Null unless the file moves. */
  old_path: string | null;
  action: ReturnType<typeof actionOf>;
  /** The whole text, or a symlink's target. Null where there is no file. */
  before: string | null;
  after: string | null;
  diff: string;
  /** Why the texts are null although there is a file, and the diff has no lines. */
  omitted?: "binary" | "too_large";
}

/** The params of `approve_change`. */
export interface ProposedChange {
  tool: string;
  session: string;
  files: ProposedFile[];
  /** What `bash` or `agent` would run. What it would change is not known, so `files` is empty. */
  command?: string;
}

/** The texts before and after the largest replacement. Only a folder's deletion or an undo can have more. */
const MAX_TEXT_BYTES = 2 * LIMITS.replaced_bytes;
/** MCP's official clients disconnect on a message over 10 MiB, and JSON escaping can turn one byte into six. */
const MAX_FORM_BYTES = MIB;
const MAX_FILES_NAMED = 200;
const MAX_REASON_CHARACTERS = 10_000;
const REFUSED = "The user did not approve this.";

/** `room` is how many bytes of text it may load. */
function describeFile(change: FileChange, room: number, roots: Roots): ProposedFile {
  const { oldPath, path } = change;
  const fits = sizeOf(change.before) + sizeOf(change.after) <= room;
  const load = (entry: Entry): Entry =>
    fits || entry.type !== "file" ? withBytes(entry) : { ...entry, bytes: undefined };
  const file = { ...change, before: load(change.before), after: load(change.after) };
  const codec = file.codec ?? codecOf(file);
  const contents = [file.before, file.after].filter(({ type }) => type === "file").map(bytesOf);
  const isBinary = contents.some((bytes) => bytes && codec.isBinary(bytes));
  const omitted = contents.includes(undefined) ? "too_large" : isBinary ? "binary" : undefined;
  const textOf = (entry: Entry): string | null => {
    if (entry.type === "symlink") return entry.target;
    return entry.type === "file" && entry.bytes && !omitted ? codec.decode(entry.bytes).replace(/^\ufeff/, "") : null;
  };
  return {
    path,
    old_path: oldPath === path ? null : oldPath,
    action: actionOf(file),
    before: textOf(file.before),
    after: textOf(file.after),
    diff: diffOf(file, { maxBytes: Number.POSITIVE_INFINITY, roots, symlinks: true }).diff,
    omitted,
  };
}

function describeFiles({ files }: ApprovalRequest, roots: Roots, signal: AbortSignal): Promise<ProposedFile[]> {
  let room = MAX_TEXT_BYTES;
  return mapPaced(withoutIncidentalFolders(files), createPace(signal), (change) => {
    const file = describeFile(change, room, roots);
    if (file.omitted !== "too_large") room -= sizeOf(change.before) + sizeOf(change.after);
    return file;
  });
}

function reasonIn({ reason }: Record<string, unknown>): string | undefined {
  return typeof reason === "string" && reason ? clip(reason, MAX_REASON_CHARACTERS) : undefined;
}

/** Asks by the request `approve_change`. Only `approved: true` is a yes. */
export function directApprover(server: Server, signal: AbortSignal): Approver {
  return {
    async ask(request) {
      const { tool, session, command } = request;
      const files = await describeFiles(request, server.runner.workspace.roots, signal);
      const params: ProposedChange = { tool, session, files, command };
      const { result, error } = await askCaller(server, "approve_change", params, signal);
      if (isRecord(result) && result.approved === true) return;
      if (isRecord(result) && result.approved === false) throw rejected(REFUSED, reasonIn(result));
      if (error !== undefined) throw rejected(`The caller failed to answer approve_change: ${quoted(error)}.`);
      if (result === undefined) throw rejected("The caller's input ended before it answered approve_change.");
      throw rejected('The answer to approve_change must be an object with "approved": true or false.');
    },
  };
}

function lineOf({ path, old_path, action, omitted }: ProposedFile, roots: Roots): string {
  const what = { created: "Create", changed: "Change", deleted: "Delete", moved: "Move" }[action];
  const why = omitted ? ` (${omitted === "binary" ? "binary" : "too large to show"})` : "";
  return `${what} ${old_path ? `${roots.show(old_path)} to ` : ""}${roots.show(path)}${why}`;
}

/** A form with no fields is a plain yes or no. The names come first, because a host may show only the start. */
async function approvalForm(request: ApprovalRequest, roots: Roots, signal: AbortSignal): Promise<Form> {
  const files = await describeFiles(request, roots, signal);
  const names = files.slice(0, MAX_FILES_NAMED).map((file) => lineOf(file, roots));
  if (files.length > names.length) names.push(`and ${counted(files.length - names.length, "more file")}`);
  const body = request.command ?? `${names.join("\n")}\n\n${files.map(({ diff }) => diff).join("")}`;
  const shown = firstBytes(body, MAX_FORM_BYTES);
  const cut = shown === body ? "" : " It is too long to show whole, so the end is cut off.";
  const what = request.command === undefined ? "make this change" : "run this";
  return { message: forTerminal(`May ${request.tool} ${what}?${cut}\n\n${shown}`.trimEnd()), fields: {} };
}

async function requireAccepted(asking: Promise<FormReply>): Promise<void> {
  const { action, content } = await asking.catch((error: ToolError) => {
    throw error.code === "unsupported" ? rejected("The host gave no valid answer to the request for approval.") : error;
  });
  if (action === "decline") throw rejected(REFUSED, reasonIn(content));
  if (action === "cancel") throw rejected("The request for approval was dismissed with no answer.");
}

/** Asks by elicitation, after a handshake. */
export function mcpApprover(ask: Ask | undefined, { runner }: Server, signal: AbortSignal): Approver {
  return {
    async ask(request) {
      if (!ask) throw rejected("--approve needs a host that can show forms (MCP elicitation). The user must drop it.");
      await requireAccepted(ask(await approvalForm(request, runner.workspace.roots, signal)));
    },
  };
}

/** In the stateless version the host repeats the call with the answer, which counts only for the change that it was to. */
export function statelessApprover(elicitor: StatelessElicitor, { runner }: Server, signal: AbortSignal): Approver {
  return {
    approved: elicitor.acceptedState,
    async ask(request) {
      await requireAccepted(elicitor.ask(await approvalForm(request, runner.workspace.roots, signal), request.key));
      throw rejected("The host accepted without sending back requestState, which says what was approved.");
    },
  };
}
