// How a change is put to the caller under `--approve`: as data on the direct interface, and as a form over MCP.
import type { ToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import { createPace } from "../pace.ts";
import { clip, firstBytes } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { type ApprovalRequest, type Approver, rejected } from "../tools/core/approvals.ts";
import { isRecord } from "../tools/core/arguments.ts";
import type { Ask, Form, FormReply } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { StatelessElicitor } from "./elicitation.ts";
import { describeFiles, type ProposedFile } from "./proposed-files.ts";
import { askCaller } from "./requests.ts";
import type { Server } from "./server.ts";

/** The params of `approve_change`. */
export interface ProposedChange {
  tool: string;
  session: string;
  files: ProposedFile[];
  /** What `bash` or `agent` would run, and where. What it would change is not known, so `files` is empty. */
  command?: string;
  cwd?: string;
}

/** MCP's official clients disconnect on a message over 10 MiB, and JSON escaping can turn one byte into six. */
const MAX_FORM_BYTES = MIB;
const MAX_REASON_CHARACTERS = 10_000;
const REFUSED = "The user did not approve this.";

function reasonIn({ reason }: Record<string, unknown>): string | undefined {
  return typeof reason === "string" && reason ? clip(reason, MAX_REASON_CHARACTERS) : undefined;
}

/** Asks by the request `approve_change`. Only `approved: true` is a yes. */
export function directApprover(server: Server, signal: AbortSignal): Approver {
  return {
    async ask(request) {
      const { tool, session, command, cwd } = request;
      const files = await describeFiles(request.files, server.runner.workspace.roots, createPace(signal));
      const params: ProposedChange = { tool, session, files, command, cwd };
      const { result, error } = await askCaller(server, "approve_change", params, signal);
      if (isRecord(result) && result.approved === true) return;
      if (isRecord(result) && result.approved === false) throw rejected(REFUSED, reasonIn(result));
      if (error !== undefined) throw rejected(`The caller failed to answer approve_change: ${quoted(error)}.`);
      if (result === undefined) throw rejected("The caller's input ended before it answered approve_change.");
      throw rejected('The answer to approve_change must be an object with "approved": true or false.');
    },
  };
}

function lineOf({ path, old_path, action, omitted, notes = [] }: ProposedFile, roots: Roots): string {
  const what = { created: "Create", changed: "Change", deleted: "Delete", moved: "Move" }[action];
  const remarks = [...(omitted ? [omitted === "binary" ? "binary" : "too large to show"] : []), ...notes];
  const name = `${old_path ? `${roots.show(old_path)} to ` : ""}${roots.show(path)}`;
  return `${what} ${name}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}`;
}

/** A form with no fields is a plain yes or no. The names come first, because a host may show only the start. */
async function approvalForm(request: ApprovalRequest, roots: Roots, signal: AbortSignal): Promise<Form> {
  const { tool, command, cwd } = request;
  const files = await describeFiles(request.files, roots, createPace(signal));
  const names = files.map((file) => lineOf(file, roots));
  const body = command ?? `${names.join("\n")}\n\n${files.map(({ diff }) => diff).join("")}`;
  const shown = firstBytes(body, MAX_FORM_BYTES);
  const cut = shown === body ? "" : " It is too long to show whole, so the end is cut off.";
  const what = command === undefined ? "make this change" : `run this in ${cwd}`;
  return { message: forTerminal(`May ${tool} ${what}?${cut}\n\n${shown}`.trimEnd()), fields: {} };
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

/** In the stateless version the host repeats the call with the answer, which counts only for the change that was shown. */
export function statelessApprover(elicitor: StatelessElicitor, { runner }: Server, signal: AbortSignal): Approver {
  return {
    approved: elicitor.acceptedState,
    async ask(request) {
      await requireAccepted(elicitor.ask(await approvalForm(request, runner.workspace.roots, signal), request.key));
      throw rejected("The host accepted without sending back requestState, which says what was approved.");
    },
  };
}
