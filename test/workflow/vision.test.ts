// The stand-in follows OpenAI's reference for POST /chat/completions.
import { expect, test } from "bun:test";
import { json as jsonBody } from "node:stream/consumers";
import { cornered, png } from "../formats/support.ts";
import { scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { html, json, redirect, site } from "../web/support.ts";

const PATH = "/v1/chat/completions";
const KEY = "sk-secret";
const ASK = { file_path: "a.png", question: "What colour is the café?" };
const completion = (message, finish_reason = "stop") =>
  json({
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", ...message }, finish_reason }],
  });

async function seeing(route, { args = [], env = { FILEWRIGHT_VISION_KEY: KEY } } = {}) {
  const bodies = [];
  const endpoint = await site({
    async [PATH](request, response) {
      bodies.push({ method: request.method, ...(await jsonBody(request)) });
      route(request, response);
    },
  });
  const options = [
    "--enable",
    "workflow,shell",
    "--vision-url",
    `${endpoint.origin}/v1/`,
    "--vision-model",
    "eye",
    ...args,
  ];
  const { server } = serve({ "a.png": png(cornered(8, 8)), "a.txt": "text\n" }, options, { env });
  return { server, bodies, requests: endpoint.requests };
}

test("the question and the picture that a read gives go to the endpoint, and only the answer comes back", async () => {
  const { server, bodies, requests } = await seeing(completion({ content: "Red." }));
  expect(await server.call("inspect_image", ASK)).toEqual({ answer: "Red.", notes: [] });
  expect((await server.fail("delete_file", { file_path: "a.png" })).code).toBe("not_read");
  const [{ data }] = (await server.call("read_file", { file_path: "a.png" })).images;
  const content = [
    { type: "text", text: ASK.question },
    { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
  ];
  expect(bodies).toEqual([{ method: "POST", model: "eye", messages: [{ role: "user", content }] }]);
  expect(requests[0].headers).toMatchObject({ authorization: `Bearer ${KEY}`, "content-type": "application/json" });
  expect((await server.call("bash", { command: "env" })).output).not.toContain(KEY);
});

test("no key is sent if there is none, and an answer that is cut says so", async () => {
  const { server, requests } = await seeing(completion({ content: "é".repeat(900) }, "length"), { env: {} });
  const { answer, notes } = await server.call("inspect_image", { ...ASK, max_output_bytes: 101 });
  expect([answer, notes.length]).toEqual(["é".repeat(50), 2]);
  expect(requests[0].headers.authorization).toBeUndefined();
});

test("nothing is sent of a file that is no image, or is denied", async () => {
  const { server, requests } = await seeing(completion({ content: "" }), { args: ["--deny", "*.png"] });
  expect((await server.fail("inspect_image", ASK)).code).toBe("denied");
  expect((await server.fail("inspect_image", { ...ASK, file_path: "a.txt" })).code).toBe("unsupported");
  expect(requests).toEqual([]);
});

test.each([
  [/401.*Incorrect key \[key].*FILEWRIGHT_VISION_KEY/, json({ error: { message: `Incorrect key ${KEY}` } }, {}, 401)],
  [/404.*no model.*--vision-model/, json({ error: { message: "no model" } }, {}, 404)],
  [/429.*Try again after/, json({}, { "retry-after": "5" }, 429)],
  [/Redirects are not followed/, redirect("/elsewhere", 307)],
  [/OpenAI-compatible/, html("<p>Hello")],
  [/OpenAI-compatible/, json({ choices: [] })],
  [/no answer.*I cannot/, completion({ content: null, refusal: "I cannot" })],
  [/connection closed/, (request) => request.socket.destroy()],
])("an endpoint's failure is named: %s", async (message, route) => {
  const { server, requests } = await seeing(route);
  expect(await server.fail("inspect_image", ASK)).toMatchObject({
    code: "network",
    message: expect.stringMatching(message),
  });
  expect(requests).toHaveLength(1);
});

test.each([
  [["--vision-model", "eye"], "both"],
  [["--vision-model", "eye", "--vision-url", "localhost"], "http or https"],
])("%j is refused at the start", (args, cause) => {
  expect(run(scratch(), ["--enable", "workflow", ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(cause),
  });
});
