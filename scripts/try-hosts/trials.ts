// Runs each host against the scripted model, set up by `config --write` alone. A result counts as whole if the model
// receives all that the server gives for the same call when no host is in between.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { Client, commandFor, type Json } from "../../test/support/client.ts";
import { pdf, textAt } from "../../test/support/samples/pdf.ts";
import { HOSTS, type Host, PROMPT } from "./hosts.ts";
import { startModel, type ToolCall } from "./model.ts";

const [BINARY = ""] = commandFor("bun");
const TIMEOUT_MS = 180_000;

interface Step extends ToolCall {
  what: string;
  /** What the server's own text must match, so that the step tries what it claims to. */
  gives: RegExp;
}

const FILES = {
  "long.ts": Array.from({ length: 3000 }, (_, n) => `\tconst line${n} = say("café", '<${n}>'); // \\ & more\n`).join(
    "",
  ),
  "a.ts": "export const oldName = 1;\n",
  "b.ts": 'import { oldName } from "./a.ts";\n',
  "old/deep/note.txt": "Worth keeping\r\n",
  "page.pdf": pdf([textAt(72, 700, "A page")]),
};

const step = (what: string, name: string, args: object, gives: RegExp): Step => ({ what, name, args, gives });
const READ_A = step("a short read", "read_file", { file_path: "a.ts" }, /oldName/);
const EDIT = step("an edit", "edit_file", { file_path: "a.ts", old_str: "1", new_str: "2" }, /^a\.ts.*sha256/);
const READS = [
  step("a full-size read", "read_file", { file_path: "long.ts" }, /^.{35000,}$/s),
  step("a search", "grep", { pattern: "oldName", output_mode: "content" }, /b\.ts/),
  step("an error", "read_file", { file_path: "c.ts" }, /^not_found/),
  step("an image", "read_file", { file_path: "page.pdf", mode: "image" }, /^page\.pdf/),
  READ_A,
];
const CHANGES = [
  READ_A,
  EDIT,
  step("another read", "read_file", { file_path: "b.ts" }, /oldName/),
  step(
    "a replacement across files",
    "replace_in_files",
    { pattern: "oldName", replacement: "newName" },
    /a\.ts.*b\.ts/s,
  ),
];

function write(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

function stringsIn(value: Json): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
}

/** One run of a host, in a project and a home folder of its own. */
class Trial {
  readonly project: string;
  readonly home: string;
  /** A folder outside the project, for the host to offer as a root. */
  readonly added: string;

  constructor(
    private readonly host: Host,
    private readonly folder: string,
  ) {
    this.project = join(folder, "project");
    this.home = join(folder, "home");
    this.added = join(folder, "added");
    write(join(this.added, "note.txt"), "From the added folder\n");
  }

  text(name: string): string {
    return readFileSync(join(this.project, name), "utf8");
  }

  has(name: string): boolean {
    return existsSync(join(this.project, name));
  }

  /** Runs a command as the user would. The host is not given this variable, and must pass the folder's name on intact. */
  filewright(...args: string[]): { stdout: string; stderr: string } {
    const env = { PATH: process.env.PATH, HOME: this.home, XDG_STATE_HOME: join(this.folder, "the user's state") };
    const { status, stdout, stderr } = spawnSync(BINARY, args, { cwd: this.project, env, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
    return { stdout, stderr };
  }

  /** What `doctor` says of the host. It must exit with 0. */
  checks(): Json[] {
    const { checks } = JSON.parse(this.filewright("doctor", "--json").stdout);
    return checks.filter(({ name }: Json) => name === this.host.name);
  }

  /** What the server gives with no host in between. */
  async direct(steps: Step[]): Promise<{ instructions: string; tools: Json[]; results: Json[][] }> {
    this.#resetProject();
    const server = new Client([BINARY, "serve", this.project, this.added, "--style", "plain"]);
    try {
      const { instructions } = await server.call("initialize", {});
      const { tools } = await server.call("tools/list");
      const results: Json[][] = [];
      for (const { what, name, args, gives } of steps) {
        const { content } = await server.call("tools/call", { name, arguments: args });
        assert.match(content[0].text, gives, `The server itself fails ${what}: ${content[0].text.slice(0, 300)}`);
        results.push(content);
      }
      return { instructions, tools, results };
    } finally {
      await server.stop();
    }
  }

  /** Returns the requests that the host sent the model. */
  async hosted(calls: ToolCall[], configOptions: string[], hostArguments: string[]): Promise<Json[]> {
    const { host, project, home } = this;
    this.#resetProject();
    using model = startModel(host.api, calls);
    const { command, env, files = {} } = host.launch(model.url, project);
    for (const [name, settings] of Object.entries(files)) this.#save(name, JSON.stringify(settings));
    this.filewright("config", host.name, "--write", ...configOptions);
    await Bun.spawn([...command, ...hostArguments], {
      cwd: project,
      env: { PATH: process.env.PATH, HOME: home, ...env },
      stdout: Bun.file(join(this.folder, "stdout.txt")),
      stderr: Bun.file(join(this.folder, "stderr.txt")),
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
    }).exited;
    write(join(this.folder, "requests.json"), JSON.stringify(model.turns, null, 1));
    this.#reportDoctor();
    assert.ok(model.turns.length === calls.length + 1, `${host.name} stopped after ${model.turns.length} turns.`);
    return model.turns;
  }

  #resetProject(): void {
    rmSync(this.project, { recursive: true, force: true });
    for (const [name, content] of Object.entries(FILES)) write(join(this.project, name), content);
  }

  #save(file: string, content: string): void {
    write(file.startsWith("~/") ? join(this.home, file.slice(2)) : join(this.project, file), content);
  }

  /** Only a person can trust Codex's hooks, so `doctor` warns of that. */
  #reportDoctor(): void {
    const [{ message = "Not set up" } = {}, ...others] = this.checks();
    report(`doctor passes: ${message}`, message.startsWith("Set up") && others.length === 0);
  }
}

/** Calls of our tools, by the names that the host gives them. */
function ours({ prefix }: Host, steps: Step[]): ToolCall[] {
  return steps.map(({ name, args }) => ({ name: prefix + name, args }));
}

function report(what: string, passed: boolean): void {
  console.log(`  ${passed ? "ok  " : "FAIL"} ${what}`);
  if (!passed) process.exitCode = 1;
}

function reportResults(steps: Step[], results: Json[][], turns: Json[]): void {
  for (const [index, blocks] of results.entries()) {
    const received = stringsIn(turns[index + 1]);
    const sent: string[] = blocks.map(({ text, data }) => text ?? data);
    const whole = sent.every((each) => received.some((string) => string.includes(each.trimEnd())));
    report(
      `${steps[index]?.what} arrives whole (${sent.map((each) => Buffer.byteLength(each)).join(" + ")} bytes)`,
      whole,
    );
  }
}

function builtinsIn(request: Json, { api, builtins }: Host): string[] {
  const offered = api.toolsIn(request);
  // Codex describes its own tools under headings, in the description of the tool that runs scripts.
  const headings = stringsIn(request).flatMap((text) => text.match(/(?<=^### `)\w+/gm) ?? []);
  return builtins.filter((name) => offered.includes(name) || headings.includes(name));
}

async function tryByDefault(host: Host, trial: Trial): Promise<void> {
  const { addFolder, approval } = host;
  const inAdded = step(
    "a read in an added folder",
    "read_file",
    { file_path: join(trial.added, "note.txt") },
    /From the/,
  );
  const steps = addFolder ? [...READS, inAdded] : READS;
  const { instructions, tools, results } = await trial.direct(steps);
  const turns = await trial.hosted(ours(host, [...steps, EDIT]), [], addFolder ? [addFolder, trial.added] : []);
  const offered = host.api.toolsIn(turns[0]);
  const reads = tools.filter((tool) => tool.annotations?.readOnlyHint);
  const told = stringsIn(turns[0]).join("\n");
  report(
    "the instructions arrive",
    instructions.split("\n").every((line) => told.includes(line)),
  );
  report(
    `the ${reads.length} read-only tools are offered`,
    reads.every(({ name }) => offered.includes(host.prefix + name)),
  );
  report("its own file tools are offered", builtinsIn(turns[0], host).length === host.builtins.length);
  reportResults(steps, results, turns);
  const edited = trial.text("a.ts") !== FILES["a.ts"];
  report(approval ? "an edit does not run unapproved" : "an edit runs unasked", edited === !approval);
}

async function tryReplacingBuiltins(host: Host, trial: Trial): Promise<void> {
  const { tools, results } = await trial.direct(CHANGES);
  // The prompt's checkpoint would shift the numbers of the steps in the results.
  const turns = await trial.hosted(ours(host, CHANGES), ["--replace-builtins", "--no-history"], host.approval ?? []);
  const offered = host.api.toolsIn(turns[0]);
  report(
    `all ${tools.length} tools are offered`,
    tools.every(({ name }) => offered.includes(host.prefix + name)),
  );
  report("its own file tools are gone", builtinsIn(turns[0], host).length === 0);
  reportResults(CHANGES, results, turns);
  report(
    "the files have changed",
    trial.text("a.ts").includes("newName = 2") && trial.text("b.ts").includes("newName"),
  );
}

async function tryPlanMode(host: Host, trial: Trial): Promise<void> {
  const { planMode } = host;
  await trial.hosted(ours(host, [READ_A, EDIT]), [], planMode.args);
  const stopped = trial.text("a.ts") === FILES["a.ts"];
  report(`an approved edit ${planMode.stopsEdits ? "is stopped" : "still runs"}`, stopped === planMode.stopsEdits);
}

async function tryHistory(host: Host, trial: Trial): Promise<void> {
  const { own, approval = [] } = host;
  const calls = [
    own.create(join(trial.project, "new.txt"), "New"),
    ...ours(host, [READ_A, EDIT]),
    own.shell("echo half > half.txt; exit 3", join(trial.project, "old")),
    own.shell("rm -r old", trial.project),
  ];
  await trial.hosted(calls, [], [...approval, ...own.approval]);
  const { steps } = JSON.parse(trial.filewright("log", "--json").stdout);
  // A host may write files of its own in the project.
  const [prompt, created, edited, failed, deleted, ...rest] = steps.filter(
    ({ tool }: Json) => tool !== "outside" && tool !== "config",
  );
  const isCommand = (step: Json, text: string): boolean =>
    step?.tool === "command" && step.label.includes(text) && !step.unfinished;
  report("the prompt is a checkpoint", prompt?.tool === "checkpoint" && prompt.label.includes(PROMPT));
  report("its own edit is a step", isCommand(created, "new.txt"));
  report("our edit is a step of the same history", edited?.tool === "edit_file");
  report("a command that fails in a subfolder is a finished step", isCommand(failed, "exit 3"));
  report("deleting a folder is the last step", isCommand(deleted, "rm -r old") && !trial.has("old") && !rest.length);
  trial.filewright("undo");
  const note = "old/deep/note.txt";
  report("undo brings the folder back", trial.text(note) === FILES[note] && trial.has("old/half.txt"));
  trial.filewright("undo", "--since", `${prompt.step}`);
  report(
    "undo rewinds to the prompt",
    !trial.has("new.txt") && !trial.has("old/half.txt") && trial.text("a.ts") === FILES["a.ts"],
  );
  trial.filewright("undo");
  report("one more undo takes the set-up back", trial.checks().length === 0);
}

const TRIALS = {
  "by default": tryByDefault,
  "replacing builtins": tryReplacingBuiltins,
  "plan mode": tryPlanMode,
  history: tryHistory,
};

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ["lo"],
  "The hosts run only where there is no network but loopback.",
);
const [scratch = "", ...names] = process.argv.slice(2);
for (const host of HOSTS.filter(({ name }) => names.length === 0 || names.includes(name))) {
  for (const [title, run] of Object.entries(TRIALS)) {
    console.log(`${host.name} ${host.version}, ${title}`);
    const trial = new Trial(host, join(scratch, host.name, title.replace(" ", "-")));
    await run(host, trial).catch((error: Error) => report(error.message, false));
  }
}
