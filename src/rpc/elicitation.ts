// MCP elicitation, by which a tool asks the user to fill in a form. It works differently in the protocol versions that
// start with a handshake (`Elicitor`) and in the stateless version (`StatelessElicitor`).
import { ResponseError } from "vscode-jsonrpc";
import { cancelled, ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";
import { isRecord } from "../tools/core/arguments.ts";
import type { Ask, Form, FormReply } from "../workspace/call.ts";
import { askCaller } from "./requests.ts";
import type { Server } from "./server.ts";

const METHOD = "elicitation/create";
const MISSING_CAPABILITY = -32021;
const FIRST_VERSION_WITH_MULTIPLE_CHOICE = "2025-11-25";

/**
 * Whether the host can show forms. An empty `elicitation: {}` means it can; one that lists modes may have only `url`.
 */
function supportsForms(capabilities: unknown): boolean {
  const modes = isRecord(capabilities) && capabilities.elicitation;
  return isRecord(modes) && ("form" in modes || !("url" in modes));
}

function paramsOf({ message, fields }: Form): object {
  return { message, requestedSchema: { type: "object", properties: fields } };
}

function parseReply(result: unknown): FormReply {
  const { action, content }: Record<string, unknown> = isRecord(result) ? result : {};
  if (action === "accept" || action === "decline" || action === "cancel") {
    return { action, content: isRecord(content) ? content : {} };
  }
  throw new ToolError("unsupported", "The host's reply to the form has no valid action. Ask in plain text instead.");
}

/**
 * Older protocol versions have no multiple-choice field. This replaces each such field with one single-choice field per
 * option, and joins the answers into a list again.
 */
function withoutMultipleChoice(ask: Ask): Ask {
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

/** After a handshake, the server sends the form to the host as a request, and the tool call waits for the reply. */
export class Elicitor {
  #host: { capabilities: unknown; protocolVersion: string } | undefined;

  constructor(private readonly server: Server) {}

  /** Records what the host declared in `initialize`. */
  setHost(capabilities: unknown, protocolVersion: string): void {
    this.#host = { capabilities, protocolVersion };
  }

  /** Returns the function with which one tool call asks the user, or undefined if the host cannot show forms. */
  askFor(signal: AbortSignal): Ask | undefined {
    if (!this.#host || !supportsForms(this.#host.capabilities)) return undefined;
    const ask: Ask = (form) => this.#request(form, signal);
    return this.#host.protocolVersion < FIRST_VERSION_WITH_MULTIPLE_CHOICE ? withoutMultipleChoice(ask) : ask;
  }

  async #request(form: Form, signal: AbortSignal): Promise<FormReply> {
    const { result = { action: "cancel" }, error } = await askCaller(this.server, METHOD, paramsOf(form), signal);
    if (error === undefined) return parseReply(result);
    throw new ToolError("unsupported", `The host refused the form: ${quoted(error)}. Ask in plain text instead.`);
  }
}

/**
 * In the stateless version, the call ends with the form as its result, and the host repeats the call with the user's
 * reply. So the tool runs twice, and the server keeps nothing in between.
 */
export class StatelessElicitor {
  /** Set when the tool was cancelled in order to show a form. The host gets this result, not the cancellation error. */
  inputRequired: object | undefined;
  /** Set when the tool was cancelled because the host shows no forms. This version makes that a protocol error. */
  missingCapability: ResponseError<object> | undefined;

  constructor(
    private readonly capabilities: unknown,
    private readonly responses: unknown,
    private readonly requestState: unknown,
  ) {}

  /** The `state` of the form that the user has accepted, if this call repeats one that showed it. */
  get acceptedState(): string | undefined {
    const { responses, requestState } = this;
    const isAccepted = isRecord(responses) && isRecord(responses.form) && responses.form.action === "accept";
    return isAccepted && typeof requestState === "string" ? requestState : undefined;
  }

  /** The host sends `state` back with the reply. */
  readonly ask = async (form: Form, state?: string): Promise<FormReply> => {
    const { capabilities, responses } = this;
    if (!supportsForms(capabilities)) {
      const message = "This call needs a host that can show forms (MCP elicitation). Ask in plain text instead.";
      const requiredCapabilities = { elicitation: { form: {} } };
      this.missingCapability = new ResponseError(MISSING_CAPABILITY, message, { requiredCapabilities });
      throw cancelled();
    }
    if (isRecord(responses) && "form" in responses) return parseReply(responses.form);
    const inputRequests = { form: { method: METHOD, params: paramsOf(form) } };
    this.inputRequired = { resultType: "input_required", inputRequests, requestState: state };
    throw cancelled();
  };
}
