// The ways that MCP lets a tool put a form to the user.
import { cancelled, ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";
import { isRecord } from "../tools/arguments.ts";
import type { Ask, Form, FormReply } from "../workspace/call.ts";
import type { Server } from "./face.ts";

const METHOD = "elicitation/create";
const FIRST_REVISION_WITH_LISTS = "2025-11-25";
/** A reply that came just before the end of input is still in the connection's queue. */
const LAST_REPLY_MS = 100;

/** A bare `elicitation: {}` means forms. A host that names its modes may have only `url`. */
function showsForms(capabilities: unknown): boolean {
  const modes = isRecord(capabilities) && capabilities.elicitation;
  return isRecord(modes) && ("form" in modes || !("url" in modes));
}

function paramsOf({ message, fields }: Form): object {
  return { message, requestedSchema: { type: "object", properties: fields } };
}

function replyOf(result: unknown): FormReply {
  const { action, content }: Record<string, unknown> = isRecord(result) ? result : {};
  if (action === "accept" || action === "decline" || action === "cancel") {
    return { action, content: isRecord(content) ? content : {} };
  }
  throw new ToolError("unsupported", "The host's reply to the form has no valid action. Ask in plain text instead.");
}

/** For a revision with no multiple choice: such a field becomes a single choice for each item that it could hold. */
function withoutLists(ask: Ask): Ask {
  return async ({ message, fields }) => {
    const singles: Form["fields"] = {};
    const partsOf = new Map<string, string[]>();
    for (const [name, field] of Object.entries(fields)) {
      if (field.type !== "array") {
        singles[name] = field;
        continue;
      }
      const parts = field.items.enum.map((_, index) => (index === 0 ? name : `${name}_${index + 1}`));
      partsOf.set(name, parts);
      for (const part of parts) {
        singles[part] = { ...field.items, title: field.title, description: part === name ? field.description : "Also" };
      }
    }
    const { action, content } = await ask({ message, fields: singles });
    for (const [name, parts] of partsOf) content[name] = parts.flatMap((part) => content[part] ?? []);
    return { action, content };
  };
}

/** In the handshake revisions the server sends a request of its own, and the call waits for the reply. */
export class Elicitor {
  #host: { capabilities: unknown; revision: string } | undefined;
  /** The connection numbers its requests from 0 without telling, and nothing else sends any. */
  #nextId = 0;

  constructor(private readonly server: Server) {}

  greeted(capabilities: unknown, revision: string): void {
    this.#host = { capabilities, revision };
  }

  /** Undefined if the host shows no forms. */
  askFor(signal: AbortSignal): Ask | undefined {
    if (!this.#host || !showsForms(this.#host.capabilities)) return undefined;
    const ask: Ask = (form) => this.#request(form, signal);
    return this.#host.revision < FIRST_REVISION_WITH_LISTS ? withoutLists(ask) : ask;
  }

  #request(form: Form, signal: AbortSignal): Promise<FormReply> {
    const { connection, inputEnded } = this.server;
    return new Promise<unknown>((resolve, reject) => {
      if (signal.aborted) throw cancelled();
      const requestId = this.#nextId++;
      signal.addEventListener("abort", () => {
        connection.sendNotification("notifications/cancelled", { requestId });
        reject(cancelled());
      });
      inputEnded.then(() => setTimeout(resolve, LAST_REPLY_MS, { action: "cancel" }));
      connection.sendRequest(METHOD, paramsOf(form)).then(resolve, ({ message }: Error) => {
        reject(
          new ToolError("unsupported", `The host refused the form: ${quoted(message)}. Ask in plain text instead.`),
        );
      });
    }).then(replyOf);
  }
}

/**
 * In the stateless revision the call ends with the form as its result, and the host makes it again with the reply. So
 * the tool runs twice, and nothing is kept in between.
 */
export class RoundTrip {
  /** Undefined if the host shows no forms. */
  readonly ask: Ask | undefined;
  /** Set once the tool has been stopped at a form: the call's result, in place of that failure. */
  inputRequired: object | undefined;

  constructor(capabilities: unknown, responses: unknown) {
    if (!showsForms(capabilities)) return;
    this.ask = async (form) => {
      if (isRecord(responses) && "form" in responses) return replyOf(responses.form);
      const inputRequests = { form: { method: METHOD, params: paramsOf(form) } };
      this.inputRequired = { resultType: "input_required", inputRequests };
      throw cancelled();
    };
  }
}
