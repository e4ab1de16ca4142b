import { expect, test } from "bun:test";
import { extname, isAbsolute } from "node:path";
import { afterTest } from "./support/cleanup.ts";
import { Client } from "./support/client.ts";
import { scratch } from "./support/scratch.ts";
import { run, serve } from "./support/server.ts";

// Each host's format, the key that holds its servers, and whether it starts them in the project.
const HOSTS = {
  "claude-code": { parse: JSON.parse, key: "mcpServers", type: "stdio", file: ".mcp.json", inProject: true },
  "claude-desktop": { parse: JSON.parse, key: "mcpServers", file: "claude_desktop_config.json" },
  cursor: { parse: JSON.parse, key: "mcpServers", type: "stdio", file: ".cursor/mcp.json" },
  vscode: { parse: JSON.parse, key: "servers", type: "stdio", file: ".vscode/mcp.json" },
  zed: { parse: JSON.parse, key: "context_servers", file: ".zed/settings.json" },
  codex: { parse: Bun.TOML.parse, key: "mcp_servers", file: "config.toml", inProject: true },
  gemini: { parse: JSON.parse, key: "mcpServers", file: ".gemini/settings.json", inProject: true },
  opencode: { parse: JSON.parse, key: "mcp", type: "local", file: "opencode.json", inProject: true },
};

function entryFor(host, folder, args = [], options = {}) {
  const { status, stdout, stderr } = run(folder, ["config", host, ...args], options);
  expect(status).toBe(0);
  expect(stderr).toContain(HOSTS[host].file);
  const entry = HOSTS[host].parse(stdout)[HOSTS[host].key].filewright;
  if (host !== "opencode") return entry;
  return { ...entry, command: entry.command[0], args: entry.command.slice(1), env: entry.environment };
}

function launch({ command, args, env: given }, cwd, project) {
  const expanded = args.map((arg) => arg.replace(/\$\{workspaceFolder}/, project));
  const env = { ...process.env, XDG_CACHE_HOME: scratch().root, DENO_NO_UPDATE_CHECK: "1", ...given };
  const client = new Client([command, ...expanded], { cwd, env });
  afterTest(() => client.stop());
  return client;
}

test.each(Object.keys(HOSTS))("the snippet for %s serves the project as pasted", async (host) => {
  const project = scratch({ a: "\tx\n" });
  const entry = entryFor(host, project);
  expect(entry.type).toBe(HOSTS[host].type);
  expect(isAbsolute(entry.command)).toBe(true);
  const server = launch(entry, HOSTS[host].inProject ? project.root : "/", project.root);
  expect((await server.call("server_info")).roots).toEqual([project.root]);
  expect((await server.call("read_file", { file_path: "a" })).content).toBe("1\t\tx");
});

test.each(Object.keys(HOSTS))("%s tells the server where the history is, and its quota", (host) => {
  const env = { XDG_STATE_HOME: scratch().root, FILEWRIGHT_HISTORY_MIB: "77" };
  expect(entryFor(host, scratch(), [], { env }).env).toEqual(env);
});

test("no tool can change a project file that config names", async () => {
  const { folder, server } = serve();
  const messages = Object.keys(HOSTS).map((host) => run(folder, ["config", host]).stderr);
  const files = messages.join("").match(/\S+(?= in your project)/g);
  expect(files).toContain(".opencode/plugins/filewright.js");
  for (const file_path of files) {
    expect((await server.fail("write_file", { file_path, content: "" })).code).toBe("denied");
  }
});

/** The document on stdout, and the one for another file that ends stderr. */
function printed(host, ...args) {
  const { stdout, stderr } = run(scratch(), ["config", host, ...args]);
  const [, file, other] = /Also put this in (\S+?)[ :].*?\n(.*)/s.exec(stderr) ?? [];
  const parse = { ".json": JSON.parse, ".toml": Bun.TOML.parse, ".js": String }[extname(file ?? "")];
  return { main: HOSTS[host].parse(stdout), other: parse?.(other), stderr };
}

test("the settings show the tools, and let only the offered reads run unasked", () => {
  const tools = ["--tools", "grep,edit_file"];
  const claude = printed("claude-code", ...tools);
  expect(claude.main.mcpServers.filewright.alwaysLoad).toBe(true);
  expect(claude.other.permissions).toEqual({ allow: ["mcp__filewright__grep"] });
  expect(printed("zed", ...tools).other).toEqual({
    agent: { tool_permissions: { tools: { "mcp:filewright:grep": { default: "allow" } } } },
  });
  expect(printed("gemini").other.rule).toMatchObject([
    { mcpName: "filewright", toolAnnotations: { readOnlyHint: true } },
  ]);
  expect(printed("codex").main.mcp_servers.filewright).toMatchObject({
    omit_tools_from: expect.arrayContaining(["deferred"]),
    default_tools_approval_mode: "writes",
  });
});

test.each([
  ["claude-code", ({ other }) => other.permissions.deny?.includes("Edit")],
  ["codex", ({ main }) => main.features?.shell_tool === false],
  ["gemini", ({ main }) => main.tools?.exclude.includes("ReadFileTool")],
  ["opencode", ({ main }) => main.permission?.edit === "deny"],
  ["zed", ({ other }) => other.agent.profiles?.filewright.enable_all_context_servers],
  ["vscode", ({ stderr }) => stderr.includes("Configure Tools")],
])("only --replace-builtins turns off the file tools of %s", (host, turnsOff) => {
  expect(turnsOff(printed(host))).toBeFalsy();
  const replacing = printed(host, "--replace-builtins");
  expect(turnsOff(replacing)).toBe(true);
  expect(JSON.stringify(replacing.main)).not.toContain("replace-builtins");
});

test.each([
  ["claude-code", ({ other }) => other.hooks],
  ["codex", ({ main }) => main.hooks],
  ["gemini", ({ main }) => main.hooks],
  ["opencode", ({ other }) => other],
])("--no-history leaves out the hooks of %s", (host, hooksIn) => {
  expect(hooksIn(printed(host))).toBeDefined();
  expect(hooksIn(printed(host, "--no-history"))).toBeUndefined();
});

test.each(["codex", "vscode"])("%s gets absolute folders and the options, whatever they hold", async (host) => {
  const odd = 'a "b" \\ é\x7f';
  const folder = scratch({ [`${odd}/x.key`]: "", "docs/a.txt": "a\n", "notes/n": "" });
  const options = ["--allow-read=docs", "--read-only", "--deny", "*.key", "--enable=workflow", "--mount=memory=notes"];
  const entry = entryFor(host, folder, [odd, ...options, "--style=raw"]);
  expect(entry.args.slice(entry.args.indexOf("serve") + 1)).toEqual([
    folder.path(odd),
    ...["--allow-read", folder.path("docs"), "--read-only", "--deny", "*.key"],
    ...["--enable", "workflow", "--mount", `memory=${folder.path("notes")}`, "--style", "raw"],
  ]);
  const server = launch(entry, "/");
  expect((await server.call("read_file", { file_path: folder.path("docs/a.txt:raw") })).content).toBe("a\n");
  expect((await server.fail("read_file", { file_path: "x.key" })).code).toBe("denied");
});

test("in the home folder, only a host that needs a fixed root asks for one", () => {
  const home = scratch({ "app/a": "" });
  const options = { env: { HOME: home.root } };
  expect(entryFor("codex", home, [], options).args.slice(-3)).toEqual(["serve", "--style", "plain"]);
  expect(entryFor("claude-desktop", home, ["--root", "app"], options).args.slice(-5, -2)).toEqual([
    "serve",
    "--root",
    home.path("app"),
  ]);
  expect(run(home, ["config", "claude-desktop"], options)).toMatchObject({ status: 2, stdout: "" });
});

test.each([[[]], [["emacs"]], [["constructor"]]])("config %j lists the hosts", (args) => {
  const { status, stdout, stderr } = run(scratch(), ["config", ...args]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(Object.keys(HOSTS).join(", "));
});

test.each([
  [["missing"], "not a folder"],
  [["--log", "missing/calls.log"], "--log cannot write"],
  [["--read-only", "--enable", "shell"], "--read-only"],
  [["--enable", "web", "--search-url", "nowhere"], "--search-url"],
])("config refuses %j, as the server would", (args, cause) => {
  const { status, stdout, stderr } = run(scratch(), ["config", "zed", ...args]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(cause);
});
