import { describe, expect, test } from "bun:test";
import { MCP_CLIENTS, mcpClient } from "../support/host.ts";
import { scratch, until } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const options = (...labels) => labels.map((label) => ({ label, description: `About ${label}` }));
const single = {
  question: "Which store?",
  header: "Store",
  options: [{ label: "SQLite", description: "One file", preview: "open('a.db')\nrun()" }, ...options("Postgres")],
  multiSelect: false,
};
const multiple = {
  question: "Which systems?",
  header: "Systems",
  options: options("Linux", "Mac", "BSD"),
  multiSelect: true,
};
const ASK = { name: "ask_user_question", arguments: { questions: [single, multiple] } };
const INFO = { name: "test", version: "1" };

describe.each(MCP_CLIENTS)("with %s", (kind) => {
  const host = (respond) => mcpClient(kind, scratch({ a: "x\n" }), ["--enable", "workflow"], respond);

  test("choices, previews and free text go there and back, while other calls go on", async () => {
    const forms = [];
    const client = await host(async (form) => {
      forms.push(form);
      const { content } = await client.callTool({ name: "read_file", arguments: { file_path: "a" } });
      return { action: "accept", content: { q1_text: content[0].text.slice(-2), q2: ["BSD", "Linux"], q2_text: "" } };
    });
    expect((await client.callTool(ASK)).content[0].text).toBe(
      'The user answered.\nWhich store?\n  wrote: x$\nWhich systems?\n  chose "Linux", "BSD"',
    );
    expect(forms).toHaveLength(1);
    expect(forms[0].message).toContain("- SQLite: One file\n\n      open('a.db')\n      run()\n");
    expect(forms[0].requestedSchema.properties).toMatchObject({
      q1: { type: "string", title: "Store", enum: ["SQLite", "Postgres"] },
      q1_text: { type: "string" },
      q2: { type: "array", items: { enum: ["Linux", "Mac", "BSD"] } },
      q2_text: { type: "string" },
    });
  });

  test("a declined, cancelled or empty form is a result", async () => {
    const replies = [{ action: "decline" }, { action: "cancel" }, { action: "accept", content: { q1: "Postgres" } }];
    const client = await host(() => replies.shift());
    for (const expected of ["declined", "cancelled", 'chose "Postgres"\nWhich systems?\n  no answer']) {
      const { isError, content } = await client.callTool(ASK);
      expect([isError, content[0].text]).toEqual([undefined, expect.stringContaining(expected)]);
    }
  });

  test("a host with no elicitation is refused as its revision requires", async () => {
    const refusals = {
      "the handshake client": { isError: true, content: [{ text: expect.stringMatching(/^unsupported/) }] },
      "the 2026-07-28 client": { code: -32021, data: { requiredCapabilities: { elicitation: { form: {} } } } },
    };
    expect(await (await host()).callTool(ASK).catch((error) => error)).toMatchObject(refusals[kind]);
  });
});

describe("on the wire", () => {
  async function host(protocolVersion = "2025-11-25", elicitation = {}) {
    const { server } = serve({}, ["--enable", "workflow"]);
    await server.call("initialize", { protocolVersion, capabilities: { elicitation }, clientInfo: INFO });
    return {
      server,
      ask: () => server.text(ASK.name, ASK.arguments),
      async received() {
        await until(() => server.unsolicited.length > 0);
        return server.unsolicited.shift();
      },
      reply: ({ id }, body) => server.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...body })}\n`),
    };
  }

  test("2025-06-18, which has no arrays, gets a single choice for each pick", async () => {
    const { ask, received, reply } = await host("2025-06-18");
    const text = ask();
    const request = await received();
    const { properties } = request.params.requestedSchema;
    expect(Object.keys(properties)).toEqual(["q1", "q1_text", "q2", "q2_2", "q2_3", "q2_text"]);
    expect(properties.q2_3).toMatchObject({ type: "string", enum: ["Linux", "Mac", "BSD"] });
    reply(request, { result: { action: "accept", content: { q1: "Redis", q2: "Mac", q2_2: "Mac", q2_3: "BSD" } } });
    expect(await text).toEndWith('wrote: Redis\nWhich systems?\n  chose "Mac", "BSD"');
  });

  test("cancelling a call withdraws its own form and no other", async () => {
    const { server, ask, received, reply } = await host();
    const kept = ask();
    const first = await received();
    ask();
    const second = await received();
    server.notify("notifications/cancelled", { requestId: server.lastId });
    expect(await received()).toMatchObject({ method: "notifications/cancelled", params: { requestId: second.id } });
    reply(first, { result: { action: "decline" } });
    expect(await kept).toContain("declined");
  });

  test("the end of input takes a last reply, cancels the other forms, and lets the server exit", async () => {
    const { server, ask, received, reply } = await host();
    const texts = Promise.all([ask(), ask()]);
    const [first] = [await received(), await received()];
    reply(first, { result: { action: "decline" } });
    server.process.stdin.end();
    expect(await texts).toEqual([expect.stringContaining("declined"), expect.stringContaining("cancelled")]);
    expect(await server.exited).toBe(0);
  });

  test("a refusal, a broken reply, a host with only URL mode and the direct interface are unsupported", async () => {
    const { server, ask, received, reply } = await host();
    for (const body of [{ error: { code: -32601, message: "no" } }, { result: { action: "maybe" } }]) {
      const text = ask();
      reply(await received(), body);
      expect(await text).toStartWith("unsupported");
    }
    expect(await (await host("2025-11-25", { url: {} })).ask()).toStartWith("unsupported");
    expect((await server.fail(ASK.name, ASK.arguments)).code).toBe("unsupported");
  });

  test("bad questions are refused before anyone is asked", async () => {
    const { server } = await host();
    const changes = [
      { header: "thirteen long" },
      { options: options("a") },
      { options: options(..."abcde") },
      { options: options("a", "a") },
    ];
    for (const questions of [[], Array(5).fill(single), ...changes.map((change) => [{ ...single, ...change }])]) {
      expect(await server.text(ASK.name, { questions })).toStartWith("invalid_arguments: questions");
    }
    expect(server.unsolicited).toEqual([]);
  });
});
