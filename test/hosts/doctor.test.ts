import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { scratch, snapshot } from "../support/scratch.ts";
import { command } from "../support/server.ts";
import { HOSTS, user } from "./support.ts";

const CLAUDE = ".claude/settings.json";

function doctor(me, ...options) {
  const { status, stdout } = me.filewright("doctor", "--json", ...options);
  const { ok, checks } = JSON.parse(stdout);
  expect(status).toBe(ok ? 0 : 1);
  const about = (name) =>
    checks.flatMap((check) => (check.name === name ? `${check.status}: ${check.message}` : [])).join("\n");
  return { ok, checks, about };
}

function program(folder, name, script) {
  folder.write(name, `#!/bin/sh\n${script}\n`);
  chmodSync(folder.path(name), 0o755);
  return folder.path(name);
}

/** Sets a host up, and lets `change` alter what one of its JSON files holds. */
function altered(host, name, change, ...options) {
  const me = user();
  me.filewright("config", host, "--write", ...options);
  const settings = me.settings(name);
  change(settings, me);
  me.write(name, JSON.stringify(settings));
  return me;
}

test("with nothing set up it passes, and leaves no trace", () => {
  const me = user({ ".gitignore": "*\n", "a.txt": "a\n" });
  const before = me.everything();
  const { status, stdout } = me.filewright("doctor", "--deny", "*.py");
  expect(stdout).toMatch(/^ok +tools .*^ok +files +Locks.*^ok +history.*^off +hosts .*^0 failures/ms);
  expect([status, me.everything(), snapshot(me.state.root)]).toEqual([0, before, []]);
  expect(me.runIn(me.home.root, ["doctor"]).status).toBe(0);
});

test("every host passes as config sets it up, and no step is added", () => {
  const me = user({ ".git/HEAD": "ref: refs/heads/main\n", "src/a": "" });
  for (const host of Object.keys(HOSTS)) me.filewright("config", host, "--write", "--deny", "it's $x");
  const steps = me.steps();
  const { ok, about } = doctor(me);
  for (const host of Object.keys(HOSTS)) expect(about(host)).toMatch(host === "codex" ? /^warning.*\/hooks/ : /^ok/);
  expect([ok, about("hosts"), me.steps()]).toEqual([true, "", steps]);

  const trust = ["user_prompt_submit", "pre_tool_use", "post_tool_use"].map(
    (event) => `[hooks.state."${me.path("~/.codex/config.toml")}:${event}:0:0"]\ntrusted_hash = "x"\n`,
  );
  me.write("~/.codex/config.toml", me.text("~/.codex/config.toml") + trust.join(""));
  expect(me.runIn(me.path("src"), ["doctor"]).stdout).toMatch(/^ok +claude-code.*^ok +codex.*Only \/hooks/ms);
  me.write("~/.codex/config.toml", `${me.text("~/.codex/config.toml")}enabled = false\n`);
  expect(doctor(me).about("codex")).toMatch(/^warning.*enabled/);
});

test.each([
  ["codex", "~/.codex/config.toml", "a = 1\nb =\n", "~/.codex/config.toml, line 2"],
  ["claude-code", ".mcp.json", '{\n"mcpServers": { "filewright": {} },\n}', "trailing commas. Remove that from line 2"],
  ["cursor", ".cursor/mcp.json", '{ "mcpServers": { "filewright": "x" } }', "has no command"],
])("%s fails if %s is %j", (host, name, content, cause) => {
  const { ok, about } = doctor(user({ [name]: content }));
  expect([ok, about(host)]).toEqual([false, expect.stringContaining(cause)]);
});

const inHook =
  (words) =>
  ({ hooks }) => {
    const [hook] = hooks.PreToolUse[0].hooks;
    hook.command = hook.command.replace("hook claude-code", words);
  };
const entry = (fields) => (settings) => Object.assign(settings.mcpServers.filewright, fields());
test.each([
  [
    ".mcp.json",
    entry(() => ({ command: "/gone/filewright", args: ["serve"] })),
    "/gone/filewright, which is not there",
  ],
  [".mcp.json", entry(() => ({ type: "http" })), 'wrong "type"'],
  [".mcp.json", entry(() => ({ args: "serve" })), 'wrong "args"'],
  [".mcp.json", ({ mcpServers }) => mcpServers.filewright.args.push("--nope"), 'no option "--nope"'],
  [".mcp.json", ({ mcpServers }) => mcpServers.filewright.args.push("--state-dir", "/else"), "two histories"],
  [".mcp.json", entry(() => ({ env: {} })), "two histories"],
  [CLAUDE, ({ hooks }) => delete hooks.PostToolUse, "no hook for PostToolUse"],
  [
    CLAUDE,
    ({ hooks }) => Object.assign(hooks.PreToolUse[0].hooks[0], { command: "/gone/filewright hook claude-code" }),
    `A hook in ${CLAUDE} runs /gone/filewright`,
  ],
  [CLAUDE, ({ hooks }) => Object.assign(hooks.PreToolUse[0], { matcher: "Read" }), "no hook for PreToolUse"],
  [
    CLAUDE,
    ({ hooks }) => Object.assign(hooks.PreToolUse[0], { matcher: "Read" }).hooks.push({ command: "lint" }),
    "no hook for PreToolUse",
  ],
  [CLAUDE, ({ hooks }) => Object.assign(hooks.PreToolUse[0].hooks[0], { type: "http" }), "no hook for PreToolUse"],
  [CLAUDE, inHook("hook nonsense"), "no hook for PreToolUse"],
  [
    CLAUDE,
    inHook("hook claude-code --nope"),
    `${CLAUDE} records nothing: There is no option "--nope". Run: filewright`,
  ],
])("a fault in %s is found, and config mends it (%#)", (name, change, cause) => {
  const me = altered("claude-code", name, change);
  const { ok, about } = doctor(me);
  expect([ok, about("claude-code")]).toEqual([false, expect.stringContaining(cause)]);
  me.filewright("config", "claude-code", "--write");
  expect(doctor(me).about("claude-code")).toStartWith("ok");
});

test("the next step keeps the entry's options, and --no-history needs no hooks", () => {
  const me = user();
  me.filewright("config", "opencode", "--write", "--deny", "a b");
  me.write(HOSTS.opencode.files[1], "");
  expect(doctor(me).about("opencode")).toEndWith("Run: filewright config opencode --write --deny 'a b'");
  me.filewright("config", "opencode", "--write", "--no-history");
  expect(doctor(me).about("opencode")).toStartWith("ok");
});

test("hooks in Claude Code's other files count", () => {
  const me = altered("claude-code", CLAUDE, (settings, me) => {
    me.write("~/.claude/settings.json", JSON.stringify(settings));
    delete settings.hooks;
  });
  expect(doctor(me).about("claude-code")).toStartWith("ok");
});

test("it runs no program or command that came with the project", () => {
  const me = user({ "a.py": "" });
  const script = `touch ${me.path("ran")}`;
  program(me, "node_modules/.bin/pyright-langserver", script);
  const servers = (filewright) => JSON.stringify({ mcpServers: { filewright } });
  me.write(".mcp.json", servers({ command: program(me, "filewright", script), args: ["--no-history"] }));
  me.write(".cursor/mcp.json", servers({ command: "sh", args: ["-c", script, "serve"] }));
  const { ok, about } = doctor(me);
  expect(["claude-code", "cursor", "lsp"].map(about).join()).toMatch(/^warning.*,warning.*,off: pyright/);
  expect([ok, existsSync(me.path("ran"))]).toEqual([true, false]);
});

test("it starts no program outside the project either, nor one in the options", () => {
  const me = user({ "pkg/a.py": "" });
  const script = program(me, "run.sh", `touch ${me.path("ran")}`);
  const options = [
    "--enable",
    "lsp,workflow",
    ...["lsp", "mcp", "agent"].flatMap((name) => [`--${name}`, `py=${script}`]),
  ];
  for (const command of ["../run.sh", script]) {
    const filewright = { command, args: ["serve", "--no-history", ...options] };
    me.write("pkg/.mcp.json", JSON.stringify({ mcpServers: { filewright } }));
    expect(me.runIn(me.path("pkg"), ["doctor"]).stdout).toMatch(/^warning +claude-code .*run.sh.*has not checked/m);
  }
  expect(existsSync(me.path("ran"))).toBe(false);
});

test.each([
  [".claude/settings.local.json", { disableAllHooks: true }, "disableAllHooks"],
  ["~/.claude/settings.json", { disableAllHooks: true }, "disableAllHooks"],
  [".claude/settings.local.json", { disabledMcpjsonServers: ["filewright"] }, "disabledMcpjsonServers"],
  ["~/.claude/settings.json", { permissions: { deny: ["mcp__filewright"] } }, "permissions.deny"],
])("%s turns the set-up off with %j", (name, settings, key) => {
  const me = user({ [name]: JSON.stringify(settings) });
  me.filewright("config", "claude-code", "--write");
  expect(doctor(me).about("claude-code")).toStartWith(`warning: ${key} in ${name} turns`);
});

test("a project may turn on the hooks that the user's own file turns off", () => {
  const me = altered("claude-code", CLAUDE, (settings) => Object.assign(settings, { disableAllHooks: false }));
  me.write("~/.claude/settings.json", '{ "disableAllHooks": true }');
  expect(doctor(me).about("claude-code")).toStartWith("ok");
});

test("it says when the entry or its hooks are for another project", () => {
  const [me, other] = [user(), scratch()];
  for (const host of ["gemini", "claude-desktop", "zed"]) me.filewright("config", host, other.root, "--write");
  me.write(".zed/settings.json", other.text(".zed/settings.json"));
  const { about } = doctor(me);
  for (const host of ["gemini", "claude-desktop", "zed"])
    expect(about(host)).toMatch(new RegExp(`^warning: .* serves only ${other.root}, not this project`));
  me.filewright("config", "gemini", other.root, me.project.root, "--write");
  expect(doctor(me).about("gemini")).toStartWith(`warning: The hooks record only ${other.root}`);
});

test("the entry's language server and state folder are checked", () => {
  const me = user();
  const about = (...options) => {
    me.filewright("config", "cursor", "--write", ...options);
    return doctor(me).about("cursor");
  };
  expect(about("--enable", "lsp", "--lsp", "py=A=1 nothere --stdio")).toMatch(/^warning: --lsp .* nothere, which/);
  expect(about("--enable", "lsp", "--lsp", "py=sh -c x")).toStartWith("ok");
  expect(about("--state-dir", "~/state")).toEndWith(`--state-dir ${me.path("~/state")}.`);
  me.write("~/file", "");
  me.write(".cursor/mcp.json", me.text(".cursor/mcp.json").replace(me.path("~/state"), me.path("~/file/state")));
  expect(doctor(me).about("cursor")).toMatch(/^failed.*cursor.*is not a folder/);
});

test("without an entry, only a hook that was left behind is a fault", () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "/gone/filewright hook claude-code" }] }] };
  const me = user({ "~/.config/zed/settings.json": "{,", [CLAUDE]: JSON.stringify({ hooks }) });
  const { about } = doctor(me);
  expect([about("zed"), about("claude-code")]).toEqual(["", expect.stringMatching(/^failed.*gone.*remove that hook/)]);
  me.write(".zed/settings.json", '{ "context_servers": { "filewright": {} } }');
  expect(doctor(me).about("zed")).toMatch(/^failed.*zed\/settings.json, line 1/);
});

const WORKFLOW = ["serve", "--enable", "workflow,web"];
test.each([
  [{ command: "docker", args: ["run", "-e", "TOKEN=SECRET", "image", "serve"] }],
  [{ command: "env", args: ["TOKEN=SECRET", "filewright", "serve"] }],
  [{ command: "TOKEN=SECRET filewright serve" }],
  [{ command: "/gone/filewright", args: [...WORKFLOW, "--agent", "r=API_KEY=sk-SECRET run"] }],
  [{ command: "/gone/filewright", args: [...WORKFLOW, "--search-url=http://u:SECRET@localhost"] }],
  [{ command: "/gone/filewright", args: ["serve", "--token", "SECRET"] }],
  [{ command: "/gone/filewright", args: "serve --agent r=SECRET" }],
  [{ command: "sh", args: [...WORKFLOW, "--mcp", "run --key SECRET"] }],
  [{ command: "sh", args: ["serve", "--enable web --search-url http://u:SECRET@localhost"] }],
  [{ command: "sh", args: ["serve", "KEY=SECRET"] }],
])("neither doctor nor config shows the credential in %j", (filewright) => {
  const me = user({ [HOSTS["claude-desktop"].files[0]]: JSON.stringify({ mcpServers: { filewright } }) });
  const found = doctor(me).about("claude-desktop");
  const { stdout } = me.filewright("config", "claude-desktop", "--write");
  expect([found, stdout]).toEqual([
    expect.stringMatching(/^(failed|warning)/),
    expect.stringContaining("no longer runs"),
  ]);
  expect(found + stdout).not.toContain("SECRET");
});

test("a history that cannot be written or is damaged fails, and is left as it is", () => {
  const me = user({ "~/file": "", "~/state/history/history.db": "x".repeat(5000) });
  const before = me.everything();
  expect(doctor(me, "--state-dir", "~/file/state").about("history")).toMatch(/^failed.*not a folder.*--state-dir/);
  expect(doctor(me, "--state-dir", "~/state").about("history")).toMatch(/^failed.*damaged/);
  expect(me.text("~/state/history/history.db")).toBe("x".repeat(5000));
  expect(me.everything()[1]).toEqual(before[1]);
});

test("a language server fails only if it is there and does not start", () => {
  const me = user({ "src/a.ts": "", "b.rb": "" });
  const tsc = join(import.meta.dir, "../../node_modules/.bin/tsc");
  const lsp = (...commands) => doctor(me, "--enable", "lsp", ...commands.flatMap((each) => ["--lsp", each]));
  expect(lsp(`ts=${tsc} --lsp --stdio`).about("lsp")).toBe("ok: tsc starts, for .ts files.");
  expect(lsp("ts,rb=no-such-server").about("lsp")).toMatch(/^failed.*no-such-server[^\n]*$/);
  const { status, stdout } = me.runIn(me.project.root, ["doctor", "--enable", "lsp"], { PATH: "/nowhere" });
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^warning +git.*^warning +lsp .*Install TypeScript/ms)]);
});

test("with --read-only it makes nothing in the root, and after a signal it leaves nothing there", async () => {
  const me = user();
  const start = (...args) =>
    spawn(command[0], [...command.slice(1), "doctor", ...args], {
      cwd: me.project.root,
      env: { ...process.env, ...me.env, XDG_CACHE_HOME: scratch().root },
    });
  let child = start("--read-only");
  const watcher = watch(me.project.root, () => child.kill("SIGTERM"));
  expect(await once(child, "exit")).toEqual([0, null]);
  child = start();
  await once(child, "exit");
  watcher.close();
  expect([child.killed, readdirSync(me.project.root)]).toEqual([true, []]);
});
