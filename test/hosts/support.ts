import { parse } from "jsonc-parser";
import { scratch, snapshot } from "../support/scratch.ts";
import { run } from "../support/server.ts";

/** Each host's files. The first lists its servers, under the key. */
export const HOSTS = {
  "claude-code": { key: "mcpServers", files: [".mcp.json", ".claude/settings.json"] },
  "claude-desktop": { key: "mcpServers", files: ["~/.config/Claude/claude_desktop_config.json"] },
  cursor: { key: "mcpServers", files: [".cursor/mcp.json"] },
  vscode: { key: "servers", files: [".vscode/mcp.json"] },
  zed: { key: "context_servers", files: [".zed/settings.json", "~/.config/zed/settings.json"] },
  codex: { key: "mcp_servers", files: ["~/.codex/config.toml"] },
  gemini: { key: "mcpServers", files: ["~/.gemini/settings.json", "~/.gemini/policies/filewright.toml"] },
  opencode: { key: "mcp", files: ["opencode.json", ".opencode/plugins/filewright.js"] },
};

const NO_OTHER_HOMES = { CODEX_HOME: "", GEMINI_CLI_HOME: "", CLAUDE_CONFIG_DIR: "", XDG_CONFIG_HOME: "" };

/** A user with a home folder and a project. A name that starts with `~/` is in the first. */
export function user(files = {}) {
  const [home, project, state] = [scratch(), scratch(), scratch()];
  const inFolder =
    (method) =>
    (name, ...args) =>
      name.startsWith("~/") ? home[method](name.slice(2), ...args) : project[method](name, ...args);
  const [path, text, write] = ["path", "text", "write"].map(inFolder);
  for (const [name, content] of Object.entries(files)) write(name, content);
  const env = { ...NO_OTHER_HOMES, HOME: home.root, XDG_STATE_HOME: state.root };
  const runIn = (root, args, more = {}) => run({ root }, args, { env: { ...env, ...more } });
  const filewright = (...args) => runIn(project.root, args);
  return {
    ...{ home, project, state, env, path, text, write, runIn, filewright },
    settings: (name) => (name.endsWith(".toml") ? Bun.TOML.parse : parse)(text(name).replace(/^\ufeff/, "")),
    steps: () => JSON.parse(filewright("log", "--json").stdout).steps,
    everything: () => [snapshot(home.root), snapshot(project.root)],
  };
}
