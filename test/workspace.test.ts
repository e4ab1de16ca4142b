import { expect, test } from "bun:test";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { parseCommandLine } from "../src/cli/options.ts";
import { settingsFrom } from "../src/cli/startup.ts";
import { Runner } from "../src/tools/core/runner.ts";
import { Toolbox } from "../src/tools/toolbox.ts";
import { Workspace } from "../src/workspace/workspace.ts";
import { afterTest } from "./support/cleanup.ts";
import { isRunning, scratch, until } from "./support/scratch.ts";

const ENDLESS = "a.csv?q=WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
const onLinux = test.if(process.platform === "linux");

const children = () =>
  readdirSync("/proc/self/task")
    .flatMap((task) => readFileSync(`/proc/self/task/${task}/children`, "utf8").match(/\d+/g) ?? [])
    .filter(isRunning);

const watchers = () =>
  readdirSync("/proc/self/fd").filter((descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`) === "anon_inode:inotify";
    } catch {
      return false;
    }
  });

/** A workspace in this process. Other tests share the process, so only what is new since it opened is counted. */
async function open(files) {
  const [childrenBefore, watchersBefore] = [children(), watchers()];
  const line = parseCommandLine(["--state-dir", scratch().root]);
  const workspace = new Workspace(settingsFrom(line, ["."], scratch(files).root));
  afterTest(() => workspace.close());
  const [toolbox, runner] = [await Toolbox.open(workspace), new Runner(workspace)];
  const caller = { session: "test", signal: new AbortController().signal, reader: "program" };
  return {
    workspace,
    call: (name, args) => runner.run(toolbox.require(name), args, caller),
    newChildren: () => children().filter((pid) => !childrenBefore.includes(pid)),
    newWatchers: () => watchers().filter((descriptor) => !watchersBefore.includes(descriptor)),
  };
}

onLinux("a closed workspace leaves no child process and no watcher", async () => {
  const { workspace, call, newChildren, newWatchers } = await open({ "a.ts": "export function needle() {}\n" });
  expect(JSON.stringify(await call("read_file", { file_path: "a.ts#needle" }))).toContain("function needle");
  expect(JSON.stringify(await call("grep", { pattern: "needle" }))).toContain("a.ts");
  await until(() => newWatchers().length > 0);
  expect(newChildren()).not.toEqual([]);

  await workspace.close();
  expect(newChildren()).toEqual([]);
  expect(newWatchers()).toEqual([]);
});

onLinux("closing a workspace cancels its tasks, whether they run or wait", async () => {
  const { workspace, call, newChildren } = await open({ "a.csv": "a\n1\n" });
  const queries = Array.from({ length: 6 }, () => call("read_file", { file_path: ENDLESS }).catch(({ code }) => code));
  await until(() => newChildren().length > 0);

  await workspace.close();
  expect(await Promise.all(queries)).toEqual(Array(6).fill("cancelled"));
  expect(newChildren()).toEqual([]);
});
