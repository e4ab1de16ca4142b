// The hosts that are tried, and how to run each without a terminal. Nothing here changes how a host treats our tools:
// that comes from `filewright config --write`, and from the approval that docs/hosts.md describes.
import { ANTHROPIC, type Api, GEMINI, OPENAI_RESPONSES, type ToolCall } from "./model.ts";

export interface Launch {
  command: string[];
  env?: Record<string, string>;
  /** What the host would have saved after the user signed in and trusted the project. */
  files?: Record<string, object>;
}

export interface Host {
  /** As `filewright config` takes it. */
  name: string;
  package: string;
  version: string;
  api: Api;
  /** What the host puts before the names of our tools. */
  prefix: string;
  /** The host's own file tools, which `--replace-builtins` must remove. */
  builtins: string[];
  launch(modelUrl: string, project: string): Launch;
  /** The arguments that approve every tool of ours. A host that never asks has none. */
  approval?: string[];
  /** The arguments that approve our tools in the host's plan or read-only mode, and whether that mode then stops an edit. */
  planMode: { args: string[]; stopsEdits: boolean };
  /** The option that adds a folder to the host's MCP roots. */
  addFolder?: string;
  /** The host's own tools, which the hooks record. */
  own: {
    /** With those above, the arguments that approve them and the hooks. */
    approval: string[];
    /** The command must run in the folder. */
    shell(command: string, folder: string): ToolCall;
    create(path: string, text: string): ToolCall;
  };
}

export const PROMPT = "Follow your script.";
const APPROVE_CLAUDE = ["--allowedTools", "mcp__filewright"];
const APPROVE_CODEX = ["--config", "mcp_servers.filewright.default_tools_approval_mode=approve"];
const APPROVE_GEMINI = ["--allowed-tools", "mcp_filewright_*"];

/** Codex offers its own tools only to scripts. */
function script(tool: string, input: object | string): ToolCall {
  return { name: "functions.exec", args: `text(await tools.${tool}(${JSON.stringify(input)}))` };
}

export const HOSTS: Host[] = [
  {
    name: "claude-code",
    package: "@anthropic-ai/claude-code",
    version: "2.1.358",
    api: ANTHROPIC,
    prefix: "mcp__filewright__",
    builtins: ["Read", "Edit", "Write"],
    launch: (url, project) => ({
      command: ["claude", "--print", PROMPT, "--permission-mode", "default"],
      // Tool search, which hides tools, is on with Anthropic's own address. With another, it has to be asked for.
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "unused", ENABLE_TOOL_SEARCH: "true" },
      files: { "~/.claude.json": { projects: { [project]: { hasTrustDialogAccepted: true } } } },
    }),
    approval: APPROVE_CLAUDE,
    planMode: { args: [...APPROVE_CLAUDE, "--permission-mode", "plan"], stopsEdits: true },
    addFolder: "--add-dir",
    own: {
      approval: ["--allowedTools", "Bash,Write"],
      shell: (command, folder) => ({ name: "Bash", args: { command: `cd ${folder} && ${command}` } }),
      create: (file_path, content) => ({ name: "Write", args: { file_path, content } }),
    },
  },
  {
    name: "codex",
    package: "@openai/codex",
    version: "0.177.3",
    api: OPENAI_RESPONSES,
    prefix: "mcp__filewright.",
    builtins: ["exec_command", "view_image"],
    launch: (url) => ({
      command: [
        ...["codex", "exec", PROMPT, "--skip-git-repo-check", "--config", "model_provider=scripted", "--config"],
        `model_providers.scripted={ name = "scripted", base_url = "${url}", wire_api = "responses" }`,
      ],
    }),
    approval: APPROVE_CODEX,
    planMode: { args: [...APPROVE_CODEX, "--sandbox", "read-only"], stopsEdits: false },
    own: {
      approval: [
        // The sandbox can leave an empty .git in each folder that it may write, and /tmp is not ours.
        ...["--sandbox", "workspace-write", "--config", "sandbox_workspace_write.exclude_slash_tmp=true"],
        // Without a terminal, this stands for trusting the hooks with /hooks.
        "--dangerously-bypass-hook-trust",
      ],
      shell: (cmd, workdir) => script("exec_command", { cmd, workdir }),
      create: (path, text) => script("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`),
    },
  },
  {
    name: "gemini",
    package: "@google/gemini-cli",
    version: "0.72.0",
    api: GEMINI,
    prefix: "mcp_filewright_",
    builtins: ["read_file", "glob", "grep_search", "list_directory"],
    launch: (url) => ({
      // With no model named, it would first ask a model which one to use.
      command: ["gemini", "--prompt", PROMPT, "--model", "pro"],
      env: {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: "unused",
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      },
      files: { ".gemini/settings.json": { security: { auth: { selectedType: "gemini-api-key" } } } },
    }),
    // Without a terminal it excludes its own write_file unless it may edit, and that excludes ours too.
    approval: [...APPROVE_GEMINI, "--approval-mode", "auto_edit"],
    planMode: { args: [...APPROVE_GEMINI, "--approval-mode", "plan"], stopsEdits: false },
    addFolder: "--include-directories",
    own: {
      approval: ["--allowed-tools", "run_shell_command"],
      shell: (command, dir_path) => ({ name: "run_shell_command", args: { command, dir_path } }),
      create: (file_path, content) => ({ name: "write_file", args: { file_path, content } }),
    },
  },
  {
    name: "opencode",
    package: "opencode-ai",
    version: "1.19.5",
    api: ANTHROPIC,
    prefix: "filewright_",
    builtins: ["read", "edit", "write", "grep", "glob"],
    planMode: { args: ["--agent", "plan"], stopsEdits: false },
    launch: (url) => ({
      command: ["opencode", "run", PROMPT, "--model", "anthropic/claude-sonnet-4-5"],
      // Before it loads a plug-in it installs a package, and with no network it would keep trying for a minute.
      env: { npm_config_offline: "true" },
      files: {
        "~/.config/opencode/opencode.json": {
          provider: { anthropic: { options: { baseURL: url, apiKey: "unused" } } },
        },
      },
    }),
    own: {
      approval: [],
      shell: (command, workdir) => ({ name: "bash", args: { command, workdir, description: "A command" } }),
      create: (filePath, content) => ({ name: "write", args: { filePath, content } }),
    },
  },
];
