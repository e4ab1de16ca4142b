// What can befall the history itself.
import { Database } from "bun:sqlite";
import assert from "node:assert/strict";
import { lstatSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUN, DENO, type Mark, Project, succeeds, withEachRuntime } from "./project.ts";

const MIB = 1 << 20;
const noise = (bytes: number, file: string): string => `head -c ${bytes} /dev/urandom > ${file}`;

/** The history cannot grow. A command and a tool still work and say so, and nothing older is lost. */
async function withoutRoom(project: Project, runtime: string[], makeRoom: string): Promise<void> {
  const files = project.manifest();
  const command = await succeeds(project.cli(["run", "--", "sh", "-c", `${noise(1e6, "new")}; rm -r src`], runtime));
  assert.match(command.output, /cannot be written/);
  const server = project.serve(runtime);
  try {
    const before = project.manifest();
    assert.match(await server.text("write_file", { file_path: "new", content: "text" }), /cannot be written/);
    await server.call("changes", { action: "undo", who: "agents" });
    project.expect(before, "After an undo from memory");
  } finally {
    await server.stop();
  }
  await project.sh(makeRoom);
  await project.checkpoint();
  const numbers = (await project.log()).map(({ step }) => step);
  await project.undo(...numbers);
  project.expect(files, "After an undo with room again");
}

async function fileSizeLimit(project: Project): Promise<void> {
  await project.checkpoint();
  await withoutRoom(project, ["bash", "-c", 'ulimit -f 1000 && exec "$@"', "bash", ...project.runtime], "true");
}

/** Three processes write ten times the quota. The latest steps can still be undone, and an undo of more refuses. */
async function fullQuota(project: Project): Promise<void> {
  const quota = 8 * MIB;
  project.env.FILEWRIGHT_HISTORY_MIB = "8";
  const start = await project.checkpoint();
  const history = join(project.state, "history");
  const sizeOf = (name: string): number => lstatSync(join(history, name), { throwIfNoEntry: false })?.size ?? 0;
  let peak = { total: 0, sizes: {} };
  const watch = setInterval(() => {
    const sizes = Object.fromEntries(readdirSync(history).map((name) => [name, sizeOf(name)]));
    const total = Object.values(sizes).reduce((sum, size) => sum + size, 0);
    if (total > peak.total) peak = { total, sizes };
  }, 1);
  const servers = [project.serve(), project.serve(BUN), project.serve(BUN)];
  try {
    const fill = servers.map(async (server, lane) => {
      for (let round = 0; round < 25; round++) {
        await server.call("bash", { command: noise(700_000, `lane${lane}`) });
        await server.call("write_file", {
          file_path: `text${lane}`,
          content: crypto.getRandomValues(Buffer.alloc(300_000)).toString("base64"),
        });
      }
    });
    await Promise.all(fill);
    const late = await project.checkpoint();
    await project.run("rm -r lane* src");
    await project.rewind(late);
    await project.refuses(["--since", start.step, "--who", "all"], /no longer kept/);
    await project.sh(noise(quota, "large"));
    assert.equal((await servers[0]?.fail("delete_file", { file_path: "large" }))?.code, "too_large");
    await project.checkpoint();
  } finally {
    clearInterval(watch);
    await Promise.all(servers.map((server) => server.stop()));
  }
  assert.ok(peak.total > quota / 2 && peak.total <= quota, `With a quota of ${quota}: ${JSON.stringify(peak)}`);
}

async function conflict(project: Project): Promise<void> {
  const start = await project.checkpoint();
  await project.run("echo agent > a; rm -r src; echo > new");
  await project.sh("echo person > a");
  await project.refuses([], /stale_revision.* a\b/);
  const theirs = project.manifest();
  await project.undo("--force");
  project.expect(start.files, "After the forced undo");
  await project.undo((await project.log()).at(-1)?.step ?? 0);
  project.expect(theirs, "After the undo of the forced undo");
}

async function lostContents(project: Project): Promise<void> {
  await project.sh(noise(9 * MIB, "src/large"));
  const damages = [
    "UPDATE contents SET data = zeroblob(length(data)) WHERE size = 5",
    "UPDATE contents SET data = (SELECT data FROM contents WHERE size = 5) WHERE size > 1e6",
    "DELETE FROM pieces",
    "DELETE FROM contents WHERE size = 5",
  ];
  for (const [index, sql] of damages.entries()) {
    const copy = new Project(`${project.root}${index}`, undefined, project.runtime);
    await project.sh(`cp -RP . '${copy.root}'`);
    await copy.run("echo >> a; rm -r src; echo > new");
    using database = new Database(join(copy.state, "history/history.db"));
    assert.ok(database.run(sql).changes > 0, sql);
    await copy.refuses([], /lost|damaged/);
    await copy.refuses(["--force"], /lost|damaged/);
  }
}

/** Wherever the damage is, an undo is right or writes nothing, and the history works again afterwards. */
async function damagedDatabase(project: Project, short: boolean): Promise<void> {
  const history = join(project.state, "history");
  const file = join(history, "history.db");
  const damages: ((bytes: Buffer) => Buffer)[] = [
    (bytes) => bytes.fill("x", 0, 100),
    (bytes) => bytes.subarray(0, bytes.length / 2),
    ...Array.from(
      { length: short ? 0 : 20 },
      (_, page) => (bytes: Buffer) => bytes.fill("x", 4096 * page, Math.min(4096 * (page + 1), bytes.length)),
    ),
  ];
  const { files } = await project.checkpoint();
  for (const [index, damage] of damages.entries()) {
    await project.sh(`rm -rf '${project.state}' ../saved; cp -RPp . ../saved`);
    await project.run("echo >> a; rm -r src; echo > new");
    // Pages that are still in the log would hide the damage.
    const database = new Database(file);
    database.run("PRAGMA wal_checkpoint(TRUNCATE)");
    database.close();
    writeFileSync(file, damage(readFileSync(file)));
    const changed = project.manifest();
    const { status, output } = await project.cli(["undo"]);
    project.expect(status === 0 ? files : changed, `After damage ${index} and ${output}`);
    if (status !== 0) {
      assert.match(output, /damaged/);
      assert.ok(
        readdirSync(history).some((name) => name.startsWith("damaged-")),
        output,
      );
    }
    await project.sh("rm -rf new src; cp -RPp ../saved/. .");
    const mark = await project.checkpoint();
    await project.run("rm -r src");
    await project.rewind(mark);
  }
}

/** The jumps stay within the 30 days for which steps are kept, or go backwards. */
async function jumpingClock(project: Project): Promise<void> {
  const [preload, main] = [join(import.meta.dirname, "shifted-clock.ts"), DENO.at(-1) as string];
  // Only this process's clock is shifted. Deno's change times are too coarse to show a write without the true time.
  const putTimeBack = project.runtime === BUN ? "touch -r ../stamp a" : ":";
  const runner = project.runtime === BUN ? [process.execPath] : DENO.slice(0, -1);
  project.runtime = [...runner, "--preload", preload, main];
  const marks: Mark[] = [];
  for (const days of [0, -400, 20, -5]) {
    project.env.SOAK_DAYS = `${days}`;
    marks.push(await project.checkpoint());
    // The same size and time, so that only a careful look finds the change.
    await project.run(`touch -r a ../stamp; printf ${marks.length} 1<> a; ${putTimeBack}; echo > day${days}`);
  }
  const times = (await project.log()).map(({ time }) => Date.parse(time));
  assert.ok(Math.max(...times) - Math.min(...times) > 419 * 86_400_000, "the clock did not jump");
  project.env.SOAK_DAYS = "0";
  for (const mark of marks.toReversed()) await project.rewind(mark);
  project.env.SOAK_DAYS = "60";
  await project.refuses(["--since", 1, "--who", "all"], /no longer kept/);
  project.env.SOAK_DAYS = "0";
  const mark = await project.checkpoint();
  assert.ok(mark.step > times.length, "a number was used again");
  await project.run("rm -r src");
  await project.rewind(mark);
}

/** The history stays under the old path, and the project starts another. */
async function movedProject(project: Project): Promise<void> {
  const start = await project.checkpoint();
  await project.run("rm -r src; echo >> a");
  const moved = new Project(`${project.root}-moved`, project.state, project.runtime);
  renameSync(project.root, moved.root);
  await moved.refuses([], /nothing_to_undo/);
  const mark = await moved.checkpoint();
  await moved.run("rm a");
  await moved.rewind(mark);
  assert.equal((await project.log()).length, 2);
  renameSync(moved.root, project.root);
  await project.rewind(start);
}

export async function mishaps(folder: string, short: boolean): Promise<string> {
  const cases = [fileSizeLimit, fullQuota, conflict, lostContents, damagedDatabase, jumpingClock, movedProject];
  return `the history held, or said why not: ${await withEachRuntime(folder, short, cases)}`;
}

async function historyOnFullDisk(project: Project): Promise<void> {
  await project.sh(`mkdir '${project.state}'; mount -t tmpfs -o size=8m tmpfs '${project.state}'`);
  await project.checkpoint();
  await project.sh(`cat /dev/zero > '${project.state}/filler' || true`);
  await withoutRoom(project, project.runtime, `rm '${project.state}/filler'`);
  await project.sh(`umount '${project.state}'`);
}

async function undoOnFullDisk(project: Project): Promise<void> {
  await project.sh(`mount -t tmpfs -o size=2m tmpfs build; mkdir build/project`);
  const small = new Project(join(project.root, "build/project"), project.state, project.runtime);
  await small.sh(`echo > a; echo > z; ${noise(MIB, "large")}`);
  const start = await small.checkpoint();
  await small.run("echo 1 >> a; rm large z; echo > new");
  await small.sh(noise(1.5 * MIB, "../filler"));
  await small.refuses([], /space/i);
  await small.sh("rm ../filler");
  await small.rewind(start);
  await project.sh("umount build");
}

/** It starts the soak again in a namespace of its own, where anyone may mount a small disk. */
export async function fullDisk(folder: string, short: boolean): Promise<string> {
  if (process.env.SOAK_MAY_MOUNT)
    return `a full disk lost nothing: ${await withEachRuntime(folder, short, [historyOnFullDisk, undoOnFullDisk])}`;
  const here = new Project(folder);
  const inside = ["env", "SOAK_MAY_MOUNT=1", `TMPDIR=${folder}`, "unshare", "-rm"];
  const probe = await here.start([...inside, "mount", "-t", "tmpfs", "tmpfs", folder]);
  if (probe.status !== 0) return `a full disk was SKIPPED, as no tmpfs can be mounted here: ${probe.output.trim()}`;
  const { stdout } = await succeeds(
    here.start([...inside, process.execPath, Bun.main, "fullDisk", ...(short ? ["--short"] : [])]),
  );
  return stdout.trim();
}
