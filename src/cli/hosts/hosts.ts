// The settings that each host needs in order to start filewright, show the model its tools, run reads unasked and call
// the hooks.
import { join } from "node:path";
import { UsageError } from "../../errors.ts";
import { system } from "../../platform/system.ts";
import { quoted } from "../../text/wording.ts";
import { hookSettings, type Launch, opencodePlugin } from "./hook-settings.ts";
import { asObject, editsFor, including, Merged, preset, valueAt, WrongType } from "./merge.ts";
import { claudeDesktopFolder, codexFolder, type FileLocation, geminiFolder, zedFolder } from "./places.ts";
import type { JsonExtension } from "./settings-file.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: the host expands it
export const PROJECT_VARIABLE = "${workspaceFolder}";

export interface SetUpRequest {
  launch: Launch;
  /** How to run `filewright hook`, unless no history is kept. */
  hook?: Launch;
  /** The names of the tools that change nothing. */
  reads: string[];
  replaceBuiltins: boolean;
}

export interface SettingsOfFile extends FileLocation {
  /** As `editsFor` takes them. */
  settings: object;
  rejects?: JsonExtension[];
}

export interface PluginFile extends FileLocation {
  /** Undefined if there is to be none. */
  plugin: string | undefined;
}

export type SetUpFile = SettingsOfFile | PluginFile;

export interface SetUp {
  /** The first is the one that lists the host's servers. */
  files: [SettingsOfFile, ...SetUpFile[]];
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
  /** The key that lists its servers. */
  servers: string;
  /** Set if it gives a hook's command to a shell. */
  runsHooksInShell?: true;
  setUp(request: SetUpRequest): SetUp;
}

const claudeCode: Host = {
  root: "inherited",
  servers: "mcpServers",
  runsHooksInShell: true,
  setUp({ launch, hook, reads, replaceBuiltins }) {
    // Without `alwaysLoad`, the model sees only the tools' names until it searches for them.
    const server = { type: "stdio", ...launch, alwaysLoad: preset(true) };
    const allow = including(reads.map((name) => `mcp__filewright__${name}`));
    const deny = replaceBuiltins ? including(["Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit"]) : undefined;
    const hooks = hookSettings("claude-code", hook);
    const rejects: JsonExtension[] = ["comments", "trailing commas"];
    return {
      files: [
        { path: ".mcp.json", settings: { [this.servers]: { filewright: server } }, rejects },
        { path: ".claude/settings.json", settings: { permissions: { allow, deny }, hooks }, rejects },
      ],
    };
  },
};

const claudeDesktop: Host = {
  root: "fixed",
  servers: "mcpServers",
  setUp({ launch, replaceBuiltins }) {
    const path = join(claudeDesktopFolder(), "claude_desktop_config.json");
    return {
      files: [{ path, settings: { [this.servers]: { filewright: launch } } }],
      advice: replaceBuiltins ? ["--replace-builtins adds nothing: this file has no setting for other tools."] : [],
    };
  },
};

const cursor: Host = {
  root: "variable",
  servers: "mcpServers",
  setUp({ launch, replaceBuiltins }) {
    return {
      files: [{ path: ".cursor/mcp.json", settings: { [this.servers]: { filewright: { type: "stdio", ...launch } } } }],
      advice: replaceBuiltins ? ["--replace-builtins adds nothing: ask for filewright's tools in a project rule."] : [],
    };
  },
};

const vscode: Host = {
  root: "variable",
  servers: "servers",
  setUp({ launch, replaceBuiltins }) {
    return {
      files: [{ path: ".vscode/mcp.json", settings: { [this.servers]: { filewright: { type: "stdio", ...launch } } } }],
      advice: replaceBuiltins ? ["Turn the built-in file tools off under Configure Tools in the Chat view."] : [],
    };
  },
};

const zed: Host = {
  root: "fixed",
  servers: "context_servers",
  setUp({ launch, reads, replaceBuiltins }) {
    const tools = Object.fromEntries(reads.map((name) => [`mcp:filewright:${name}`, preset({ default: "allow" })]));
    const profile = { name: "filewright", tools: { terminal: true, fetch: true }, enable_all_context_servers: true };
    const profiles = replaceBuiltins ? { filewright: preset(profile) } : undefined;
    return {
      files: [
        { path: ".zed/settings.json", settings: { [this.servers]: { filewright: launch } } },
        { path: join(zedFolder(), "settings.json"), settings: { agent: { tool_permissions: { tools }, profiles } } },
      ],
      advice: replaceBuiltins
        ? ["To leave Zed's file tools out, choose the filewright profile in the Agent Panel."]
        : [],
    };
  },
};

const codex: Host = {
  root: "inherited",
  servers: "mcp_servers",
  runsHooksInShell: true,
  setUp({ launch, hook, replaceBuiltins }) {
    // A deferred tool is hidden until the model searches for it. In code mode the model calls a tool from a script, and
    // gets only what the script prints: no images unless it forwards them, and JSON that may pass the host's limit.
    const omit_tools_from = including(["deferred", "code_mode"]);
    const server = { ...launch, omit_tools_from, default_tools_approval_mode: preset("writes") };
    const features = replaceBuiltins ? { shell_tool: false, view_image: false } : undefined;
    // An event names the folder in which its command runs, but the hook itself runs in the project.
    const rooted = hook && !hook.args.includes("--root") ? { ...hook, args: [...hook.args, "--root", "."] } : hook;
    const settings = { [this.servers]: { filewright: server }, features, hooks: hookSettings("codex", rooted) };
    const advice: string[] = [];
    if (replaceBuiltins) advice.push("Codex reads files with its shell, so this turns its shell off too.");
    if (hook) advice.push("Codex skips the hooks until you trust them, with /hooks.");
    return { files: [{ path: join(codexFolder(), "config.toml"), settings }], advice };
  },
};

/** These are class names, because excluding a name such as `read_file` would also exclude our tool of that name. */
const GEMINI_FILE_TOOLS = ["ReadFile", "ReadManyFiles", "WriteFile", "Edit", "Glob", "Grep", "RipGrep", "LS"].map(
  (name) => `${name}Tool`,
);

const gemini: Host = {
  root: "inherited",
  servers: "mcpServers",
  runsHooksInShell: true,
  setUp({ launch, hook, replaceBuiltins }) {
    const tools = replaceBuiltins ? { exclude: including(GEMINI_FILE_TOOLS) } : undefined;
    const settings = { [this.servers]: { filewright: launch }, tools, hooks: hookSettings("gemini", hook) };
    const toolAnnotations = { readOnlyHint: true };
    const rule = including(
      [{ mcpName: "filewright", toolName: "*", toolAnnotations, decision: "allow", priority: 100 }],
      (present) => valueAt(present, "toolAnnotations", "readOnlyHint") === true,
    );
    return {
      files: [
        { path: join(geminiFolder(), "settings.json"), settings, rejects: ["trailing commas", "a byte order mark"] },
        { path: join(geminiFolder(), "policies", "filewright.toml"), settings: { rule } },
      ],
      advice: ["Gemini CLI starts servers only in a folder that you have told it to trust."],
    };
  },
};

const OPENCODE_DENIED = { read: "deny", edit: "deny", grep: "deny", glob: "deny" };

/** The last key that matches a tool decides, so one of ours that comes before a wildcard is taken out and added again. */
const OPENCODE_PERMISSION = new Merged(OPENCODE_DENIED, function* (present, path) {
  if (typeof present === "string") return yield { path, value: { "*": present, ...OPENCODE_DENIED } };
  const rules = Object.entries(asObject(present, path));
  for (const [index, [tool, action]] of rules.entries()) {
    if (!Object.hasOwn(OPENCODE_DENIED, tool)) continue;
    if (action && typeof action === "object") {
      const nextStep = "filewright would not follow those rules. Give it the paths with --deny, and remove that key.";
      throw new WrongType([...path, tool], "one action for all paths", nextStep);
    }
    if (rules.slice(index).some(([later]) => /[*?]/.test(later))) yield { path: [...path, tool] };
  }
  yield* editsFor(present, OPENCODE_DENIED, path);
});

const opencode: Host = {
  root: "inherited",
  servers: "mcp",
  setUp({ launch: { command, args, env }, hook, replaceBuiltins }) {
    const server = { type: "local", command: [command, ...args], environment: env };
    const permission = replaceBuiltins ? OPENCODE_PERMISSION : undefined;
    const ours = { [this.servers]: { filewright: server }, permission };
    // opencode would add `$schema` to a new file, and an undo does not delete a file that another program has changed.
    const settings = new Merged({ $schema: "https://opencode.ai/config.json", ...ours }, (file) =>
      editsFor(file, ours),
    );
    return {
      files: [
        { path: "opencode.json", otherPath: "opencode.jsonc", settings },
        { path: ".opencode/plugins/filewright.js", plugin: hook && opencodePlugin(hook) },
      ],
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

/** A host has the same files whatever is asked for. */
export function filesOf(host: Host, launch: Launch = { command: "", args: [], env: {} }): SetUp["files"] {
  return host.setUp({ launch, reads: [], replaceBuiltins: false }).files;
}

/** The hooks' commands are for a POSIX shell, which hosts do not use on Windows. */
export function lacksShellForHooks({ runsHooksInShell }: Host): boolean {
  return !!runsHooksInShell && system.hasDriveLetters;
}

export function hostNamed(name: string): Host {
  const host = HOSTS.get(name);
  if (host) return host;
  const cause = name === "" ? "config needs a host" : `There is no host ${quoted(name)}`;
  throw new UsageError(`${cause}. The hosts are ${[...HOSTS.keys()].join(", ")}.`);
}
