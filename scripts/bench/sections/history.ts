// The history, beside the git commands with which Gemini CLI and opencode keep their checkpoints. With --baseline, it also
// shows what the history adds to an edit, the start and idle memory.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  median,
  memoryOf,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  startMcp,
  timed,
} from "../measure.ts";

const ROUNDS = 15;
const GIT_ENV = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const GIT_SETTINGS = ["user.name=bench", "user.email=bench@example.invalid", "gc.auto=0"].flatMap((each) => [
  "-c",
  each,
]);
/** Lets file times settle, as they have between two of an agent's commands. */
const PAUSE_MS = 100;

function git(cwd: string, ...args: string[]): string {
  return execFileSync("git", [...GIT_SETTINGS, ...args], { cwd, env: GIT_ENV, encoding: "utf8", maxBuffer: 2 ** 28 });
}

function filewright(cwd: string, state: string, args: string[], input = ""): string {
  const options = { cwd, input, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync(FILEWRIGHT[0] as string, [...args, "--state-dir", state], options);
}

function megabytesIn(folder: string): number {
  return (1024 * Number.parseInt(execFileSync("du", ["-sk", folder], { encoding: "utf8" }), 10)) / 1e6;
}

function shareRow(work: string, [ours, theirs]: [number, number], other: string, max: number): Row {
  const [baseline, result] = [`${other}: ${formatNumber(theirs)} MB`, `${formatNumber(ours / theirs)}×`];
  return {
    work,
    ours: `${formatNumber(ours)} MB`,
    baseline,
    result,
    target: `at most ${max}×`,
    met: ours / theirs <= max,
  };
}

/** Gemini CLI commits the project to a repository of its own. */
function geminiCopy(root: string, shadow: string): void {
  git(root, "init", "--quiet", "--bare", shadow);
  for (const command of [
    ["add", "."],
    ["commit", "--quiet", "-m", "copy"],
  ])
    git(root, `--git-dir=${shadow}`, `--work-tree=${root}`, ...command);
}

/** opencode borrows the project's objects and index, lists what has changed with two commands at once, and writes a tree. */
function opencodeCheckpoints(root: string, shadow: string): () => Promise<string[]> {
  git(root, "init", "--quiet", "--bare", shadow);
  writeFileSync(join(shadow, "objects/info/alternates"), `${join(root, ".git/objects")}\n`);
  copyFileSync(join(root, ".git/index"), join(shadow, "index"));
  const inShadow = (...args: string[]): Promise<string> =>
    new Response(
      Bun.spawn(["git", `--git-dir=${shadow}`, `--work-tree=${root}`, ...args], {
        cwd: root,
        env: GIT_ENV,
      }).stdout,
    ).text();
  return async () => {
    const lists = await Promise.all([
      inShadow("diff-files", "--name-only", "-z"),
      inShadow("ls-files", "--others", "--exclude-standard", "-z"),
    ]);
    const paths = lists.join("").split("\0").filter(Boolean);
    await inShadow("add", "--", ...paths);
    await inShadow("write-tree");
    return paths;
  };
}

async function* firstCopy(name: string, root: string, state: string, shadow: string): AsyncGenerator<Row> {
  const times: [number[], number[]] = [[], []];
  let peak = 0;
  for (let round = 0; round < 3; round++) {
    for (const folder of [state, shadow]) rmSync(folder, { recursive: true, force: true });
    execFileSync("sync");
    const ours = await timed(() => Bun.spawnSync([...FILEWRIGHT, "checkpoint", "--state-dir", state], { cwd: root }));
    assert.equal(`${ours.value.stdout}${ours.value.stderr}`, "1\n");
    peak = Math.max(peak, ours.value.resourceUsage.maxRSS / 1e6);
    times[0].push(ours.ms);
    times[1].push((await timed(() => geminiCopy(root, shadow))).ms);
  }
  yield speedRow(`${name}: the first copy`, [median(times[0]), median(times[1])], "Gemini CLI", 2);
  const first = megabytesIn(state);
  yield shareRow(`${name}: its disk`, [first, megabytesIn(shadow)], "Gemini CLI", 0.6);
  yield { work: `${name}: its peak memory`, ours: `${formatNumber(peak)} MB`, target: "under 300 MB", met: peak < 300 };
  git(root, "worktree", "add", "--quiet", "--detach", `${root}-second`);
  filewright(`${root}-second`, state, ["checkpoint"]);
  yield shareRow(`${name}: more disk for a second work tree`, [megabytesIn(state) - first, first], "the first", 0.05);
  for (const folder of [`${root}-second`, shadow]) rmSync(folder, { recursive: true });
}

async function* checkpoints(name: string, root: string, state: string, shadow: string): AsyncGenerator<Row> {
  const sources = git(root, "ls-files", "-z", "*.go", "*.c").split("\0").filter(Boolean);
  const theirs = opencodeCheckpoints(root, shadow);
  let turn = 0;
  async function compare(ours: () => unknown): Promise<[number, number]> {
    const times: [number[], number[]] = [[], []];
    await ours();
    await theirs();
    for (let round = 0; round < ROUNDS; round++) {
      const changed = [0, 1, 2].map(() => sources[(++turn * 7919) % sources.length] as string).sort();
      for (const path of changed) appendFileSync(join(root, path), "// changed\n");
      await Bun.sleep(PAUSE_MS);
      times[0].push((await timed(ours)).ms);
      const { ms, value } = await timed(theirs);
      times[1].push(ms);
      const [outside] = JSON.parse(filewright(root, state, ["log", "--json", "-n", "2"])).steps;
      assert.deepEqual([value.sort(), outside.files], [changed, changed.map((path) => join(root, path))]);
    }
    return [median(times[0]), median(times[1])];
  }
  const server = new Client([...FILEWRIGHT, root, "--state-dir", state]);
  const inServer = await compare(() => server.call("changes", { action: "checkpoint" })).finally(() => server.stop());
  yield speedRow(
    `${name}: a checkpoint after three files changed`,
    inServer,
    "opencode",
    sources.length > 20_000 ? 10 : 5,
  );
  const prompt = JSON.stringify({
    hook_event_name: "UserPromptSubmit",
    session_id: "bench",
    cwd: root,
    prompt: "Go on",
  });
  yield costRow(
    `${name}: the same through \`hook\``,
    await compare(() => filewright(root, state, ["hook", "claude-code"], prompt)),
    "opencode",
    1.5,
  );
}

async function* againstBaseline(baseline: string, scratch: string): AsyncGenerator<Row> {
  // How much of a binary counts as resident depends on how its file came into the cache, so both are fresh copies.
  const binaries = [FILEWRIGHT[0] as string, baseline].map((binary, index) => {
    copyFileSync(binary, join(scratch, `binary-${index}`));
    return [join(scratch, `binary-${index}`)];
  });
  const root = join(scratch, "small");
  mkdirSync(root);
  git(root, "init", "--quiet");
  git(root, "commit", "--quiet", "--allow-empty", "-m", "first");
  const start = (command: string[]): Promise<Client> =>
    startMcp(command, [root, "--allow-unread", "--state-dir", join(scratch, "edits")]);
  const started: Client[] = [];
  const times: [number, number][] = [];
  for (let round = 0; round < 41; round++) {
    await Promise.all(started.splice(0).map((client) => client.stop()));
    const [ours, theirs] = binaries.map((command) => async () => started.push(await start(command)));
    times.push(await sideBySide(1, ours as () => unknown, theirs as () => unknown));
  }
  yield costRow(
    "The start",
    [median(times.map(([ours]) => ours)), median(times.map(([, theirs]) => theirs))],
    "baseline",
    1.1,
  );
  const [ours, theirs] = started as [Client, Client];
  await Bun.sleep(1000);
  yield shareRow("Idle memory", [memoryOf(ours), memoryOf(theirs)], "baseline", 1.1);
  const source = readFileSync(import.meta.filename, "utf8");
  for (const [what, extension] of [
    ["text", "txt"],
    ["code", "ts"],
  ]) {
    const edit = (server: Client, name: string): ((round: number) => unknown) => {
      const file_path = join(root, `${name}.${extension}`);
      writeFileSync(file_path, `${source}// <round 0>\n`);
      return (round) =>
        server.call("edit_file", { file_path, old_str: `<round ${round}>\n`, new_str: `<round ${round + 1}>\n` });
    };
    yield costRow(
      `An edit of ${Math.round(source.length / 1000)} kB of ${what}`,
      await sideBySide(500, edit(ours, "ours"), edit(theirs, "theirs")),
      "baseline",
      1.1,
    );
  }
  await Promise.all(started.map((client) => client.stop()));
}

async function* manySteps(scratch: string): AsyncGenerator<Row> {
  async function projectWith(count: number): Promise<(...args: string[]) => () => string> {
    const [root, state] = ["project", "state"].map((name) => join(scratch, `${name}-${count}`)) as [string, string];
    mkdirSync(root);
    const server = new Client([...FILEWRIGHT, root, "--allow-unread", "--state-dir", state]);
    for (let done = 0; done < count; done += 100) {
      const write = (_: unknown, file: number): unknown =>
        server.call("write_file", { file_path: `${file}.txt`, content: `${done + file}\n` });
      await Promise.all(Array.from({ length: 100 }, write));
    }
    await server.stop();
    return (...args) =>
      () =>
        filewright(root, state, args);
  }
  const [many, few] = [await projectWith(100_000), await projectWith(100)];
  for (const [command, output] of [
    ["log", /^step \d+00 /],
    ["undo", /^Undid step \d+/],
  ] as const) {
    const times = await sideBySide(ROUNDS, many(command), few(command), (a, b) =>
      assert.ok(output.test(a) && output.test(b)),
    );
    yield costRow(`\`${command}\`, with 100,000 steps stored`, times, "with 100", 2);
  }
}

export const section: Section = async function* ({ scratch, trees, baseline }) {
  if (baseline) yield* againstBaseline(baseline, scratch);
  for (const tree of trees) {
    const [root, state, shadow] = ["tree", "state", "shadow"].map((name) => join(scratch, name)) as [
      string,
      string,
      string,
    ];
    execFileSync("cp", ["-a", tree, root]);
    rmSync(join(root, ".git"), { recursive: true, force: true });
    for (const command of [
      ["init", "--quiet"],
      ["add", "."],
      ["commit", "--quiet", "-m", "all"],
    ])
      git(root, ...command);
    yield* firstCopy(basename(tree), root, state, shadow);
    yield* checkpoints(basename(tree), root, state, shadow);
    for (const folder of [root, state, shadow]) rmSync(folder, { recursive: true });
  }
  yield* manySteps(scratch);
};
