// The settings that each host needs in order to start filewright, show the model its tools, run reads unasked and call
// the hooks.
import { hookSettings, type Launch, opencodePlugin } from "./hook-settings.ts";

export interface SetUpRequest {
  launch: Launch;
  /** How to run `filewright hook`, unless no history is kept. */
  hook?: Launch;
  /** The names of the tools that change nothing. */
  reads: string[];
  replaceBuiltins: boolean;
}

export interface SetUpFile {
  /** Relative to the project, or to the home folder if it starts with `~/`. */
  path: string;
  /** How to find a file that is in neither place. */
  where?: string;
  snippet: string;
}

export interface SetUp {
  /** The first is the one that lists the host's servers. */
  files: [SetUpFile, ...SetUpFile[]];
  /** Steps that no file can take for the user. */
  advice?: string[];
}

export interface Host {
  /**
   * How the root is chosen when the user names none.
   * - `inherited`: the host starts its servers in the project, so the working directory is right.
   * - `variable`: the host expands a variable to the project's folder.
   * - `fixed`: the host does neither, so the snippet names the current folder.
   */
  root: "inherited" | "variable" | "fixed";
  /** Set if it gives a hook's command to a shell. */
  runsHooksInShell?: true;
  setUp(request: SetUpRequest): SetUp;
}

/** Fields that are undefined are left out. */
function json(settings: object): string {
  return JSON.stringify(settings, null, 2);
}

function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (value instanceof Object) return `{ ${tomlFields(value).join(", ")} }`;
  // These values are written in TOML as in JSON, except that TOML requires DEL to be escaped.
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

function tomlFields(fields: object): string[] {
  return Object.entries(fields).map(([key, value]) => `${key} = ${tomlValue(value)}`);
}

function toml(header: string, fields: object): string {
  return [header, ...tomlFields(fields)].join("\n");
}

const claudeCode: Host = {
  root: "inherited",
  runsHooksInShell: true,
  setUp({ launch, hook, reads, replaceBuiltins }) {
    // Without `alwaysLoad`, the model sees only the tools' names until it searches for them.
    const server = { type: "stdio", ...launch, alwaysLoad: true };
    const allow = reads.map((name) => `mcp__filewright__${name}`);
    const deny = replaceBuiltins ? ["Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit"] : undefined;
    const hooks = hook && hookSettings("claude-code", hook);
    return {
      files: [
        { path: ".mcp.json", snippet: json({ mcpServers: { filewright: server } }) },
        { path: ".claude/settings.json", snippet: json({ permissions: { allow, deny }, hooks }) },
      ],
    };
  },
};

const claudeDesktop: Host = {
  root: "fixed",
  setUp: ({ launch, replaceBuiltins }) => ({
    files: [
      {
        path: "claude_desktop_config.json",
        where: "Settings > Developer > Edit Config",
        snippet: json({ mcpServers: { filewright: launch } }),
      },
    ],
    advice: replaceBuiltins ? ["--replace-builtins adds nothing: this file has no setting for other tools."] : [],
  }),
};

const cursor: Host = {
  root: "variable",
  setUp: ({ launch, replaceBuiltins }) => ({
    files: [{ path: ".cursor/mcp.json", snippet: json({ mcpServers: { filewright: { type: "stdio", ...launch } } }) }],
    advice: replaceBuiltins ? ["--replace-builtins adds nothing: ask for filewright's tools in a project rule."] : [],
  }),
};

const vscode: Host = {
  root: "variable",
  setUp: ({ launch, replaceBuiltins }) => ({
    files: [{ path: ".vscode/mcp.json", snippet: json({ servers: { filewright: { type: "stdio", ...launch } } }) }],
    advice: replaceBuiltins ? ["Turn the built-in file tools off under Configure Tools in the Chat view."] : [],
  }),
};

const zed: Host = {
  root: "fixed",
  setUp({ launch, reads, replaceBuiltins }) {
    const tools = Object.fromEntries(reads.map((name) => [`mcp:filewright:${name}`, { default: "allow" }]));
    const profile = { name: "filewright", tools: { terminal: true, fetch: true }, enable_all_context_servers: true };
    const agent = { tool_permissions: { tools }, profiles: replaceBuiltins ? { filewright: profile } : undefined };
    return {
      files: [
        { path: ".zed/settings.json", snippet: json({ context_servers: { filewright: launch } }) },
        { path: "~/.config/zed/settings.json", snippet: json({ agent }) },
      ],
      advice: replaceBuiltins
        ? ["To leave Zed's file tools out, choose the filewright profile in the Agent Panel."]
        : [],
    };
  },
};

const codex: Host = {
  root: "inherited",
  runsHooksInShell: true,
  setUp({ launch, hook, replaceBuiltins }) {
    // A deferred tool is hidden until the model searches for it. In code mode the model calls a tool from a script, and
    // gets only what the script prints: no images unless it forwards them, and JSON that may pass the host's limit.
    const server = { ...launch, omit_tools_from: ["deferred", "code_mode"], default_tools_approval_mode: "writes" };
    const tables = [toml("[mcp_servers.filewright]", server)];
    const advice: string[] = [];
    if (replaceBuiltins) {
      tables.push(toml("[features]", { shell_tool: false, view_image: false }));
      advice.push("Codex reads files with its shell, so this turns its shell off too.");
    }
    if (hook) {
      // An event names the folder in which its command runs, but the hook itself runs in the project.
      const args = hook.args.includes("--root") ? hook.args : [...hook.args, "--root", "."];
      const events = Object.entries(hookSettings("codex", { ...hook, args }));
      tables.push(...events.map(([event, [group]]) => toml(`[[hooks.${event}]]`, group)));
      advice.push("Codex skips the hooks until you trust them, with /hooks.");
    }
    return { files: [{ path: "~/.codex/config.toml", snippet: tables.join("\n\n") }], advice };
  },
};

/** These are class names, because excluding a name such as `read_file` would also exclude our tool of that name. */
const GEMINI_FILE_TOOLS = ["ReadFile", "ReadManyFiles", "WriteFile", "Edit", "Glob", "Grep", "RipGrep", "LS"].map(
  (name) => `${name}Tool`,
);

const gemini: Host = {
  root: "inherited",
  runsHooksInShell: true,
  setUp({ launch, hook, replaceBuiltins }) {
    const tools = replaceBuiltins ? { exclude: GEMINI_FILE_TOOLS } : undefined;
    const hooks = hook && hookSettings("gemini", hook);
    const rule = {
      mcpName: "filewright",
      toolName: "*",
      "toolAnnotations.readOnlyHint": true,
      decision: "allow",
      priority: 100,
    };
    return {
      files: [
        { path: "~/.gemini/settings.json", snippet: json({ mcpServers: { filewright: launch }, tools, hooks }) },
        { path: "~/.gemini/policies/filewright.toml", snippet: toml("[[rule]]", rule) },
      ],
      advice: ["Gemini CLI starts servers only in a folder that you have told it to trust."],
    };
  },
};

const opencode: Host = {
  root: "inherited",
  setUp({ launch: { command, args, env }, hook, replaceBuiltins }) {
    const server = { type: "local", command: [command, ...args], environment: env };
    const permission = replaceBuiltins ? { read: "deny", edit: "deny", grep: "deny", glob: "deny" } : undefined;
    const plugins = hook ? [{ path: ".opencode/plugins/filewright.js", snippet: opencodePlugin(hook) }] : [];
    return {
      files: [{ path: "opencode.json", snippet: json({ mcp: { filewright: server }, permission }) }, ...plugins],
    };
  },
};

export const HOSTS: Map<string, Host> = new Map(
  Object.entries({
    "claude-code": claudeCode,
    "claude-desktop": claudeDesktop,
    cursor,
    vscode,
    zed,
    codex,
    gemini,
    opencode,
  }),
);
