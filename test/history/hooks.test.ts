// Runs the hooks as `config` prints them, with events in the shapes that the real hosts send.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { contents, scratch } from "../support/scratch.ts";
import { command, run } from "../support/server.ts";

const PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-a\n+private\n*** Add File: b.txt\n+b\n*** End Patch";
const USUAL_EVENTS = { prompt: "UserPromptSubmit", before: "PreToolUse", after: "PostToolUse" };
const HOSTS = {
  "claude-code": {
    hooksIn: ({ stderr }) => JSON.parse(stderr.slice(stderr.indexOf("{"))).hooks,
    events: { ...USUAL_EVENTS, failure: "PostToolUseFailure" },
    variable: "CLAUDE_PROJECT_DIR",
    shell: "Bash",
    edit: ["Write", { file_path: "a.txt", content: "private" }, "Write a.txt"],
    unhooked: ["Read", "TodoWrite", "mcp__filewright__write_file"],
  },
  codex: {
    hooksIn: ({ stdout }) => Bun.TOML.parse(stdout).hooks,
    events: { ...USUAL_EVENTS, failure: "PostToolUse" },
    shell: "Bash",
    edit: ["apply_patch", { command: PATCH }, "apply_patch a.txt b.txt"],
    unhooked: ["view_image", "mcp__filewright__apply_patch"],
  },
  gemini: {
    hooksIn: ({ stdout }) => JSON.parse(stdout).hooks,
    events: { prompt: "BeforeAgent", before: "BeforeTool", after: "AfterTool", failure: "AfterTool" },
    variable: "GEMINI_PROJECT_DIR",
    shell: "run_shell_command",
    edit: ["write_file", { file_path: "a.txt", content: "private" }, "write_file a.txt"],
    unhooked: ["read_file", "mcp_filewright_write_file", "mcp_filewright_replace_in_files"],
  },
};

/** A project, and a user whose history is in a folder that only `config` can tell the hooks about. */
function setUp(host, options = []) {
  const project = scratch({ "a.txt": "a\n", "sub/old/note.txt": "note\n" });
  const env = { XDG_STATE_HOME: scratch().path(`it's "a" $HOME \\ \`state\``) };
  const filewright = (...args) => run(project, args, { env });
  const printed = filewright("config", host, ...options);
  const steps = (...args) => JSON.parse(filewright("log", "--json", ...args).stdout).steps;
  return { project, filewright, printed, steps };
}

/** `send` runs the event's hook as the host would, from a shell that is in a subfolder by then. */
function withHooks(host, options = []) {
  const { hooksIn, events, variable } = HOSTS[host];
  const user = setUp(host, options);
  const hooks = hooksIn(user.printed);
  const send = (kind, fields, folder = user.project) => {
    const event = { hook_event_name: events[kind], session_id: "s1", cwd: folder.path("sub"), ...fields };
    const [{ command }] = hooks[events[kind]][0].hooks;
    const env = { ...process.env, XDG_STATE_HOME: scratch().root, XDG_CACHE_HOME: scratch().root };
    if (variable) env[variable] = folder.root;
    const input = JSON.stringify(event);
    const result = spawnSync("sh", ["-c", command], { cwd: folder.root, env, input, encoding: "utf8" });
    expect(result).toMatchObject({ status: 0, stdout: "", stderr: "" });
  };
  const callOf = (tool_name, tool_input, id) => ({
    tool_name,
    tool_input,
    tool_use_id: host === "gemini" ? undefined : id,
  });
  return { ...user, hooks, send, callOf };
}

const summary = (steps) => steps.map(({ tool, label, unfinished }) => [tool, unfinished ? "unfinished" : label]);

test.each(Object.keys(HOSTS))("the prompts, edits and commands of %s can be undone", (host) => {
  const { project, filewright, steps, send, callOf } = withHooks(host);
  const before = contents(project);
  const [editor, input, label] = HOSTS[host].edit;
  send("prompt", { prompt: "Tidy up" });
  const edit = callOf(editor, input, "1");
  send("before", edit);
  project.write("a.txt", "private\n");
  send("after", edit);
  const shell = callOf(HOSTS[host].shell, { command: "rm -r old; false" }, "2");
  send("before", shell);
  rmSync(project.path("sub/old"), { recursive: true });
  send("failure", shell);
  expect(summary(steps())).toEqual([
    ["checkpoint", "Tidy up"],
    ["command", label],
    ["command", "rm -r old; false"],
  ]);
  expect(filewright("undo", "--since", "1").status).toBe(0);
  expect(contents(project)).toEqual(before);
});

test.each(Object.keys(HOSTS))("%s hooks neither its reads nor our tools", (host) => {
  const { project, hooks, steps, send, callOf } = withHooks(host);
  const { events, shell, edit, unhooked } = HOSTS[host];
  for (const event of [events.before, events.after, events.failure]) {
    const matcher = new RegExp(hooks[event][0].matcher);
    expect([shell, edit[0], ...unhooked].filter((name) => matcher.test(name))).toEqual([shell, edit[0]]);
  }
  // A user may widen the matcher.
  const call = callOf(unhooked.at(-1), { file_path: "a.txt" }, "1");
  send("before", call);
  project.write("a.txt", "b\n");
  send("after", call);
  expect(steps()).toEqual([]);
});

test("the hooks get the first root, --state-dir and --deny", () => {
  const state = scratch().root;
  const { project, steps, send, callOf } = withHooks("codex", [".", "sub", "--state-dir", state, "--deny", "it's *"]);
  const elsewhere = scratch({ "sub/x": "" });
  const call = callOf("Bash", { command: "make" }, "1");
  send("before", call, elsewhere);
  project.write("it's private", "");
  project.write("a.txt", "b\n");
  send("after", call, elsewhere);
  expect(steps()).toEqual([]);
  expect(steps("--state-dir", state)).toMatchObject([{ label: "make", files: [project.path("a.txt")] }]);
});

test("a hook whose binary has gone ends with the one status that blocks nothing", () => {
  const [hook] = withHooks("gemini").hooks.BeforeAgent[0].hooks;
  expect(spawnSync("sh", ["-c", hook.command.replace(command[0], scratch().path("gone"))]).status).toBe(1);
});

test("a patch that Codex takes from its shell is one finished step", () => {
  const { project, steps, send, callOf } = withHooks("codex");
  const inner = { ...callOf("apply_patch", { command: PATCH }, "2"), parent_tool_use_id: "1" };
  send("before", callOf("Bash", { command: `apply_patch <<'END'\n${PATCH}\nEND` }, "1"));
  send("before", inner);
  project.write("a.txt", "private\n");
  send("after", inner);
  project.write("a.txt", "mine\n");
  send("prompt", { prompt: "Next" });
  expect(steps().map(({ tool, unfinished }) => unfinished ?? tool)).toEqual(["command", "outside", "checkpoint"]);
});

test("in Gemini CLI, a label leaves out attached files, and an edit that the user alters still ends", () => {
  const { project, steps, send, callOf } = withHooks("gemini");
  send("prompt", { prompt: "Fix @a.txt\n--- Content from referenced files ---\nContent from @a.txt:\na\n" });
  send("before", callOf("write_file", { file_path: "a.txt", content: "b" }));
  project.write("a.txt", "c");
  send("after", callOf("write_file", { file_path: "a.txt", content: "c", modified_by_user: true }));
  expect(summary(steps())).toEqual([
    ["checkpoint", "Fix @a.txt"],
    ["command", "write_file a.txt"],
  ]);
});

test("an event needs only its name, its session and its tool", () => {
  const { project, steps, send } = withHooks("claude-code");
  send("prompt", { session_id: 7, prompt: "No session" });
  send("prompt", { hook_event_name: "constructor" });
  const call = { tool_name: "Bash", tool_input: null, cwd: undefined };
  send("before", call);
  project.write("a.txt", "b\n");
  send("after", call);
  expect(summary(steps())).toEqual([["command", "Bash"]]);
});

test("opencode's plug-in records a prompt, a command and an edit that fails", async () => {
  const { project, filewright, printed, steps } = setUp("opencode");
  const source = scratch({ "plugin.js": printed.stderr.slice(printed.stderr.indexOf("// ")) });
  const plugin = await (await import(source.path("plugin.js"))).Filewright({ directory: project.root });
  const callOf = (tool) => ({ tool, sessionID: "s1", callID: tool });
  const parts = [
    { type: "text", text: "Tidy up" },
    { type: "text", text: "An attached file", synthetic: true },
  ];
  await plugin["chat.message"]({ sessionID: "s1" }, { parts });

  await plugin["tool.execute.before"](callOf("apply_patch"), { args: { patchText: PATCH } });
  project.write("a.txt", "private\n");
  const part = { ...callOf("apply_patch"), state: { status: "error" } };
  await plugin.event({ event: { type: "message.part.updated", properties: { part } } });

  await plugin["tool.execute.before"](callOf("bash"), { args: { command: "rm -r sub" } });
  rmSync(project.path("sub"), { recursive: true });
  await plugin["tool.execute.after"](callOf("bash"));
  expect(summary(steps())).toEqual([
    ["checkpoint", "Tidy up"],
    ["command", "apply_patch a.txt b.txt"],
    ["command", "rm -r sub"],
  ]);
  expect(filewright("undo").status).toBe(0);
  expect(existsSync(project.path("sub/old/note.txt"))).toBe(true);
});

test("a command's step leaves out the server's log", () => {
  const { project, send, callOf, steps } = withHooks("claude-code", ["--log", "calls.log"]);
  const call = callOf("Bash", { command: "work" }, "1");
  send("before", call);
  for (const name of ["calls.log", "a.txt"]) project.write(name, "changed\n");
  send("after", call);
  expect(steps().at(-1).files).toEqual([project.path("a.txt")]);
});
