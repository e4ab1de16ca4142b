// How a host is told to run `filewright hook`: by hooks in its settings, or by a plug-in.
import { orNothing } from "../../files/lookup.ts";
import { historyVariables } from "../../platform/home.ts";
import { isRecord } from "../../tools/core/arguments.ts";
import { HOOKS } from "../hook-events.ts";
import {
  asList,
  asObject,
  asWritten,
  editsFor,
  type KeyPath,
  Merged,
  preset,
  type SettingEdit,
  valueAt,
} from "./merge.ts";

export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export type HookHost = keyof typeof HOOKS;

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

/** What a shell's line runs, if that is one command. */
export function launchOfLine(line: string): Launch | undefined {
  if (/[;&|\n]/.test(line.replace(QUOTED, ""))) return undefined;
  const words = (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, "$1$2$3"));
  const programAt = words.findIndex((word) => !/^\w+=/.test(word));
  const [command = "", ...args] = words.slice(programAt);
  const env = Object.fromEntries(words.slice(0, programAt).map((word) => word.split(/=(.*)/s)));
  return programAt < 0 ? undefined : { command, args, env };
}

/** What a hook runs, if it is ours: `hook HOST` and nothing else, by filewright or after the variables that we set. */
function launchOfHook(hook: unknown, host: HookHost): Launch | undefined {
  const launch = launchOfLine(String(valueAt(hook, "command")).replace(OR_EXIT, ""));
  const at = launch?.args.indexOf("hook") ?? -1;
  if (!launch || at < 0 || launch.args[at + 1] !== host) return undefined;
  const isFilewright = at === 0 && /(^|\/)filewright$/.test(launch.command);
  return isFilewright || Object.keys(historyVariables()).every((name) => name in launch.env) ? launch : undefined;
}

function toolsOf(host: HookHost): string[] {
  return [...HOOKS[host].shells, ...HOOKS[host].editors];
}

/** A prompt has none. The anchors keep out our own tools, whose names end in `write_file` and `apply_patch`. */
function matcherOf(host: HookHost, event: string): string | undefined {
  return valueAt(HOOKS[host].events, event) === "prompt" ? undefined : `^(${toolsOf(host).join("|")})$`;
}

export interface FoundHook {
  /** The index of its group among those of its event, and its own in that group. */
  at: [group: number, hook: number];
  launch: Launch;
  /** Whether its type and its group's matcher are known to run it whenever ours would. */
  fires: boolean;
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Our hooks among the groups that an event has. */
export function hooksIn(groups: unknown, host: HookHost, event: string): FoundHook[] {
  return itemsOf(groups).flatMap((group, index) =>
    itemsOf(valueAt(group, "hooks")).flatMap((hook, inner): FoundHook[] => {
      const [launch, ours] = [launchOfHook(hook, host), matcherOf(host, event)];
      const matches = !ours || [ours, "*"].includes(String(valueAt(group, "matcher") || "*"));
      return launch ? [{ at: [index, inner], launch, fires: matches && valueAt(hook, "type") === "command" }] : [];
    }),
  );
}

/** Whether a hook, a group, an event or all the events hold our hooks and no others. */
function isOnlyOurs(value: unknown, host: HookHost): boolean {
  if (launchOfHook(value, host)) return true;
  const inner = itemsOf(isRecord(value) ? (value.hooks ?? Object.values(value)) : value);
  return inner.length > 0 && inner.every((each) => isOnlyOurs(each, host));
}

/**
 * Our first hook is changed where it stands, since Codex knows the hooks that the user trusts by their places. It moves
 * only if it would not fire there, and the matcher is also the user's.
 */
function* eventEdits(
  groups: unknown[],
  wanted: HookGroup | undefined,
  host: HookHost,
  path: KeyPath,
): Generator<SettingEdit> {
  const found = hooksIn(groups, host, String(path.at(-1)));
  const isAlone = ({ at }: FoundHook): boolean => isOnlyOurs(groups[at[0]], host);
  const kept = wanted && found.find((hook) => hook.fires || isAlone(hook));
  for (const hook of found.filter((each) => each !== kept))
    yield { path: [...path, hook.at[0], ...(isAlone(hook) ? [] : ["hooks", hook.at[1]])] };
  if (!wanted) return;
  if (!kept) return yield { path: [...path, groups.length], value: asWritten(wanted) };
  const [index, inner] = kept.at;
  if (isAlone(kept)) yield* editsFor(groups[index], { matcher: wanted.matcher }, [...path, index]);
  yield* editsFor(valueAt(groups[index], "hooks", inner), wanted.hooks[0], [...path, index, "hooks", inner]);
}

interface HookGroup {
  matcher?: string;
  hooks: { type: "command"; command: string; timeout: Merged }[];
}

/** The `hooks` setting, which has the same shape in these hosts. Without a launch, it takes our hooks out. */
export function hookSettings(host: "claude-code" | "codex" | "gemini", launch: Launch | undefined): Merged {
  const timeout = preset(host === "gemini" ? TIMEOUT_SECONDS * 1000 : TIMEOUT_SECONDS);
  const hooks: HookGroup["hooks"] | undefined = launch && [{ type: "command", command: shellCommand(launch), timeout }];
  const events = Object.keys(HOOKS[host].events).map((event) => {
    const group = hooks && { matcher: matcherOf(host, event), hooks };
    const merge = (present: unknown, path: KeyPath): Iterable<SettingEdit> =>
      !group && isOnlyOurs(present, host) ? [{ path }] : eventEdits(asList(present, path), group, host, path);
    return [event, new Merged(group && [group], merge)];
  });
  const wanted = Object.fromEntries(events);
  return new Merged(hooks && wanted, (present, path) =>
    !hooks && isOnlyOurs(asObject(present, path), host) ? [{ path }] : editsFor(present, wanted, path),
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
