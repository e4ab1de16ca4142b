import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { git } from "../support/git.ts";
import { scratch, until } from "../support/scratch.ts";
import { command, run } from "../support/server.ts";
import { project } from "./support.ts";

/** What a command writes to a terminal. */
async function onTerminal({ folder, state }, ...args) {
  const chunks = [];
  const terminal = { data: (_, data) => chunks.push(Buffer.from(data)), exit: () => closed.resolve() };
  const closed = Promise.withResolvers();
  const env = { ...process.env, NO_COLOR: "" };
  const child = Bun.spawn([...command, ...args, "--state-dir", state.root], { cwd: folder.root, env, terminal });
  await Promise.all([child.exited, closed.promise]);
  // Deno clears its own line of progress before a program starts.
  return Buffer.concat(chunks).toString().replaceAll("\r\n", "\n").replaceAll("\x1b[0G\x1b[2K\x1b[J", "");
}

test("log says who did what and when, newest first, and diff and undo take the latest step", () => {
  const { folder, sh, filewright, hook } = project({ a: "1\n", "d/b": "" });
  hook("UserPromptSubmit", { prompt: "Tidy\nthe project" });
  sh("echo 2 > a; rm -r d; touch c");
  folder.write("mine", "");
  expect(filewright("checkpoint", "done").stdout).toBe("4\n");
  expect(
    filewright("log").stdout.replace(/\d+ seconds ago/g, "just now"),
  ).toBe(`step 4  checkpoint  by the command line, just now
    done

step 3  changed outside  just now
    A mine

step 2  run  by the command line, just now
    $ sh -c 'echo 2 > a; rm -r d; touch c'
    M a
    A c
    D d/b

step 1  checkpoint at a prompt  by claude-code host, just now
    Tidy the project
`);
  expect(filewright("log", "-n", "1", "d").stdout).toMatch(/^step 2 .*\n.*\n {4}D d\/b\n$/);
  expect(filewright("diff", "--path", "a").stdout).toBe("--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\n");
  expect(filewright("undo", "--dry-run").stdout).toBe("Would undo step 2.\n    M a\n    D c\n    A d/b\n");
  expect(filewright("undo").stdout).toStartWith("Undid step 2. To redo: filewright undo 5\n");
  expect(filewright("log").stdout).toMatch(/^step 5 {2}undo of step 2 .*step 2 [^\n]*\(undone\)/s);
  expect(readdirSync(folder.root).sort()).toEqual(["a", "d", "mine"]);
});

test("diff is whole, however long", () => {
  const { sh, filewright } = project();
  sh("seq 200000 > a");
  expect(filewright("diff").stdout).toEndWith("+199999\n+200000\n");
});

test("on a terminal there is colour, and no other control code", async () => {
  const user = project();
  const nasty = "\x1b]0;x\x07\u009b2J\r";
  user.filewright("run", "--", "sh", "-c", 'echo "$0" > "$0"', nasty);
  user.filewright("checkpoint", nasty);
  for (const args of [["log"], ["diff"], ["log", "--json"], ["undo"]]) {
    const text = await onTerminal(user, ...args);
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it is about
    const plain = text.replace(/\x1b\[\d+m/g, "");
    expect([plain !== text, plain.match(/[^\P{Cc}\t\n]/gu)]).toEqual([args.length === 1, null]);
  }
});

describe("run", () => {
  test("passes on input, output and arguments, and exits as its command did", () => {
    const { folder, state, filewright, steps } = project();
    const args = ["run", "--state-dir", state.root, "sh", "-c", 'cat; echo "$@"; exit 7', "-", "--root", "$x"];
    expect(run(folder, args, { input: "in\n" })).toEqual({ status: 7, stdout: "in\n--root $x\n", stderr: "" });
    expect(filewright("run", "--", "no-such-program")).toMatchObject({
      status: 127,
      stderr: expect.stringContaining("not found"),
    });
    expect([filewright("run").status, filewright("run", "--read-only", "--", "true").status, steps()]).toEqual([
      2,
      2,
      [],
    ]);
  });

  test("passes a signal on, records the step, and dies of it too", async () => {
    const { folder, start, steps } = project();
    const running = start("run", "--", "sh", "-c", "touch a; exec sleep 60");
    await until(() => existsSync(folder.path("a")));
    running.kill("SIGTERM");
    await running.exited;
    expect([running.signalCode, steps().map(({ files, unfinished }) => [files, unfinished])]).toEqual([
      "SIGTERM",
      [[[folder.path("a")], undefined]],
    ]);
  });
});

test("the project is the nearest folder with a history, short of a work tree's top", () => {
  const { folder, state, filewright } = project({ "sub/a": "", "repository/b": "" });
  git({ root: folder.path("repository") }, "init", "--quiet");
  filewright("checkpoint");
  const checkpointIn = (name) => run({ root: folder.path(name) }, ["checkpoint", "--state-dir", state.root]).stdout;
  expect([checkpointIn("sub"), checkpointIn("repository")]).toEqual(["2\n", "1\n"]);
});

test("hook never fails, and prints nothing for its host", () => {
  const folder = scratch({ file: "" });
  const prompt = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s" });
  for (const [input, ...args] of [
    ["{", "codex"],
    [prompt, "nobody"],
    [prompt, "codex", "--what"],
    [prompt, "codex", "--state-dir", "file/x"],
  ])
    expect(run(folder, ["hook", ...args], { input })).toMatchObject({ status: 0, stdout: "" });
});

test.each([
  ["undo", "a.txt"],
  ["undo", "1", "--since", "1"],
  ["diff", "--who", "you"],
  ["log", "-n", "0"],
  ["checkpoint", "two", "words"],
])("%s with %s is bad usage", (...args) => expect(project().filewright(...args).status).toBe(2));
