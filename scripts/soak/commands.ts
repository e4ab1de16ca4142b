// Commands that make it hard to say whose a change is, or that take much away.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { hookEvent, type Project, succeeds, until, withEachRuntime } from "./project.ts";

/** Each step that has files, as its tool and their names. */
async function whoDidWhat(project: Project): Promise<string[]> {
  const steps = (await project.log()).filter(({ files }) => files.length > 0);
  return steps.map(({ tool, unfinished, files }) =>
    [unfinished ? "unfinished" : tool, ...files.map((path) => basename(path)).sort()].join(" "),
  );
}

async function overlapping(project: Project): Promise<void> {
  const start = await project.checkpoint();
  await project.hook("PreToolUse", "one", "first");
  await project.sh("echo 1 > one");
  await project.hook("PreToolUse", "two", "second");
  await project.sh("echo 2 > two; echo 2 >> a");
  const middle = await project.checkpoint();
  await succeeds(project.start([...project.runtime, "call", "write_file", "tool", "--content", "3", ...project.place]));
  await project.hook("PostToolUse", "one", "first");
  await project.sh("echo 4 > four; echo 4 >> a");
  await project.hook("PostToolUse", "two", "second");
  assert.deepEqual(await whoDidWhat(project), ["write_file tool", "command one", "command a four two"]);
  await project.rewind(middle);
  await project.rewind(start);
}

async function neverClosed(project: Project): Promise<void> {
  const start = await project.checkpoint();
  await project.hook("PreToolUse", "one", "first");
  await project.sh("rm -r src");
  await project.hook("UserPromptSubmit", "one");
  await project.cli(["run", "--", "sh", "-c", "rm a; kill -9 $PPID"]);
  await project.run("echo > later");
  assert.deepEqual(await whoDidWhat(project), ["unfinished link main", "unfinished a", "command later"]);
  assert.match((await project.undo("--since", start.step, "--who", "all")).output, /unfinished/);
  assert.ok(["src", "a", "later"].every((name) => !existsSync(join(project.root, name))));
  await project.undo(...(await project.log()).filter(({ unfinished }) => unfinished).map(({ step }) => step));
  project.expect(start.files, "After the undo of the unfinished commands");
}

/** The agent's tools and hooks get none of the run's variables, as under a real host. */
async function runAroundAgent(project: Project): Promise<void> {
  const files = project.manifest();
  const words = (list: string[]): string => list.map((word) => `'${word}'`).join(" ");
  const ours = (args: string): string =>
    `env -u FILEWRIGHT_RUN ${words(project.runtime)} ${args} ${words(project.place)}`;
  const hook = (event: string): string => `echo '${hookEvent(event, "one", "first")}' | ${ours("hook claude-code")}`;
  await project.run(`echo > early; ${hook("UserPromptSubmit")}; ${ours("call write_file tool --content 1")}
    echo > between; ${hook("PreToolUse")}; rm -r src; echo 2 >> tool; ${hook("PostToolUse")}; echo >> a`);
  const inner = ["outside early", "write_file tool", "outside between", "command link main tool"];
  assert.deepEqual(await whoDidWhat(project), [...inner, "command a link main tool"]);
  await project.undo();
  await project.sh("rm early between");
  project.expect(files, "After the undo of the run");
}

/** What only enters or leaves the copy was neither created nor deleted. */
async function editingIgnoreRules(project: Project): Promise<void> {
  const start = await project.checkpoint();
  await project.run("echo src/ > .gitignore");
  assert.deepEqual(await whoDidWhat(project), ["command .gitignore"]);
  await project.rewind(start);
  await project.run(": > .gitignore");
  await project.run("rm -r src build");
  await project.rewind(start);
}

/** A file may be copied torn while it is written, but once it rests the copy must have its last content. */
async function writingDuringCopy(project: Project): Promise<void> {
  const rewrite = "n=0; until [ -e ../stop ]; do n=$((n + 1)); yes $((n % 10)) | head -c 3000000 1<> busy; done";
  const writer = project.sh(rewrite);
  await until(() => existsSync(join(project.root, "busy")));
  await project.hook("PreToolUse", "one", "first");
  await project.hook("PreToolUse", "two", "second");
  await project.hook("PostToolUse", "two", "second");
  await project.sh(": > ../stop");
  await writer;
  await project.hook("PostToolUse", "one", "first");
  const files = project.manifest();
  await project.run("rm busy");
  await project.undo();
  project.expect(files, "After the undo of the deletion");
}

async function gitCheckout(project: Project): Promise<void> {
  const commit = "git add .; git -c user.name=soak -c user.email=soak@example.invalid commit -qm next";
  await project.sh(`git init -q; git checkout -qb first; ${commit}`);
  await project.sh(`git checkout -qb second; git rm -rq src; echo > src; chmod +x a; ${commit}`);
  const start = await project.checkpoint();
  await project.run("git checkout -q first");
  await project.refuses([], /stale_revision.*second.*first/);
  await project.rewind(start, "--force");
  assert.match(readFileSync(join(project.root, ".git/HEAD"), "utf8"), /first/);
}

/** An ignored folder is not copied, so the undo can only name it. */
async function gitClean(project: Project): Promise<void> {
  await project.sh("git init -q; git add .gitignore a");
  const { build: _folder, "build/out": _file, ...files } = project.manifest();
  await project.run("git clean -fdxq");
  assert.match((await project.undo()).output, /build/);
  project.expect(files, "After the undo of git clean");
}

async function removingTheRoot(project: Project): Promise<void> {
  await project.sh("rm -r build; chmod 750 .");
  const start = await project.checkpoint();
  await project.run('rm -rf "$PWD"');
  await project.undo();
  project.expect(start.files, "After the undo of rm -rf");
  await project.hook("PreToolUse", "one", "first");
  await project.sh('rm -rf "$PWD"');
  await project.hook("PostToolUse", "one", "first");
  await project.rewind(start);
}

export async function awkwardCommands(folder: string, short: boolean): Promise<string> {
  const cases = [
    overlapping,
    neverClosed,
    runAroundAgent,
    editingIgnoreRules,
    writingDuringCopy,
    gitCheckout,
    gitClean,
    removingTheRoot,
  ];
  return `commands were told apart and taken back: ${await withEachRuntime(folder, short, cases)}`;
}
