// Whose change a change is, and which steps an undo takes.
import { describe, expect, test } from "bun:test";
import { existsSync, linkSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { git } from "../support/git.ts";
import { numberedLines, until } from "../support/scratch.ts";
import { MIB, noise, project } from "./support.ts";

const undo = { action: "undo" };
const edit = (server, file_path, old_str, new_str, more) =>
  server.call("edit_file", { file_path, old_str, new_str, ...more });

test("steps outlast a kill, and a named session is the same in every process", async () => {
  const { folder, serve, filewright } = project({ a: "0", b: "0" });
  const first = serve();
  await edit(first, "a", "0", "1", { session: "chat" });
  await edit(first, "b", "0", "1");
  first.process.kill("SIGKILL");
  const second = serve();
  expect(await second.call("changes")).toEqual({ steps: [], notes: [expect.stringMatching(/2 steps.*who: "all"/)] });
  expect((await second.call("changes", { session: "chat" })).steps).toEqual([
    {
      step: 1,
      tool: "edit_file",
      files: [folder.path("a")],
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      session: "chat",
      undone: false,
    },
  ]);
  expect((await second.call("edit_file", { file_path: "a", command: "undo_edit", session: "chat" })).step).toBe(3);
  expect(filewright("call changes", "undo").status).toBe(0);
  expect([folder.text("a"), folder.text("b")]).toEqual(["0", "0"]);
});

test("a write that fails is no step", async () => {
  const { folder, serve, summary } = project({ a: "0" });
  const server = serve();
  await server.fail("write_file", { file_path: "x".repeat(300), content: "" });
  expect([(await edit(server, "a", "0", "1")).step, summary(), folder.text("a")]).toEqual([1, ["edit_file a"], "1"]);
});

test("a rewind to a checkpoint keeps what was changed outside, and who: all takes that too", async () => {
  const { folder, serve, summary } = project({ a: numberedLines(9), b: "b\n" });
  const server = serve("--enable", "shell");
  const { step: since } = await server.call("changes", { action: "checkpoint", label: "start" });
  await edit(server, "a", "line 1", "one");
  folder.write("a", `${folder.text("a")}mine\n`);
  expect((await server.call("bash", { command: "rm b; sed -i s/line.5/five/ a" })).step).toBe(4);
  expect((await server.call("bash", { command: "ls" })).step).toBeUndefined();
  expect(summary()).toEqual(["checkpoint", "edit_file a", "outside a", "command a b"]);
  const { notes } = await server.call("changes", { ...undo, since, who: "agents" });
  expect(notes).toEqual([expect.stringContaining("A person's save"), expect.stringContaining("1 step made outside")]);
  expect([folder.text("a"), folder.text("b")]).toEqual([`${numberedLines(9)}mine\n`, "b\n"]);
  await server.call("changes", { ...undo, steps: [3] });
  expect(folder.text("a")).toBe(numberedLines(9));
  expect((await server.fail("changes", { ...undo, steps: [3] })).code).toBe("nothing_to_undo");
  expect((await server.fail("changes", { ...undo, steps: [99] })).message).toContain("no step 99");
});

test("a command's label goes only to its own session and the command line", async () => {
  const { serve, steps, hook } = project();
  const server = serve("--enable", "shell");
  await server.call("bash", { command: "touch token", session: "one" });
  await server.call("changes", { action: "checkpoint", label: "mark" });
  hook("UserPromptSubmit", { prompt: "my password" });
  const labels = async (session) =>
    (await server.call("changes", { who: "all", session })).steps.map(({ label }) => label);
  expect([await labels("one"), await labels("two")]).toEqual([
    ["touch token", "mark", undefined],
    [undefined, "mark", undefined],
  ]);
  await server.call("bash", { command: "touch unnamed" });
  expect(await labels(steps().at(-1).session)).not.toContain("touch unnamed");
  expect(
    steps()
      .slice(0, 3)
      .map(({ label }) => label),
  ).toEqual(["touch token", "mark", "my password"]);
});

test("an agent is a command, and a background job's changes are outside", async () => {
  const { folder, serve, summary } = project();
  const server = serve("--enable", "shell,workflow", "--agent", "helper=touch by-agent");
  await server.call("bash", { command: "touch by-job", run_in_background: true });
  await until(() => existsSync(folder.path("by-job")));
  expect((await server.call("agent", { prompt: "Go" })).step).toBe(2);
  expect(summary()).toEqual(["outside by-job", "command by-agent"]);
});

test("of commands that overlap, a change goes to the one that started last", () => {
  const { folder, hook, summary } = project();
  const around = (event, tool_use_id, name) => {
    hook(event, { tool_use_id });
    folder.write(name, "");
  };
  around("PreToolUse", "first", "a");
  around("PreToolUse", "second", "b");
  around("PostToolUse", "second", "c");
  around("PostToolUse", "first", "d");
  expect(summary()).toEqual(["command b", "command a c"]);
});

describe("a run", () => {
  const hook = (event, id) =>
    `echo '{"hook_event_name":"${event}","session_id":"s","tool_name":"Bash","tool_use_id":"${id}"}' | fw hook codex`;
  const insert = (text) => `fw call edit_file a --command insert --insert_line 0 --new_str ${text}`;

  test("owns the steps inside it, even with its variable withheld, but not what inner hooks find outside", () => {
    const { folder, sh, filewright, summary, steps } = project({ a: "a\n" });
    sh(
      `unset FILEWRIGHT_RUN; echo shell >> a; ${insert("tool")}; touch person; ${hook("PreToolUse", 1)}; touch hooked; ${hook("PostToolUse", 1)}; echo last >> a`,
    );
    expect(summary()).toEqual(["edit_file a", "outside person", "command hooked", "command a hooked"]);
    expect(filewright("diff").stdout).toContain("+tool\n a\n+shell\n+last\n");
    filewright("undo");
    expect([readdirSync(folder.root).sort(), folder.text("a")]).toEqual([["a", "person"], "a\n"]);
    expect(steps().map(({ undone }) => undone)).toEqual([true, false, true, true, false]);
  });

  test("does not own another process's step", async () => {
    const { folder, serve, filewright, start } = project({ a: "0" });
    const other = serve();
    const running = start("run", "--", "sh", "-c", "touch b; read _");
    await until(() => existsSync(folder.path("b")));
    await edit(other, "a", "0", "1");
    running.stdin.end();
    await running.exited;
    filewright("undo");
    expect([readdirSync(folder.root), folder.text("a")]).toEqual([["a"], "1"]);
  });

  test("is rewound only as far as a checkpoint inside it", () => {
    const { folder, sh, filewright } = project({ a: "a\n" });
    sh(`touch early; ${insert("first")}; fw checkpoint; touch late; ${insert("second")}`);
    filewright("undo", "--since", "2");
    expect([readdirSync(folder.root).sort(), folder.text("a")]).toEqual([["a", "early"], "first\na\n"]);
  });
});

test.each([
  ["its process is gone", ({ sh }) => sh("touch b; kill -9 $PPID")],
  [
    "its session's next prompt",
    ({ hook, folder }) => [hook("PreToolUse"), folder.write("b", ""), hook("UserPromptSubmit")],
  ],
])("a command whose end is not seen is closed at %s, and only an undo that names it takes it back", (_, leaveOpen) => {
  const user = project();
  const { folder, sh, filewright, steps } = user;
  sh("touch a");
  leaveOpen(user);
  expect(steps()[1]).toMatchObject({ tool: "command", files: [folder.path("b")], unfinished: true });
  expect(filewright("undo", "--since", "1").stderr).toContain("Step 2 is an unfinished command");
  expect(filewright("undo")).toMatchObject({ status: 1, stderr: expect.stringContaining("filewright undo 2") });
  expect(readdirSync(folder.root)).toEqual(["b"]);
  filewright("undo", "2");
  expect(readdirSync(folder.root)).toEqual([]);
});

test("a rewind does not repeat the moves of the rewinds before it", async () => {
  const { serve, steps, snapshot } = project({ "a/b/c": "1" });
  const [server, before] = [serve(), snapshot()];
  for (let round = 0; round < 8; round++) {
    await server.call("move_file", { file_path: "a/b", destination: "d/d/e" });
    await server.call("changes", { ...undo, since: 1 });
  }
  expect([snapshot(), new Set(steps().map(({ tool }) => tool))]).toEqual([before, new Set(["move_file", "changes"])]);
  await server.call("move_file", { file_path: "a", destination: "z" });
  expect((await server.call("changes", { ...undo, since: 1 })).files).toHaveLength(1);
});

test("force puts the older contents back whole, and what it replaces can be had again", () => {
  const { folder, sh, filewright } = project({ a: "old\n", gone: "old\n" });
  sh("echo new > a; rm gone");
  for (const name of ["a", "gone"]) folder.write(name, "mine\n");
  expect(filewright("undo")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^stale_revision: .* to a,.*--force/),
  });
  const { stdout } = filewright("undo", "--force");
  expect([folder.text("a"), folder.text("gone")]).toEqual(["old\n", "old\n"]);
  filewright("undo", /filewright undo (\d+)/.exec(stdout)[1]);
  expect([folder.text("a"), folder.text("gone")]).toEqual(["mine\n", "mine\n"]);
});

test("an undo across a change of branch needs force, and one after a commit gets a note", async () => {
  const { folder, sh, filewright, serve } = project({ a: "main\n" });
  for (const args of ["init -q -b main", "add .", "commit -qm a", "pack-refs --all"]) git(folder, ...args.split(" "));
  sh("git checkout -qb side; echo side > a");
  const { code, message } = await serve().fail("changes", { ...undo, who: "agents" });
  expect([code, message]).toEqual(["stale_revision", expect.stringContaining("from main to side")]);
  filewright("undo", "--force");
  sh("echo later > a");
  git(folder, "commit", "-qam", "b");
  expect(filewright("undo").stderr).toMatch(/HEAD was side at \w{8}, and is now side at \w{8}/);
  expect(folder.text("a")).toBe("main\n");
});

test("changes leaves protected files and shows none, and the command line restores them", async () => {
  const { folder, serve, filewright } = project({
    ".env": "KEY=old\n",
    ".agentsignore": "hidden\n",
    hidden: "old\n",
    a: "old\n",
  });
  const server = serve("--enable", "shell");
  await server.call("bash", { command: "touch first" });
  await server.call("bash", { command: "sed -i s/old/new/ .env h?dden a" });
  const [list, diff] = [await server.call("changes"), await server.call("changes", { action: "diff" })];
  const undone = await server.call("changes", undo);
  expect(JSON.stringify([list, diff, undone, filewright("diff", "2")])).not.toMatch(/KEY|hidden/);
  expect(undone.notes.join()).toContain("2 protected files (.env)");
  expect([".env", "hidden", "a"].map(folder.text)).toEqual(["KEY=new\n", "new\n", "old\n"]);
  expect((await server.fail("edit_file", { file_path: ".env", command: "undo_edit" })).code).toBe("denied");
  expect((await server.call("changes", undo)).files).toMatchObject([{ path: folder.path("first") }]);
  expect(JSON.stringify(filewright("undo"))).not.toContain("KEY");
  expect([".env", "hidden"].map(folder.text)).toEqual(["KEY=old\n", "old\n"]);
});

test("a secret stays one in the history, once git tracks a file of that name", async () => {
  const { folder, sh, serve } = project({ ".env": "KEY=real\n" });
  git(folder, "init", "--quiet");
  sh("echo KEY= > .env; git add .env");
  const server = serve();
  expect((await server.call("changes", { action: "diff", who: "all" })).diff).toBe("");
  expect((await server.fail("changes", { ...undo, who: "all" })).code).toBe("denied");
});

describe("a secret stays one in the history, whatever a tool that may open it does", () => {
  const file_path = ".env";
  const calls = [
    ["delete_file", { file_path }],
    ["move_file", { file_path, destination: ".env.old" }],
    ["edit_file", { file_path, old_str: "real", new_str: "real too" }],
  ];

  /** The diffs of each step, once git tracks a template of that name. */
  function laterDiffs({ folder, filewright, steps }) {
    folder.write(".env", "KEY=\n");
    git(folder, "init", "--quiet");
    git(folder, "add", ".env");
    return steps()
      .map(({ step }) => filewright("diff", `${step}`).stdout)
      .join("");
  }

  test.each(calls)("%s under --allow-path", async (tool, args) => {
    const user = project();
    user.sh("echo KEY=real > .env");
    const server = user.serve("--allow-path", ".env*");
    await server.call("read_file", { file_path });
    await server.call(tool, args);
    expect(laterDiffs(user)).not.toContain("real");
  });

  test.each(calls)("%s in the session that made it", async (tool, args) => {
    const user = project();
    const server = user.serve();
    await server.call("write_file", { file_path, content: "KEY=real\n" });
    await server.call(tool, args);
    expect(laterDiffs(user)).not.toContain("real");
  });

  test("a command under --allow-path", async () => {
    const user = project();
    const server = user.serve("--allow-path", ".env*", "--enable", "shell");
    await server.call("bash", { command: "echo KEY=real > .env" });
    expect((await server.call("changes", { action: "diff" })).diff).toContain("+KEY=real");
    expect(laterDiffs(user)).not.toContain("KEY=real\n");
  });

  test("delete_file of a folder that holds a copy", async () => {
    const user = project();
    user.sh("echo KEY=real > .env");
    user.folder.write("d/copy", "KEY=real\n");
    await user.serve().call("delete_file", { file_path: "d", recursive: true });
    expect(laterDiffs(user)).not.toContain("b/.env");
  });
});

test("a tool's edit of a former secret that git now tracks can be shown and undone", async () => {
  const { folder, sh, serve } = project({ ".npmrc": "fund=true\n" });
  sh("git init --quiet; git add .npmrc");
  const server = serve();
  await edit(server, ".npmrc", "true", "false");
  expect((await server.call("changes", { action: "diff" })).diff).toContain("-fund=true");
  await server.call("changes", undo);
  expect(folder.text(".npmrc")).toBe("fund=true\n");
});

test("changes leaves a protected file under the name that a command has given it", async () => {
  const { folder, sh, serve, filewright, snapshot } = project({ ".claude/settings.json": "{}" });
  const before = snapshot();
  sh("mv .claude old; touch a");
  await serve().call("changes", { ...undo, who: "all" });
  expect([folder.text("old/settings.json"), existsSync(folder.path("a"))]).toEqual(["{}", false]);
  filewright("undo");
  expect(snapshot()).toEqual(before);
});

test("a diff has one section a file, and says which files now differ and what it cannot show", async () => {
  const { folder, serve } = project({ a: "1\n", b: "1\n", c: "" });
  const server = serve("--enable", "shell");
  await edit(server, "a", "1", "2");
  folder.write("a", "3\n");
  await server.call("bash", { command: "echo 4 | tee a b; chmod 600 c; mkdir empty" });
  folder.write("b", "5\n");
  const { diff, notes } = await server.call("changes", { action: "diff" });
  expect(diff.match(/^[-+].*/gm)).toEqual(["--- a/a", "+++ b/a", "-1", "+4", "--- a/b", "+++ b/b", "-1", "+4"]);
  expect(notes.slice(0, 3)).toEqual([
    "Also changed: c (mode 644 to 600), empty (folder made).",
    expect.stringMatching(/their change too: a\.$/),
    "Now different on disk: b.",
  ]);
});

describe("delete_file", () => {
  test("takes a folder unread as one step, without following symlinks", async () => {
    const { folder, serve, snapshot } = project({ "d/a": "a", "d/e/b": "b", "other/c": "c" });
    mkdirSync(folder.path("d/empty"));
    symlinkSync("../other", folder.path("d/link"));
    const [server, before] = [serve(), snapshot()];
    expect((await server.fail("delete_file", { file_path: "d" })).message).toContain("recursive");
    await server.call("delete_file", { file_path: "d", recursive: true, dry_run: true });
    expect(snapshot()).toEqual(before);
    expect(await server.call("delete_file", { file_path: "d", recursive: true })).toMatchObject({
      path: folder.path("d"),
      action: "deleted",
      step: 1,
    });
    expect(readdirSync(folder.root, { recursive: true }).sort()).toEqual(["other", "other/c"]);
    await server.call("changes", undo);
    expect(snapshot()).toEqual(before);
  });

  test.each([
    ["a secret", { "d/e/.env": "" }, "denied"],
    ["a repository", { "d/.git/HEAD": "" }, "denied"],
    ["more than can be kept", { "d/b": noise(3 * MIB) }, "too_large"],
  ])("refuses a folder that holds %s", async (_, files, code) => {
    const { serve, snapshot, steps } = project({ "d/a": "", ...files }, { FILEWRIGHT_HISTORY_MIB: "2" });
    const before = snapshot();
    expect((await serve().fail("delete_file", { file_path: "d", recursive: true })).code).toBe(code);
    expect([snapshot(), steps()]).toEqual([before, []]);
  });

  test("keeps files of any size", async () => {
    const contents = [0, 1, 2].map((n) => Buffer.concat([noise(5 * MIB), Buffer.alloc(n === 0 ? 60 * MIB : MIB)]));
    const { folder, serve } = project(Object.fromEntries(contents.map((bytes, n) => [`d/${n}`, bytes])));
    linkSync(folder.path("d/0"), folder.path("d/twin"));
    const server = serve();
    await server.call("delete_file", { file_path: "d", recursive: true });
    const { step } = await server.call("changes", undo);
    expect(contents.map((bytes, n) => folder.bytes(`d/${n}`).equals(bytes))).toEqual([true, true, true]);
    await server.call("changes", { ...undo, steps: [step] });
    expect(readdirSync(folder.root)).toEqual([]);
  });
});
