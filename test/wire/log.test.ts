import { expect, test } from "bun:test";
import { rmSync, statSync } from "node:fs";
import { scratch, until } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const linesOf = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("each call is a line, with no text of a file, a pattern or a command", async () => {
  const logs = scratch();
  const { folder, server } = serve({ a: "hush\n", ".env": "hush" }, ["--log", logs.path("log"), "--enable", "shell"]);
  await server.request("read_file", { file_path: "a:/hush/", session: "s" });
  await server.text("grep", { pattern: "hush", output_mode: "content", session: "s" });
  await server.request("run_tool", {
    name: "edit_file",
    arguments: { file_path: "a", old_str: "hush", new_str: "hush!" },
    session: "s",
  });
  await server.request("edit_file", { file_path: "a", old_str: "hushed", new_str: "", session: "s" });
  await server.request("read_file", { file_path: ".env", session: "s" });
  await server.request("read_file", { file_path: "none:/hush/", session: "s" });
  await server.request("read_file", { file_path: "../a:/hush/", session: "s" });
  await server.request("bash", { command: "echo hush >b", session: "s" });
  await server.request("write_file", { hush: 1 });
  await server.request("read_file", { file_path: "no.csv?q=select hush", session: "s" });
  await server.request("run_tool", { name: "nothing", session: "s" });
  await server.request("ping");
  const line = (tool, names, step, error, session = "s") => ({
    time: expect.stringMatching(/^\d{4}-.*Z$/),
    session,
    tool,
    paths: names.map(folder.path),
    ms: expect.any(Number),
    step,
    error,
  });
  expect(logs.text("log")).not.toContain("hush");
  expect(linesOf(logs.text("log"))).toEqual([
    line("read_file", ["a"], null, null),
    line("grep", [""], null, null),
    line("edit_file", ["a"], 1, null),
    line("edit_file", ["a"], null, "no_match"),
    line("read_file", [".env"], null, "denied"),
    line("read_file", ["none"], null, "not_found"),
    line("read_file", ["../a"], null, "outside_roots"),
    line("bash", [], 2, null),
    line("write_file", [], null, "invalid_arguments", expect.stringMatching(/^direct~/)),
    line("read_file", ["no.csv"], null, "not_found"),
    line("nothing", [], null, "unsupported"),
  ]);
  expect(statSync(logs.path("log")).mode & 0o777).toBe(0o600);
});

test("a log in the project cannot be changed by a tool, and no undo shortens it", async () => {
  const { folder, server } = serve({}, ["--log", "calls.log", "--enable", "shell", "--allow-unread"]);
  const running = server.call("bash", { command: "touch started; until [ -e go ]; do sleep 0.01; done" });
  await until(async () => (await server.request("md5_file", { file_path: "started" })).result);
  expect((await server.fail("write_file", { file_path: "calls.log", content: "" })).code).toBe("denied");
  folder.write("go", "");
  await running;
  const before = folder.text("calls.log");
  await server.call("changes", { action: "undo" });
  expect(folder.text("calls.log")).toStartWith(before);
});

test("filewright call appends to it, and a log that cannot be written is said to be so", async () => {
  const folder = scratch({ a: "", log: "{}\n" });
  run(folder, ["call", "md5_file", "a", "--log", "log"]);
  expect(linesOf(folder.text("log"))).toMatchObject([{}, { tool: "md5_file", paths: [folder.path("a")] }]);
  const refused = run(folder, ["call", "write_file", "b", "--content", "", "--log", "none/log"]);
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("--log cannot write")]);

  const logs = scratch();
  const { server } = serve({}, ["--log", logs.path("log")]);
  await server.call("ping");
  rmSync(logs.root, { recursive: true });
  expect((await server.call("write_file", { file_path: "a", content: "" })).step).toBe(1);
  await until(() => server.stderr.includes("not being logged"));
});
