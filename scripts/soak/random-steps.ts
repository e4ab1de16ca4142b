// Three lanes change a project at once, in rounds, and are killed now and then. Each round ends with a checkpoint, and each
// checkpoint must be reached again. The seed fixes every draw, but not who wins a race.
import { Database } from "bun:sqlite";
import assert from "node:assert/strict";
import type { ChildProcess } from "node:child_process";
import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../test/support/client.ts";
import { Dice, script, toolCall } from "./actions.ts";
import { BUN, DENO, type Manifest, type Mark, Project, type Running, succeeds, unlessHung } from "./project.ts";

/** `bulk` makes the first copy take several transactions. */
const SET_UP = `printf '*.log\\n!*.log/\\n' > .gitignore; mkdir -p a/b c bulk; echo end | tee a/a a/b/c b e.log > /dev/null
  for n in 1 2 3 4 5 6; do yes "$PWD $n" | head -c 1500000 > bulk/$n; done`;
/** A call may be refused in any other way, since its paths may be anything by then. */
const FAILURES = /internal_error|timeout|too_large|outside_roots/;

type Totals = Record<"steps" | "kills" | "inCopy" | "inUndo" | "states", number>;

/** One action of a lane. With `killAt`, its process is killed after that share of the time which the last such one took. */
type Action = { kind: string; args: object; runtime: string[]; killAt?: number };

class Trial {
  readonly #servers: (Client | undefined)[] = [];
  readonly #marks: Mark[] = [];
  /** The steps that calls have reported, with the tool that the log must give. */
  readonly #reported = new Map<number, string>();
  readonly #took = new Map<string, number>();
  /** The sessions whose hook was killed, and whose command only a prompt will end. */
  readonly #unended = new Set<string>();
  #actions = 0;
  #steps = 0;
  #lastUnfinished = 0;

  constructor(
    private readonly project: Project,
    private readonly dice: Dice,
    private readonly totals: Totals,
  ) {}

  async run(steps: number, isKillDue: (steps: number) => boolean): Promise<void> {
    const { project, dice, totals } = this;
    await project.sh(SET_UP);
    for (let kill = 0; kill < 2; kill++)
      if (await this.#killInStep(project.cli(["checkpoint"]), "outside", dice.below(20))) totals.inCopy++;
    this.#marks.push(await project.checkpoint());
    while (this.#steps < steps) {
      await this.#round(isKillDue(this.#steps));
      if (dice.below(6) === 0) await this.#reach(dice.pick(this.#marks.slice(-4)), dice.below(2) === 0);
    }
    const tools = new Map((await project.log()).map(({ step, tool }) => [step, tool]));
    for (const [step, tool] of this.#reported) assert.equal(tools.get(step), tool, `step ${step} in the log`);
    totals.steps += this.#steps;
    await project.run("rm -rf ./* .gitignore");
    for (const mark of this.#marks.toReversed()) await this.#reach(mark, false);
    await this.#reach(this.#marks.at(-1) as Mark, false);
    totals.states += this.#marks.length;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server?.stop()));
  }

  /** For whoever has to explain a failure. */
  #trace(...what: unknown[]): void {
    appendFileSync(`${this.project.root}.trace`, `${JSON.stringify(what)}\n`);
  }

  #draw(files: Manifest, mayKill: boolean, kinds: string[]): Action {
    const { dice } = this;
    const kind = dice.pick(kinds);
    const [tool, args] = kind === "tool" ? toolCall(dice, files) : [kind, { command: script(dice, files) }];
    const [isKilled, killAt] = [dice.below(5) === 0 && mayKill, dice.below(100) / 100];
    return { kind: tool, args, runtime: dice.below(300) ? BUN : DENO, killAt: isKilled ? killAt : undefined };
  }

  async #round(mayKill: boolean): Promise<void> {
    const { project, dice, totals } = this;
    const [last, kills, files] = [this.#marks.at(-1) as Mark, totals.kills, project.manifest()];
    const kinds = [
      ...Array(8).fill("tool"),
      "bash",
      "bash",
      "run",
      "hook",
      ...Array(dice.pick([0, 3, 6])).fill("outside"),
    ];
    const lanes = [0, 1, 2].map(() => Array.from({ length: dice.below(9) }, () => this.#draw(files, mayKill, kinds)));
    await Promise.all(
      lanes.map(async (actions, lane) => {
        for (const action of actions) await this.#act(lane, action);
      }),
    );
    // A write also leaves its temporary file behind if another program moves the folder meanwhile.
    const hasLitter = Object.keys(project.manifest()).some((path) => path.includes(".filewright-"));
    if (totals.kills > kills || hasLitter) await this.#recover();
    for (const session of this.#unended) await project.hook("UserPromptSubmit", session);
    this.#unended.clear();
    // A running server learns of changes by watching, and a new process by file times.
    const server = this.#servers[dice.below(4)];
    const { step } = await (server?.call("changes", { action: "checkpoint" }) ?? project.checkpoint());
    this.#marks.push({ step, files: project.manifest() });
    this.#trace("checkpoint", step);
    const made = (await project.log(step - last.step)).filter((each) => each.step > last.step);
    this.#lastUnfinished = made.findLast(({ unfinished }) => unfinished)?.step ?? this.#lastUnfinished;
    this.#steps += made.filter(({ tool }) => tool !== "checkpoint").length;
    const blamed =
      kinds.includes("outside") || totals.kills > kills ? [] : made.filter(({ tool }) => tool === "outside");
    assert.deepEqual(blamed, [], "a round with no outside program has an outside step");
  }

  async #act(lane: number, { kind, args, runtime, killAt }: Action): Promise<void> {
    const { project } = this;
    const { command = "" } = args as { command?: string };
    const [session, id] = [`lane ${lane}`, `${this.#actions++}`];
    this.#trace(lane, id, kind, args, killAt);
    const cli = async (running: Running, at?: number): Promise<boolean> => {
      const outcome = await this.#timed(`${kind} ${runtime[0]}`, running, running.child, at);
      if (outcome)
        assert.doesNotMatch((await succeeds(running)).output, /not be recorded|nothing was recorded|damaged/);
      return !!outcome;
    };
    if (kind === "outside") await project.sh(command);
    else if (kind === "run") await cli(project.cli(["run", "--", "sh", "-c", command], runtime), killAt);
    else if (kind === "hook") {
      const [first, second] = Number(id) % 2 ? [killAt] : [undefined, killAt];
      const hasBegun = await cli(project.hook("PreToolUse", session, id, runtime), first);
      if (hasBegun) await project.sh(command);
      if (!hasBegun || !(await cli(project.hook("PostToolUse", session, id, runtime), second)))
        this.#unended.add(session);
    } else await this.#call(lane, kind, args, killAt);
    this.#trace(lane, id, "ended");
  }

  async #call(lane: number, tool: string, args: object, killAt?: number): Promise<void> {
    const { project } = this;
    if (!this.#servers[lane]) {
      this.#servers[lane] = project.serve(lane === 2 && this.#actions % 5 === 0 ? DENO : BUN);
      await this.#servers[lane].call("ping");
    }
    const server = this.#servers[lane];
    // A shell outlives its server. Whoever removes the ticket decides whether the script runs, so we know whether to wait.
    const ticket = `${project.root}.ticket${this.#actions}-${lane}`;
    const isGuarded = tool === "bash" && killAt !== undefined;
    if (isGuarded) writeFileSync(ticket, "");
    const { command } = args as { command?: string };
    const sent = isGuarded
      ? { command: `mv '${ticket}' '${ticket}.busy' && { ${command}; rm '${ticket}.busy'; }` }
      : args;
    const request = unlessHung(server.request(tool, sent), tool);
    const reply = await this.#timed(tool, request, server.process, killAt);
    if (!reply) {
      await server.exited;
      this.#servers[lane] = undefined;
      rmSync(ticket, { force: true });
      for (let waits = 0; existsSync(`${ticket}.busy`) && waits < 1000; waits++) await Bun.sleep(5);
      return;
    }
    const { result: { step } = {}, error } = reply;
    this.#trace(lane, step ?? error?.message);
    if (error) assert.doesNotMatch(error.data.code, FAILURES, error.message);
    assert.ok(!this.#reported.has(step), `step ${step} was given out twice`);
    if (step) this.#reported.set(step, tool === "bash" ? "command" : tool);
  }

  /** Undefined if the process was killed before the work had ended. */
  async #timed<T>(kind: string, work: Promise<T>, child: ChildProcess, killAt?: number): Promise<T | undefined> {
    const [start, delay] = [performance.now(), (killAt ?? 0) * (this.#took.get(kind) ?? 10)];
    const timer = killAt === undefined ? undefined : setTimeout(() => child.kill("SIGKILL"), delay);
    const outcome = await work.catch((error) => (child.signalCode === "SIGKILL" ? undefined : Promise.reject(error)));
    clearTimeout(timer);
    if (child.signalCode === "SIGKILL" || (child.killed && child.exitCode === null)) return void this.totals.kills++;
    this.#took.set(kind, performance.now() - start);
    return outcome;
  }

  /** Kills the process soon after it has opened a step. Returns whether that step was still open. */
  async #killInStep(running: Running, tool: string, delayMs: number): Promise<boolean> {
    const { project } = this;
    const sql = `SELECT max(steps.id) AS id FROM steps JOIN projects ON projects.id = project
      WHERE root = ? AND tool = ? AND number IS NULL`;
    using database = new Database(join(project.state, "history/history.db"), { readonly: true });
    database.run("PRAGMA busy_timeout = 10000");
    const open = (): unknown => database.query(sql).values(project.root, tool)[0]?.[0];
    const stale = open();
    while (running.child.exitCode === null && [null, stale].includes(open())) await Bun.sleep(1);
    await Bun.sleep(delayMs);
    running.child.kill("SIGKILL");
    if ((await running).status !== null) return false;
    this.totals.kills++;
    return open() !== null;
  }

  async #recover(): Promise<void> {
    const { output } = await this.project.cli(["recover", this.dice.pick(["--discard", "--restore"])]);
    this.#trace("recover", output);
    // A kill during a write to one file leaves no record of its temporary file.
    await this.project.sh("find . -name '.filewright-*.tmp' -prune -exec rm -rf {} +");
  }

  /** An unfinished command is taken back only by an undo that names it. Nothing needs `--force`. */
  async #reach(mark: Mark, isKilled: boolean): Promise<void> {
    const { project, dice } = this;
    const isNamed = mark.step < this.#lastUnfinished;
    const last = isNamed ? (await project.checkpoint()).step : 0;
    const numbers = Array.from({ length: last - mark.step }, (_, index) => mark.step + index);
    this.#trace("undo", mark.step, { isNamed, isKilled });
    const args = ["undo", ...(isNamed ? numbers : ["--since", mark.step, "--who", "all"])];
    const running = project.cli(args, dice.below(300) ? BUN : DENO);
    if (isKilled) {
      if (await this.#killInStep(running, "changes", dice.below(12))) this.totals.inUndo++;
      await this.#recover();
      this.#marks.push(await project.checkpoint());
      return this.#reach(mark, false);
    }
    const { status, output } = await running;
    assert.ok(status === 0 || /no change.* left to undo/.test(output), `The undo since step ${mark.step}: ${output}`);
    project.expect(mark.files, `After the undo since step ${mark.step}`);
  }
}

/** The steps are spread over several projects in one history, since each has only one first copy. */
export async function randomSteps(folder: string, short: boolean): Promise<string> {
  const [steps, kills, stepsEach] = short ? [200, 15, 100] : [10_000, 500, 250];
  const seed = Number(process.env.FILEWRIGHT_SOAK_SEED ?? (short ? 1 : Date.now() % 1e6));
  const totals: Totals = { steps: 0, kills: 0, inCopy: 0, inUndo: 0, states: 0 };
  const state = join(folder, "state");
  await new Project(join(folder, "empty"), state).checkpoint();
  let count = 0;
  for (; totals.steps < steps || totals.kills < kills || !totals.inCopy || !totals.inUndo; count++) {
    assert.ok(count < 10 + (2 * steps) / stepsEach, `too few kills have landed: ${JSON.stringify(totals)}`);
    const trial = new Trial(new Project(join(folder, `${seed + count}`), state), new Dice(`${seed + count}`), totals);
    try {
      await trial.run(stepsEach, (done) => totals.kills * steps < kills * (totals.steps + done + stepsEach / 2));
    } catch (error) {
      console.error(`To start with this project's draws, set FILEWRIGHT_SOAK_SEED=${seed + count}.`);
      throw error;
    } finally {
      await trial.stop();
    }
  }
  return `${totals.steps} random steps in ${count} projects, with ${totals.kills} kills (${totals.inCopy} in a first copy, ${totals.inUndo} in an undo), left all ${totals.states} checkpoints within reach (seed ${seed})`;
}
