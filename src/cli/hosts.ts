// The settings that each host needs in order to start filewright, show the model its tools and run reads unasked.

export interface SetUpRequest {
  launch: { command: string; args: string[] };
  /** The names of the tools that change nothing. */
  reads: string[];
  replaceBuiltins: boolean;
}

export interface SetUp {
  /** What goes in the host's `file`. */
  snippet: string;
  /** Settings that the host takes only from another file. */
  other?: { file: string; snippet: string };
  /** A step that no file can take for the user. */
  advice?: string;
}

export interface Host {
  /** The configuration file that lists the host's servers. */
  file: string;
  /**
   * How the root is chosen when the user names none.
   * - `inherited`: the host starts its servers in the project, so the working directory is right.
   * - `variable`: the host expands a variable to the project's folder.
   * - `fixed`: the host does neither, so the snippet names the current folder.
   */
  root: "inherited" | "variable" | "fixed";
  setUp(request: SetUpRequest): SetUp;
}

/** Fields that are undefined are left out. */
function json(settings: object): string {
  return JSON.stringify(settings, null, 2);
}

function toml(header: string, fields: Record<string, string | string[] | number | boolean>): string {
  // These values are written in TOML as in JSON, except that TOML requires DEL to be escaped.
  const scalar = (value: unknown): string => JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const lines = Object.entries(fields).map(
    ([key, value]) => `${key} = ${Array.isArray(value) ? `[${value.map(scalar).join(", ")}]` : scalar(value)}`,
  );
  return [header, ...lines].join("\n");
}

const claudeCode: Host = {
  file: ".mcp.json in your project",
  root: "inherited",
  setUp({ launch, reads, replaceBuiltins }) {
    const allow = reads.map((name) => `mcp__filewright__${name}`);
    const deny = replaceBuiltins ? ["Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit"] : undefined;
    return {
      // Without `alwaysLoad`, the model sees only the tools' names until it searches for them.
      snippet: json({ mcpServers: { filewright: { type: "stdio", ...launch, alwaysLoad: true } } }),
      other: { file: ".claude/settings.json in your project", snippet: json({ permissions: { allow, deny } }) },
    };
  },
};

const claudeDesktop: Host = {
  file: "claude_desktop_config.json (Settings > Developer > Edit Config)",
  root: "fixed",
  setUp: ({ launch, replaceBuiltins }) => ({
    snippet: json({ mcpServers: { filewright: launch } }),
    advice: replaceBuiltins ? "--replace-builtins adds nothing: this file has no setting for other tools." : undefined,
  }),
};

const cursor: Host = {
  file: ".cursor/mcp.json in your project",
  root: "variable",
  setUp: ({ launch, replaceBuiltins }) => ({
    snippet: json({ mcpServers: { filewright: { type: "stdio", ...launch } } }),
    advice: replaceBuiltins
      ? "--replace-builtins adds nothing: ask for filewright's tools in a project rule."
      : undefined,
  }),
};

const vscode: Host = {
  file: ".vscode/mcp.json in your project",
  root: "variable",
  setUp: ({ launch, replaceBuiltins }) => ({
    snippet: json({ servers: { filewright: { type: "stdio", ...launch } } }),
    advice: replaceBuiltins ? "Turn the built-in file tools off under Configure Tools in the Chat view." : undefined,
  }),
};

const zed: Host = {
  file: ".zed/settings.json in your project",
  root: "fixed",
  setUp({ launch, reads, replaceBuiltins }) {
    const tools = Object.fromEntries(reads.map((name) => [`mcp:filewright:${name}`, { default: "allow" }]));
    const profile = { name: "filewright", tools: { terminal: true, fetch: true }, enable_all_context_servers: true };
    const agent = { tool_permissions: { tools }, profiles: replaceBuiltins ? { filewright: profile } : undefined };
    return {
      snippet: json({ context_servers: { filewright: launch } }),
      other: { file: "~/.config/zed/settings.json", snippet: json({ agent }) },
      advice: replaceBuiltins
        ? "To leave Zed's file tools out, choose the filewright profile in the Agent Panel."
        : undefined,
    };
  },
};

const codex: Host = {
  file: "~/.codex/config.toml",
  root: "inherited",
  setUp({ launch, replaceBuiltins }) {
    // A deferred tool is hidden until the model searches for it. In code mode the model calls a tool from a script, and
    // gets only what the script prints: no images unless it forwards them, and JSON that may pass the host's limit.
    const server = { ...launch, omit_tools_from: ["deferred", "code_mode"], default_tools_approval_mode: "writes" };
    const tables = [toml("[mcp_servers.filewright]", server)];
    if (replaceBuiltins) tables.push(toml("[features]", { shell_tool: false, view_image: false }));
    return {
      snippet: tables.join("\n\n"),
      advice: replaceBuiltins ? "Codex reads files with its shell, so this turns its shell off too." : undefined,
    };
  },
};

/** These are class names, because excluding a name such as `read_file` would also exclude our tool of that name. */
const GEMINI_FILE_TOOLS = ["ReadFile", "ReadManyFiles", "WriteFile", "Edit", "Glob", "Grep", "RipGrep", "LS"].map(
  (name) => `${name}Tool`,
);

const gemini: Host = {
  file: "~/.gemini/settings.json",
  root: "inherited",
  setUp({ launch, replaceBuiltins }) {
    const tools = replaceBuiltins ? { exclude: GEMINI_FILE_TOOLS } : undefined;
    const rule = {
      mcpName: "filewright",
      toolName: "*",
      "toolAnnotations.readOnlyHint": true,
      decision: "allow",
      priority: 100,
    };
    return {
      snippet: json({ mcpServers: { filewright: launch }, tools }),
      other: { file: "~/.gemini/policies/filewright.toml", snippet: toml("[[rule]]", rule) },
      advice: "Gemini CLI starts servers only in a folder that you have told it to trust.",
    };
  },
};

const opencode: Host = {
  file: "opencode.json in your project",
  root: "inherited",
  setUp({ launch: { command, args }, replaceBuiltins }) {
    const permission = replaceBuiltins ? { read: "deny", edit: "deny", grep: "deny", glob: "deny" } : undefined;
    return { snippet: json({ mcp: { filewright: { type: "local", command: [command, ...args] } }, permission }) };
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
