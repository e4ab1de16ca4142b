import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { scratch } from "../support/scratch.ts";
import { command, connect } from "../support/server.ts";
import { HOSTS, user } from "./support.ts";

const CODEX = "~/.codex/config.toml";
const CLAUDE = ".claude/settings.json";

function setUp(me, host, ...options) {
  const result = me.filewright("config", host, "--write", ...options);
  expect(result, result.stderr).toMatchObject({ status: 0 });
  return result;
}

/** Whether `after` is `before` with text put in, and none taken out. */
function onlyAdds(before, after) {
  let at = 0;
  return [...before].every((character) => {
    at = after.indexOf(character, at) + 1;
    return at > 0;
  });
}

test.each(Object.keys(HOSTS))("%s gets what config prints, once, as a step that undo and redo take", (host) => {
  const me = user();
  const { files } = HOSTS[host];
  const before = me.everything();
  const { stdout } = setUp(me, host, "--replace-builtins");
  const printed = me.filewright("config", host, "--replace-builtins");
  for (const name of files) {
    expect(stdout).toContain(`A ${name}`);
    expect(printed.stdout + printed.stderr).toContain(me.text(name));
  }
  const after = me.everything();
  expect(setUp(me, host, "--replace-builtins").stdout).toContain("nothing changed");
  expect(me.everything()).toEqual(after);
  expect(me.steps()).toMatchObject([{ step: 1, tool: "config" }]);
  expect(me.filewright("undo").status).toBe(0);
  expect(me.everything()).toEqual(before);
  expect(me.filewright("undo", "2").status).toBe(0);
  expect(me.everything()).toEqual(after);
});

test.each([
  ["empty", ""],
  ["only a comment", "// mine"],
  ["an empty object", "{}"],
  ["one line", '{"theme":"dark","mcp":{"other":{"command":["x"]}}}'],
  ["one spaced line", '{ "theme": "dark" }\n'],
  ["a BOM and CRLF", '\ufeff{\r\n    "mcp": {\r\n        "other": {}\r\n    }\r\n}\r\n'],
  ["tabs", '{\n\t"theme": "dark"\n}\n'],
  ["comments and trailing commas", '// top\n{\n  "mcp": {\n    "other": {}, // kept\n    /* end */\n  },\n}\n'],
])("JSON keeps its layout: %s", (_, before) => {
  const me = user({ "opencode.json": before });
  setUp(me, "opencode", "--replace-builtins");
  const after = me.text("opencode.json");
  expect(me.settings("opencode.json")).toMatchObject({
    mcp: { filewright: { type: "local" } },
    permission: { edit: "deny" },
  });
  expect(onlyAdds(before, after)).toBe(true);
  if (before.includes("\r")) expect(after).not.toMatch(/[^\r]\n/);
  if (before.includes("\t")) expect(after).not.toMatch(/^\t* /m);
  if (/^{.*".*}$/m.test(before)) expect(after.trim()).not.toContain("\n");
  me.filewright("undo");
  expect(me.text("opencode.json")).toBe(before);
});

const MY_HOOK = '{ type = "command", command = "lint" }';
test.each([
  ["empty", ""],
  ["no final newline", '# mine\nmodel = "o"'],
  ["a BOM and CRLF", '\ufeffmodel = "o"\r\n\r\n[mcp_servers.other]\r\ncommand = "x" # kept\r\n\r\n[tui]\r\na = 1\r\n'],
  ["inline tables", `mcp_servers = { other = { command = "x" } }\nfeatures = {}\nhooks = { PreToolUse = [] }\n`],
  ["dotted keys", 'mcp_servers.other.command = "x"\nfeatures.web = true\nhooks.Stop = []\n'],
  ["parent tables", `[mcp_servers]\nother = { command = "x" }\n[hooks]\nPreToolUse = [{ hooks = [${MY_HOOK}] }]\n`],
  [
    "nested hooks",
    '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ncommand = "lint"\n[hooks.state."a.b:0"]\nx = 1\n',
  ],
  ["a bare entry", '[mcp_servers.filewright]\n[mcp_servers.filewright.env]\nA = "1"\n[features]\nweb = true\n'],
  ["a dotted entry", 'mcp_servers.filewright.env.A = "1"\n'],
  ["only the entry's variables", '[mcp_servers."filewright".env]\nA = "1"\n'],
  ["an inline entry", '[mcp_servers]\nfilewright = { env = { A = "1" } }\n'],
])("TOML keeps its layout: %s", (_, before) => {
  const me = user({ [CODEX]: before });
  const { hooks: own = {}, ...kept } = me.settings(CODEX);
  setUp(me, "codex", "--replace-builtins");
  const { hooks, ...settings } = me.settings(CODEX);
  expect(settings).toMatchObject(kept);
  expect(settings).toMatchObject({ mcp_servers: { filewright: { env: {} } }, features: { shell_tool: false } });
  expect(hooks.PreToolUse.slice(0, -1)).toEqual(own.PreToolUse ?? []);
  expect(onlyAdds(before, me.text(CODEX))).toBe(true);
  if (before.includes("\r")) expect(me.text(CODEX)).not.toMatch(/[^\r]\n/);

  setUp(me, "codex", "--deny", "x");
  expect(me.text(CODEX).match(/hook codex.*?exit/g)).toEqual(Array(3).fill("hook codex --deny x --root . || exit"));
  setUp(me, "codex", "--no-history");
  expect(me.text(CODEX)).not.toMatch(/hook codex|\n\r?\n\r?\n/);
  expect(me.settings(CODEX).hooks?.PreToolUse ?? []).toEqual(own.PreToolUse ?? []);
});

test("our earlier entry and hooks are replaced, and all of the user's stay", () => {
  const old = { type: "command", command: "A=1 '/old place/filewright' hook claude-code || exit 1", timeout: 5 };
  const mine = [{ command: "lint" }, { command: "say hi; filewright hook claude-code" }];
  const entry = { command: "/old", args: ["serve", "--read-only"], env: { TOKEN: "t" }, alwaysLoad: false };
  const me = user({
    ".mcp.json": JSON.stringify({ mcpServers: { filewright: entry, other: { command: "x" } } }, null, 2),
    [CLAUDE]: JSON.stringify({
      permissions: { allow: ["Bash(ls)", "mcp__filewright__grep"], deny: null },
      hooks: { PreToolUse: [{ hooks: [mine[0], old] }, { hooks: [old] }, { hooks: [old, mine[1]] }], Stop: [] },
    }),
  });
  setUp(me, "claude-code", "--replace-builtins");
  const { filewright, other } = me.settings(".mcp.json").mcpServers;
  expect([filewright, other]).toMatchObject([{ env: { TOKEN: "t" }, alwaysLoad: false }, { command: "x" }]);
  expect(me.text(".mcp.json") + me.text(CLAUDE)).not.toMatch(/\/old|read-only/);
  const { permissions, hooks } = me.settings(CLAUDE);
  expect(permissions.allow.slice(0, 3)).toEqual(["Bash(ls)", "mcp__filewright__grep", "mcp__filewright__read_file"]);
  expect(new Set(permissions.allow).size).toBe(permissions.allow.length);
  expect(permissions.deny).toContain("Edit");
  expect(hooks.PreToolUse).toMatchObject([{ hooks: [mine[0], { timeout: 5 }] }, { hooks: [mine[1]] }]);

  setUp(me, "claude-code", "--no-history");
  expect(me.settings(CLAUDE).hooks).toEqual({ PreToolUse: mine.map((hook) => ({ hooks: [hook] })), Stop: [] });
});

test("--no-history takes out the plug-in, but a file of the user's is never replaced", () => {
  const me = user({ "opencode.jsonc": "// mine\n{}\n" });
  const plugin = HOSTS.opencode.files[1];
  setUp(me, "opencode");
  expect([me.settings("opencode.jsonc").mcp, existsSync(me.path("opencode.json"))]).toMatchObject([{}, false]);
  expect(setUp(me, "opencode", "--no-history").stdout).toContain(`D ${plugin}`);
  me.write(plugin, "mine");
  expect(me.filewright("config", "opencode", "--write").stderr).toContain("already_exists");
  expect(me.text(plugin)).toBe("mine");
});

test.each([
  ["claude-code", CLAUDE, '{\n  "a": 1\n  "b": 2\n}\n', "line 3, does not parse"],
  ["claude-code", CLAUDE, '{\n  "a": [\n', "line 2, does not parse"],
  [
    "claude-code",
    CLAUDE,
    '{\n"permissions": {\n"allow": "x" } }',
    'line 3, has "permissions.allow" that is not a list',
  ],
  ["claude-code", CLAUDE, '{\n"hooks": {},\n"hooks": {} }', 'line 3, has "hooks" a second time'],
  ["claude-code", CLAUDE, "[]", "line 1, has a top level that is not an object"],
  ["claude-code", CLAUDE, Buffer.from('{\n"a": "\xe9" }', "latin1"), "line 2, is not valid"],
  ["codex", CODEX, 'a = 1\n\nb = "open\n', "line 3, does not parse"],
  ["codex", CODEX, 'a = 1\n[[mcp_servers]]\nname = "x"\n', 'line 2, has "mcp_servers" that is not an object'],
  ["gemini", HOSTS.gemini.files[1], "[[rule]\n", "line 1, does not parse"],
])("%s writes nothing if %s is %j", (host, name, content, cause) => {
  const me = user({ [name]: content });
  const before = me.everything();
  const { status, stderr } = me.filewright("config", host, "--write");
  expect(stderr).toContain(`${name}, ${cause}`);
  expect([status, me.everything(), me.steps()]).toEqual([1, before, []]);
});

test("a file with a comment that the host cannot read is refused", () => {
  const me = user({ [CLAUDE]: "{\n  // mine\n}\n" });
  const before = me.everything();
  const { status, stderr } = me.filewright("config", "claude-code", "--write");
  expect([status, stderr, me.everything()]).toEqual([1, expect.stringMatching(/not take comments.*line 2/), before]);
});

test("a hook that only looks like ours stays", () => {
  const mine = [
    "python3 /home/me/filewright/scripts/audit.py hook pre",
    "python3 /home/me/filewright/scripts/audit.py hook claude-code",
    "/home/me/filewright/node_modules/.bin/git-ai hook claude",
    "filewright hook codex",
  ].map((command) => ({ hooks: [{ type: "command", command }] }));
  const me = user({ [CLAUDE]: JSON.stringify({ hooks: { PreToolUse: mine } }) });
  setUp(me, "claude-code");
  expect(me.settings(CLAUDE).hooks.PreToolUse.slice(0, -1)).toEqual(mine);
  setUp(me, "claude-code", "--no-history");
  expect(me.settings(CLAUDE).hooks).toEqual({ PreToolUse: mine });
});

test("it names the project, what all projects get, and what it replaces", () => {
  const me = user({
    [CODEX]: '[mcp_servers.filewright]\ncommand = "ssh"\nargs = ["box", "filewright", "serve", "/srv"]\n',
  });
  const { root } = me.project;
  expect(setUp(me, "cursor", "--read-only").stdout).toMatch(new RegExp(`^Set up cursor in ${root}\\. .*\n.*\nRestart`));
  const first = setUp(me, "codex", root, "--deny", "*.key").stdout;
  expect(first).toStartWith(`Set up codex in ~/.codex, as a step of ${root}.`);
  expect(first).toContain("no longer runs: ssh … /srv\n");
  expect(first).toContain(`${CODEX} applies to all your projects, so each of them gets: ${root} --deny '*.key'\n`);
  const second = setUp(me, "codex").stdout;
  expect(second).toMatch(new RegExp(`no longer runs: .* ${root} --deny '\\*.key'\n`));
  expect(second).not.toContain("all your projects");
});

test("the entry's quota stays, for the hooks too, unless the variable is set", () => {
  const me = user();
  const quotas = (FILEWRIGHT_HISTORY_MIB, ...options) => {
    me.runIn(me.project.root, ["config", "codex", "--write", ...options], { FILEWRIGHT_HISTORY_MIB });
    return me.text(CODEX).match(/(?<=_MIB\W+)\d+/g);
  };
  quotas("20000");
  expect(quotas(undefined, "--deny", "x")).toEqual(Array(4).fill("20000"));
  expect(quotas("300")).toEqual(Array(4).fill("300"));
});

test.each([
  ["ask", { "*": "ask" }],
  [
    { edit: "deny", bash: "ask", "*": "allow" },
    { bash: "ask", "*": "allow" },
  ],
])("opencode's file tools are denied after the permission %j", (permission, kept) => {
  const me = user({ "opencode.json": JSON.stringify({ permission }, null, 2) });
  setUp(me, "opencode", "--replace-builtins");
  const denied = { read: "deny", edit: "deny", grep: "deny", glob: "deny" };
  expect(Object.entries(me.settings("opencode.json").permission)).toEqual(Object.entries({ ...kept, ...denied }));
  expect(setUp(me, "opencode", "--replace-builtins").stdout).toContain("nothing changed");
});

test("opencode's rules for paths are not replaced", () => {
  const before = '{ "permission": {\n"read": { "*": "allow", "*.env": "deny" } } }';
  const me = user({ "opencode.json": before });
  const { status, stderr } = me.filewright("config", "opencode", "--write", "--replace-builtins");
  expect([status, stderr, me.text("opencode.json")]).toEqual([1, expect.stringMatching(/line 2.*--deny/), before]);
});

test("an undo that conflicts in the home folder points to config, since diff shows nothing", () => {
  const me = user({ [CODEX]: "a = 1\n" });
  setUp(me, "codex");
  me.write(CODEX, me.text(CODEX).replace('"writes"', '"approve"'));
  expect(me.filewright("undo").stderr).toMatch(/^stale_revision.*filewright config HOST prints.*--force/);
  expect([me.filewright("undo", "--force").status, me.text(CODEX)]).toEqual([0, "a = 1\n"]);
});

test.skipIf(command.length > 1)("started by a symlink on the PATH, it writes the symlink", () => {
  const [me, bin] = [user(), scratch()];
  symlinkSync(command[0], bin.path("filewright"));
  const env = { ...me.env, PATH: `${bin.root}:${process.env.PATH}` };
  const line = "filewright config claude-code --write && filewright doctor";
  const { stdout } = spawnSync("sh", ["-c", line], { cwd: me.project.root, env, encoding: "utf8" });
  expect(stdout).toMatch(/^ok +claude-code/m);
  expect(me.settings(".mcp.json").mcpServers.filewright.command).toBe(bin.path("filewright"));
});

test("a symlink into dotfiles stays one, a private file stays private, and a read-only one stops all", () => {
  const me = user({ ".zed/keep": "" });
  const dotfiles = scratch({ zed: "{}\n" });
  const link = me.path(HOSTS.zed.files[1]);
  mkdirSync(me.path("~/.config/zed"), { recursive: true });
  symlinkSync(dotfiles.path("zed"), link);
  chmodSync(link, 0o400);
  expect(me.filewright("config", "zed", "--write").stderr).toContain("read-only");
  expect(existsSync(me.path(".zed/settings.json"))).toBe(false);
  chmodSync(link, 0o600);
  setUp(me, "zed");
  expect(dotfiles.text("zed")).toContain("mcp:filewright:grep");
  expect([lstatSync(link).isSymbolicLink(), statSync(link).mode & 0o777]).toEqual([true, 0o600]);
  me.filewright("undo");
  expect(dotfiles.text("zed")).toBe("{}\n");
});

test("a project's symlink does not lead the write out of the project", () => {
  const me = user({ "~/other.json": "{}" });
  symlinkSync(me.path("~/other.json"), me.path(".mcp.json"));
  expect(me.filewright("config", "claude-code", "--write").stderr).toContain("outside_roots");
  expect(me.text("~/other.json")).toBe("{}");
});

test.each([
  ["codex", "CODEX_HOME", "config.toml"],
  ["gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"],
  ["zed", "XDG_CONFIG_HOME", "zed/settings.json"],
  ["claude-desktop", "XDG_CONFIG_HOME", "Claude/claude_desktop_config.json"],
])("%s follows %s, which its undo does not need", (host, variable, name) => {
  const [me, moved] = [user(), scratch()];
  me.runIn(me.project.root, ["config", host, "--write"], { [variable]: moved.root });
  expect(moved.text(name)).toContain("filewright");
  me.filewright("undo");
  expect(existsSync(moved.path(name))).toBe(false);
});

test("from a subfolder it sets up the work tree, and from elsewhere the folder that is named", () => {
  const me = user({ ".git/HEAD": "ref: refs/heads/main\n", "src/a": "" });
  me.runIn(me.path("src"), ["config", "zed", "--write"]);
  expect(me.settings(".zed/settings.json").context_servers.filewright.args).toContain(me.project.root);
  expect(me.runIn(me.path("src"), ["undo"]).status).toBe(0);
  expect(me.runIn(me.home.root, ["config", "cursor", "--write"]).status).toBe(2);
  const { stdout } = me.runIn(me.home.root, ["config", "cursor", me.project.root, "--write"]);
  expect(stdout).toContain(`filewright undo 3 --root ${me.project.root}\n    A .cursor/mcp.json`);
});

test("the server's options go into the entry, and do not bind the write", () => {
  const me = user();
  setUp(me, "cursor", "--approve", "--read-only", "--deny", ".cursor", "--log", "calls.log");
  expect(me.settings(".cursor/mcp.json").mcpServers.filewright.args.join(" ")).toContain(
    `--approve --read-only --deny .cursor --log ${me.path("calls.log")}`,
  );
  expect(existsSync(me.path("calls.log"))).toBe(false);
});

test.each(["project", "home"])("run in the %s folder, it shows no token, and no tool undoes it", async (where) => {
  const me = user({ [CODEX]: 'token = "hunter2"\n' });
  const folder = me[where];
  me.runIn(folder.root, ["config", "codex", "--write"]);
  const written = me.text(CODEX);
  const diff = me.runIn(folder.root, ["diff"]);
  expect([diff.stdout, diff.stderr]).toEqual(["", expect.stringContaining("leaves out 1")]);

  const server = connect(folder, [folder.root, "--state-dir", me.state.path("filewright")], { env: me.env });
  await server.call("write_file", { file_path: "a.txt", content: "a" });
  const all = { since: 1, who: "all" };
  expect(JSON.stringify(await server.call("changes", { action: "diff", ...all }))).not.toContain("hunter2");
  expect((await server.fail("changes", { action: "undo", steps: [1], force: true })).code).toBe("denied");
  await server.call("changes", { action: "undo", ...all });
  expect([me.text(CODEX), existsSync(folder.path("a.txt"))]).toEqual([written, false]);

  me.write(CODEX, `# later\n${written}`);
  expect(me.runIn(folder.root, ["undo"]).status).toBe(0);
  expect(me.text(CODEX)).toBe('# later\ntoken = "hunter2"\n');
  expect((await server.fail("changes", { action: "undo", steps: [4] })).code).toBe("denied");
});
