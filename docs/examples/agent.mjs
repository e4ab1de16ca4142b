// A coding agent for the working directory. It asks before each change, and /rewind takes the last turn back.
// Usage: ANTHROPIC_API_KEY=… node agent.mjs
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import { connect } from "filewright/client";

const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const nextLine = async () => (await input.next()).value;
// A control character could hide a part of a diff.
const show = (text) => console.log(String(text).replace(/[^\P{Cc}\n\t]/gu, "?"));

async function approve({ files, command, cwd }) {
  for (const { before, after, diff, ...file } of files) show(`${JSON.stringify(file)}\n${diff}`);
  show(`${command ? `In ${cwd}: ${command}\n` : ""}Type y to allow this, or say why not.`);
  const answer = await nextLine();
  return { approved: answer === "y", reason: answer };
}

const filewright = await connect({ args: ["--enable", "shell", "--style", "plain"], approve });
const { instructions: system, tools } = await filewright.tool_definitions({ format: "anthropic" });
const [anthropic, model] = [new Anthropic(), process.env.MODEL ?? "claude-sonnet-5-6"];
const [messages, turns] = [[], []];
let session = randomUUID();

async function resultOf({ id, name, input }) {
  const { text, images, is_error } = await filewright.run_tool({ name, arguments: input, session });
  const sources = images.map(({ mime_type, data }) => ({ type: "base64", media_type: mime_type, data }));
  const content = [{ type: "text", text }, ...sources.map((source) => ({ type: "image", source }))];
  return { type: "tool_result", tool_use_id: id, is_error, content };
}

async function takeTurn(prompt) {
  turns.push({ start: messages.length, ...(await filewright.changes({ action: "checkpoint", label: prompt })) });
  for (let content = prompt; content.length > 0; ) {
    messages.push({ role: "user", content });
    const reply = await anthropic.messages.create({ model, max_tokens: 16_000, system, tools, messages });
    if (reply.content.length > 0) messages.push({ role: "assistant", content: reply.content });
    content = [];
    for (const block of reply.content) if (block.type === "text") show(block.text);
    for (const block of reply.content) if (block.type === "tool_use") content.push(await resultOf(block));
  }
}

async function rewind({ step, start }) {
  const undo = { action: "undo", since: step, who: "agents" };
  const { text, is_error, result } = await filewright.run_tool({ name: "changes", arguments: undo });
  show(text);
  if (is_error && result.code !== "nothing_to_undo") return;
  // The model forgets what it read in that turn, so the server must too.
  [messages.length, turns.length, session] = [start, turns.length - 1, randomUUID()];
}

show("Type a task, or /rewind.");
for (let line = await nextLine(); line !== undefined; line = await nextLine()) {
  if (line === "/rewind" && turns.length > 0) await rewind(turns.at(-1));
  else if (line !== "/rewind" && line.trim()) await takeTurn(line).catch(show);
}
await filewright.close();
