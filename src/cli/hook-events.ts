// What the events of each host's hooks mean for the history.
import * as v from "valibot";
import { sha256 } from "../platform/hash.ts";

export type HookEvent = {
  session: string;
  /** The project's folder, if the host says it. That is where it starts its servers. */
  root?: string;
  cwd?: string;
} & (
  | { kind: "prompt"; label: string }
  /** `key` pairs this with its `after` within a session. `label` never holds a file's contents. */
  | { kind: "before"; key: string; label: string }
  | { kind: "after"; key: string }
);

interface HostHooks {
  events: Record<string, HookEvent["kind"]>;
  /** The host's own tools that can change files. */
  shells: string[];
  editors: string[];
  /** Holds the project's folder. An event's cwd follows the shell's `cd`. */
  folderVariable?: string;
}

export const HOOKS = {
  "claude-code": {
    events: { UserPromptSubmit: "prompt", PreToolUse: "before", PostToolUse: "after", PostToolUseFailure: "after" },
    shells: ["Bash", "PowerShell"],
    editors: ["Edit", "Write", "NotebookEdit"],
    folderVariable: "CLAUDE_PROJECT_DIR",
  },
  codex: {
    events: { UserPromptSubmit: "prompt", PreToolUse: "before", PostToolUse: "after" },
    shells: ["Bash"],
    editors: ["apply_patch"],
  },
  gemini: {
    events: { BeforeAgent: "prompt", BeforeTool: "before", AfterTool: "after" },
    shells: ["run_shell_command"],
    editors: ["write_file", "replace"],
    folderVariable: "GEMINI_PROJECT_DIR",
  },
  opencode: {
    events: { "chat.message": "prompt", "tool.execute.before": "before", "tool.execute.after": "after" },
    shells: ["bash"],
    editors: ["edit", "write", "apply_patch"],
  },
} satisfies Record<string, HostHooks>;

/** A field that is missing, or of another type, is empty. */
const text = v.fallback(v.string(), "");

const EVENT = v.object({
  hook_event_name: v.string(),
  session_id: v.pipe(v.string(), v.nonEmpty()),
  cwd: text,
  prompt: text,
  tool_name: text,
  tool_use_id: text,
  /** Codex runs a patch that is given to its shell as an inner call, whose end must stand for the shell's. */
  parent_tool_use_id: text,
  tool_input: v.fallback(v.record(v.string(), v.unknown()), {}),
});

const TOOL_INPUT = v.object({ command: text, patchText: text, file_path: text, filePath: text, notebook_path: text });
const PATH_IN_PATCH = /(?<=^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ).+/gm;
/** Gemini CLI adds the files that a prompt mentions to its text. */
const ATTACHED_FILES = /\n--- Content from referenced files ---\n.*/s;

function editLabel(tool: string, input: v.InferOutput<typeof TOOL_INPUT>): string {
  const path = input.file_path || input.filePath || input.notebook_path;
  const paths = path ? [path] : ((input.patchText || input.command).match(PATH_IN_PATCH) ?? []);
  return [tool, ...paths].join(" ");
}

/** Undefined for an event that needs nothing done, such as a tool that only reads, or input of another shape. */
export function parseHookEvent(host: string, input: unknown): HookEvent | undefined {
  const hooks = new Map<string, HostHooks>(Object.entries(HOOKS)).get(host);
  const parsed = v.safeParse(EVENT, input);
  if (!hooks || !parsed.success) return undefined;
  const event = parsed.output;
  const kind = hooks.events[event.hook_event_name];
  const root = (hooks.folderVariable && process.env[hooks.folderVariable]) || undefined;
  const common = { session: event.session_id, root, cwd: event.cwd || undefined };
  if (kind === "prompt") return { ...common, kind, label: event.prompt.replace(ATTACHED_FILES, "") };

  const tool = event.tool_name;
  const isShell = hooks.shells.includes(tool);
  if (!isShell && !hooks.editors.includes(tool)) return undefined;
  const fields = v.parse(TOOL_INPUT, event.tool_input);
  const label = isShell ? fields.command || tool : editLabel(tool, fields);
  // Gemini CLI gives no id. The rest of the input is left out, because the user may alter an edit while approving it.
  const key = event.parent_tool_use_id || event.tool_use_id || sha256(Buffer.from(label));
  if (kind === "before" && !event.parent_tool_use_id) return { ...common, kind, key, label };
  return kind === "after" ? { ...common, kind, key } : undefined;
}
