// A scratch project with a history, and the ways in which the trials drive it and look at it.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import type { StepReport } from "../../src/undo/list.ts";
import { Client, commandFor } from "../../test/support/client.ts";

export const [BUN, DENO] = [commandFor("bun"), commandFor("deno")];
const HANG_MS = 60_000;

/** The type, mode and content of each path, read without filewright. */
export type Manifest = Record<string, string>;
/** `status` is null after a signal. `output` has both streams. */
export type Outcome = { status: number | null; stdout: string; output: string };
export type Running = Promise<Outcome> & { child: ChildProcess };

export function unlessHung<T>(work: Promise<T>, what: string): Promise<T> {
  const { promise, reject } = Promise.withResolvers<T>();
  const timer = setTimeout(() => reject(new Error(`${what} hangs`)), HANG_MS);
  return Promise.race([work, promise]).finally(() => clearTimeout(timer));
}

export async function succeeds(running: Promise<Outcome>): Promise<Outcome> {
  const outcome = await running;
  assert.ok(outcome.status === 0, `Exit status ${outcome.status}: ${outcome.output}`);
  return outcome;
}

export class Project {
  readonly env: NodeJS.ProcessEnv;

  /** `runtime` is the command that starts filewright, unless a call names another. */
  constructor(
    readonly root: string,
    readonly state: string = `${root}.state`,
    public runtime: string[] = BUN,
  ) {
    mkdirSync(root, { recursive: true });
    // The user's own ignore rules and git settings must not count.
    const git = { XDG_CONFIG_HOME: state, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    this.env = { ...process.env, ...git, FILEWRIGHT_HISTORY_MIB: "2048" };
  }

  get place(): string[] {
    return ["--root", this.root, "--state-dir", this.state];
  }

  /** It ends once its children have closed their output too. */
  start([command = "", ...args]: string[], input = ""): Running {
    const child = spawn(command, args, { cwd: existsSync(this.root) ? this.root : "/", env: this.env });
    const seen = { stdout: "", output: "" };
    child.stdin.on("error", () => {}).end(input);
    child.stdout.on("data", (text) => (seen.stdout += text));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (seen.output += text));
    const ended = new Promise<Outcome>((resolve) => child.on("close", (status) => resolve({ status, ...seen })));
    return Object.assign(
      unlessHung(ended, args.join(" ")).finally(() => child.kill("SIGKILL")),
      { child },
    );
  }

  sh(script: string): Promise<Outcome> {
    return succeeds(this.start(["sh", "-ec", script]));
  }

  cli([command = "", ...args]: (string | number)[], runtime: string[] = this.runtime, input?: string): Running {
    return this.start([...runtime, `${command}`, ...this.place, ...args.map(String)], input);
  }

  run(script: string): Promise<Outcome> {
    return succeeds(this.cli(["run", "--", "sh", "-ec", script]));
  }

  undo(...args: (string | number)[]): Promise<Outcome> {
    return succeeds(this.cli(["undo", ...args]));
  }

  hook(event: string, session: string, id = "", runtime?: string[]): Running {
    return this.cli(["hook", "claude-code"], runtime, hookEvent(event, session, id));
  }

  serve(runtime: string[] = this.runtime): Client {
    return new Client([...runtime, ...this.place, "--allow-unread", "--enable", "shell"], { env: this.env });
  }

  /** Oldest first. */
  async log(count = 1e6): Promise<StepReport[]> {
    const { steps } = JSON.parse((await succeeds(this.cli(["log", "--json", "-n", count]))).stdout);
    return (steps as StepReport[]).sort((a, b) => a.step - b.step);
  }

  async checkpoint(): Promise<Mark> {
    return { step: Number((await succeeds(this.cli(["checkpoint"]))).stdout), files: this.manifest() };
  }

  manifest(folder = "."): Manifest {
    const path = join(this.root, folder);
    const stats = lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) return { [folder]: `link to ${readlinkSync(path)}` };
    if (stats.isFile()) return { [folder]: `file ${mode} ${stats.size} ${Bun.hash(readFileSync(path)).toString(16)}` };
    const names = readdirSync(path).filter((name) => name !== ".git");
    return Object.assign(
      { [folder]: `folder ${mode}` },
      ...names.sort().map((name) => this.manifest(join(folder, name))),
    );
  }

  expect(files: Manifest, when: string): void {
    const found = this.manifest();
    const differing = Object.keys({ ...files, ...found }).filter((path) => files[path] !== found[path]);
    const lines = differing.map((path) => `${path}: ${found[path] ?? "absent"}, not ${files[path] ?? "absent"}`);
    assert.ok(lines.length === 0, `${when}, in ${this.root}:\n${lines.join("\n")}`);
  }

  async rewind({ step, files }: Mark, ...flags: string[]): Promise<void> {
    await this.undo("--since", step, "--who", "all", ...flags);
    this.expect(files, `After the undo since step ${step}`);
  }

  /** The undo must fail, say why and write nothing. */
  async refuses(args: (string | number)[], reason: RegExp): Promise<void> {
    const files = this.manifest();
    const { status, output } = await this.cli(["undo", ...args]);
    assert.equal(status, 1, output);
    assert.match(output, reason);
    this.expect(files, "After a refused undo");
  }
}

/** A checkpoint, and what the project held then. */
export interface Mark {
  step: number;
  files: Manifest;
}

export function hookEvent(hook_event_name: string, session_id: string, id: string): string {
  return JSON.stringify({
    hook_event_name,
    session_id,
    tool_name: "Bash",
    tool_use_id: id,
    tool_input: { command: id },
  });
}

export async function until(isSo: () => boolean): Promise<void> {
  for (const end = performance.now() + HANG_MS; !isSo(); await Bun.sleep(1))
    assert.ok(performance.now() < end, `${isSo}`);
}

const SMALL_PROJECT = `printf 'build/\\n*.log\\n' > .gitignore; mkdir src build empty; echo a > a; echo main > src/main
  chmod 750 src src/main; ln -s ../a src/link; echo out > build/out; printf 'x\\r\\n\\377' > x.log; echo KEY=1 > .env`;

/** Gives each case a small project of its own. A short soak has only the first case on Deno too. Returns their names. */
export async function withEachRuntime(
  folder: string,
  short: boolean,
  cases: ((project: Project, short: boolean) => Promise<void>)[],
): Promise<string> {
  for (const each of cases) {
    for (const runtime of short && each !== cases[0] ? [BUN] : [BUN, DENO]) {
      const project = new Project(
        join(folder, `${each.name}-${runtime === BUN ? "bun" : "deno"}/root`),
        undefined,
        runtime,
      );
      await project.sh(SMALL_PROJECT);
      await each(project, short);
    }
  }
  return cases.map(({ name }) => name).join(", ");
}
