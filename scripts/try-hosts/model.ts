// A scripted model on loopback. It makes the given tool calls one a turn, and keeps what the host sends it.
import type { Json } from "../../test/support/client.ts";

export interface ToolCall {
  name: string;
  /** Text is for a tool that takes no JSON, such as Codex's for scripts. */
  args: object | string;
}

/** One maker's streaming API. */
export interface Api {
  /** The names of the tools that a request offers with their schemas. */
  toolsIn(request: Json): string[];
  /** The server-sent events of a reply that makes a call, or that ends the conversation if there is none. */
  reply(call: ToolCall | undefined, id: string): Json[];
}

export const ANTHROPIC: Api = {
  toolsIn: ({ tools = [] }) => tools.flatMap(({ name, defer_loading }: Json) => (defer_loading ? [] : name)),
  reply(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return [
      {
        type: "message_start",
        message: { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** A tool in a namespace is named `NAMESPACE.TOOL` here. */
export const OPENAI_RESPONSES: Api = {
  toolsIn: ({ tools = [], input = [] }) =>
    [...tools, ...input.flatMap((item: Json) => item.tools ?? [])].flatMap(
      ({ name, type, tools: members }: Json) =>
        members?.map((member: Json) => `${name}.${member.name}`) ?? name ?? type,
    ),
  reply(call, id) {
    const [name, namespace] = call?.name.split(".").reverse() ?? [];
    const input =
      typeof call?.args === "string"
        ? { type: "custom_tool_call", input: call.args }
        : { type: "function_call", arguments: JSON.stringify(call?.args) };
    const item = call
      ? { ...input, call_id: id, namespace, name }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};

export const GEMINI: Api = {
  toolsIn: ({ tools = [] }) =>
    tools.flatMap((tool: Json) => tool.functionDeclarations ?? []).map(({ name }: Json) => name),
  reply: (call) => [
    {
      candidates: [
        {
          content: { role: "model", parts: [call ? { functionCall: call } : { text: "Done." }] },
          finishReason: "STOP",
        },
      ],
    },
  ],
};

export interface Model extends Disposable {
  url: string;
  /** The requests of the conversation. The one at index N + 1 carries the result of call N. */
  turns: Json[];
}

export function startModel(api: Api, calls: ToolCall[]): Model {
  const turns: Json[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method !== "POST" || /count_?tokens/i.test(request.url)) return new Response("", { status: 404 });
      const body = await request.json();
      // Hosts also ask for such things as a title. Those requests offer no tools.
      const call = api.toolsIn(body).length > 0 ? calls[turns.push(body) - 1] : undefined;
      const events = api
        .reply(call, `call_${turns.length}`)
        .map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
    },
  });
  return { url: server.url.origin, turns, [Symbol.dispose]: () => void server.stop(true) };
}
