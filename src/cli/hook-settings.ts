// How a host is told to run `filewright hook`: by hooks in its settings, or by a plug-in.
import { HOOKS } from "./hook-events.ts";

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The first copy of a large project can take minutes on a slow disk. */
const TIMEOUT_SECONDS = 600;

/** `$` stays outside the quotes because Gemini CLI expands `$NAME` even inside them, and `\` because fish reads it there. */
function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replace(/['$\\]/g, "'\\$&'")}'`;
}

function shellCommand({ command, args, env }: Launch): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  // Hosts block the prompt or the tool on some other statuses, such as the shell's for a binary that has been moved.
  return `${[...assignments, ...[command, ...args].map(shellWord)].join(" ")} || exit 1`;
}

function toolsOf(host: keyof typeof HOOKS): string[] {
  return [...HOOKS[host].shells, ...HOOKS[host].editors];
}

export interface HookGroup {
  matcher?: string;
  hooks: { type: "command"; command: string; timeout: number }[];
}

/** The `hooks` setting, which has the same shape in these hosts. */
export function hookSettings(host: "claude-code" | "codex" | "gemini", launch: Launch): Record<string, [HookGroup]> {
  const timeout = host === "gemini" ? TIMEOUT_SECONDS * 1000 : TIMEOUT_SECONDS;
  const hooks: HookGroup["hooks"] = [{ type: "command", command: shellCommand(launch), timeout }];
  // The anchors keep out our own tools, whose names end in `write_file` and `apply_patch`.
  const matcher = `^(${toolsOf(host).join("|")})$`;
  return Object.fromEntries(
    Object.entries(HOOKS[host].events).map(([event, kind]) => [
      event,
      [kind === "prompt" ? { hooks } : { matcher, hooks }],
    ]),
  );
}

/** It sends its events in the shape that the other hosts use. */
export function opencodePlugin({ command, args, env }: Launch): string {
  return `// Records prompts, commands and edits in filewright's history. From \`filewright config opencode\`.
import { spawn } from "node:child_process";

const command = ${JSON.stringify(command)};
const args = ${JSON.stringify(args)};
const env = { ...process.env, ...${JSON.stringify(env)} };
const tools = ${JSON.stringify(toolsOf("opencode"))};

export const Filewright = async ({ directory: cwd }) => {
  const send = (hook_event_name, session_id, fields) =>
    new Promise((done) => {
      const child = spawn(command, args, { env, stdio: ["pipe", "ignore", "ignore"], timeout: ${TIMEOUT_SECONDS * 1000} });
      child.on("error", done).on("close", done);
      child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name, session_id, cwd, ...fields }));
    }).catch(() => {});
  const sendTool = async (name, { tool, sessionID, callID }, tool_input) => {
    if (tools.includes(tool)) await send(name, sessionID, { tool_name: tool, tool_use_id: callID, tool_input });
  };
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await send("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\\n") });
    },
    "tool.execute.before": (call, output) => sendTool("tool.execute.before", call, output.args),
    "tool.execute.after": (call) => sendTool("tool.execute.after", call),
    // A tool that fails or is refused gets no tool.execute.after.
    event: async ({ event }) => {
      const part = event.type === "message.part.updated" ? event.properties.part : undefined;
      if (part?.state?.status === "error") await sendTool("tool.execute.after", part);
    },
  };
};`;
}
