// How a host is told to run `filewright hook`: by hooks in its settings, or by a plug-in.
import { orNothing } from "../../files/lookup.ts";
import { isRecord } from "../../tools/core/arguments.ts";
import { HOOKS } from "../hook-events.ts";
import { asList, asObject, editsFor, type KeyEdit, type KeyPath, Merged, plain, preset, valueAt } from "./merge.ts";

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The first copy of a large project can take minutes on a slow disk. */
const TIMEOUT_SECONDS = 600;
const OR_EXIT = " || exit 1";
const PLUGIN_HEADER =
  "// Records prompts, commands and edits in filewright's history. From `filewright config opencode`.";
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const WORD = new RegExp(String.raw`(?:${QUOTED.source}|[^\s'"\\])+`, "gs");

/** `$` stays outside the quotes because Gemini CLI expands `$NAME` even inside them, and `\` because fish reads it there. */
export function shellWord(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replace(/['$\\]/g, "'\\$&'")}'`;
}

function shellCommand({ command, args, env }: Launch): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${shellWord(value)}`);
  // Hosts block the prompt or the tool on some other statuses, such as the shell's for a binary that has been moved.
  return `${[...assignments, ...[command, ...args].map(shellWord)].join(" ")}${OR_EXIT}`;
}

/** What a hook runs, if that is `filewright hook` and nothing else. Any other hook is the user's. */
function launchOfHook(hook: unknown): Launch | undefined {
  const line = String(valueAt(hook, "command")).replace(OR_EXIT, "");
  if (!/filewright.* hook [a-z]/is.test(line) || /[;&|\n]/.test(line.replace(QUOTED, ""))) return undefined;
  const words = (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2$3"));
  const programAt = words.findIndex((word) => !/^\w+=/.test(word));
  const [command = "", ...args] = words.slice(programAt);
  const env = Object.fromEntries(words.slice(0, programAt).map((word) => word.split(/=(.*)/s)));
  return args.includes("hook") ? { command, args, env } : undefined;
}

function toolsOf(host: keyof typeof HOOKS): string[] {
  return [...HOOKS[host].shells, ...HOOKS[host].editors];
}

export interface FoundHook {
  /** The index of its group among those of its event, and its own in that group. */
  at: [group: number, hook: number];
  launch: Launch;
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Our hooks among the groups that an event has. */
export function hooksIn(groups: unknown): FoundHook[] {
  return itemsOf(groups).flatMap((group, index) =>
    itemsOf(valueAt(group, "hooks")).flatMap((hook, inner): FoundHook[] => {
      const launch = launchOfHook(hook);
      return launch ? [{ at: [index, inner], launch }] : [];
    }),
  );
}

/** Whether a hook, a group, an event or all the events hold our hooks and no others. */
function isOnlyOurs(value: unknown): boolean {
  if (launchOfHook(value)) return true;
  const inner = isRecord(value) ? (value.hooks ?? Object.values(value)) : value;
  return itemsOf(inner).length > 0 && itemsOf(inner).every(isOnlyOurs);
}

/** Our first hook is changed where it stands, since Codex knows the hooks that the user trusts by their places. */
function* eventEdits(groups: unknown[], wanted: HookGroup | undefined, path: KeyPath): Generator<KeyEdit> {
  const found = hooksIn(groups);
  const kept = wanted && found.shift();
  for (const { at } of found) yield { path: [...path, at[0], ...(isOnlyOurs(groups[at[0]]) ? [] : ["hooks", at[1]])] };
  if (!wanted) return;
  if (!kept) return yield { path: [...path, groups.length], value: plain(wanted) };
  const [index, inner] = kept.at;
  const group = groups[index];
  if (isOnlyOurs(group)) yield* editsFor(group, { matcher: wanted.matcher }, [...path, index]);
  yield* editsFor(valueAt(group, "hooks", inner), wanted.hooks[0], [...path, index, "hooks", inner]);
}

interface HookGroup {
  matcher?: string;
  hooks: { type: "command"; command: string; timeout: Merged }[];
}

/** The `hooks` setting, which has the same shape in these hosts. Without a launch, it takes our hooks out. */
export function hookSettings(host: "claude-code" | "codex" | "gemini", launch: Launch | undefined): Merged {
  const timeout = preset(host === "gemini" ? TIMEOUT_SECONDS * 1000 : TIMEOUT_SECONDS);
  const hooks: HookGroup["hooks"] | undefined = launch && [{ type: "command", command: shellCommand(launch), timeout }];
  // The anchors keep out our own tools, whose names end in `write_file` and `apply_patch`.
  const matcher = `^(${toolsOf(host).join("|")})$`;
  const events = Object.entries(HOOKS[host].events).map(([event, kind]) => {
    const group = hooks && (kind === "prompt" ? { hooks } : { matcher, hooks });
    const merge = (present: unknown, path: KeyPath): Iterable<KeyEdit> =>
      !group && isOnlyOurs(present) ? [{ path }] : eventEdits(asList(present, path), group, path);
    return [event, new Merged(group && [group], merge)];
  });
  const wanted = Object.fromEntries(events);
  return new Merged(hooks && wanted, (present, path) =>
    !hooks && isOnlyOurs(asObject(present, path)) ? [{ path }] : editsFor(present, wanted, path),
  );
}

export function isOurPlugin(text: string): boolean {
  return text.includes(PLUGIN_HEADER);
}

/** What a plug-in of ours runs. */
export function launchOfPlugin(text: string): Launch | undefined {
  const [command, args, env] = [
    /^const command = (.*);/m,
    /^const args = (.*);/m,
    /^const env = .*?env, \.{3}(.*) };/m,
  ].map((line) => orNothing(() => JSON.parse(line.exec(text)?.[1] ?? "")));
  return typeof command === "string" && Array.isArray(args) && env
    ? { command, args: args.map(String), env }
    : undefined;
}

/** It sends its events in the shape that the other hosts use. */
export function opencodePlugin({ command, args, env }: Launch): string {
  return `${PLUGIN_HEADER}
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
