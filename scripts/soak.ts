// bun scripts/soak.ts [--short] [TRIAL...]
// A stress test with Bun and Deno servers mixed. Exits 1 if an edit is lost, a file is left half-written, or the history
// cannot bring a state back.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, commandFor } from "../test/support/client.ts";
import { awkwardCommands } from "./soak/commands.ts";
import { fullDisk, mishaps } from "./soak/mishaps.ts";
import { randomSteps } from "./soak/random-steps.ts";

const short = process.argv.includes("--short");
const PROCESSES = 8;
const EDITS = short ? 400 : 10_000;
const KILLS = short ? 20 : 1000;
const SAVES = short ? 100 : 10_000;
const APPENDS = short ? 200 : 10_000;
const REPLACEMENTS = short ? 4 : 100;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-soak-")));

function folder(name: string): string {
  mkdirSync(join(scratch, name), { recursive: true });
  return join(scratch, name);
}

/** Even numbers run the binary and odd ones Deno, each with a state folder of its own. */
function start(number: number, root: string, options: string[], wrapper: string[] = []): Client {
  const command = commandFor(number % 2 === 0 ? "bun" : "deno");
  return new Client([...wrapper, ...command, root, "--state-dir", join(scratch, `state-${number}`), ...options]);
}

/** Each process reads a counter and writes it back one higher, so a write that overwrites another loses a count. */
async function contend(): Promise<string> {
  const root = folder("contended");
  writeFileSync(join(root, "f"), "count=0\n");
  let retries = 0;
  async function work(number: number): Promise<void> {
    const server = start(number, root, []);
    for (let done = 0; done < EDITS / PROCESSES; ) {
      const { content } = await server.call("tail_file", { file_path: "f", lines: 1, style: "raw" });
      const new_str = `${number}:${done}\ncount=${Number(content.slice("count=".length)) + 1}\n`;
      const { error } = await server.request("edit_file", { file_path: "f", old_str: content, new_str });
      if (error) assert.equal(error.data.code, "stale_revision", error.message);
      if (error) retries++;
      else done++;
    }
    await server.stop();
  }
  await Promise.all(Array.from({ length: PROCESSES }, (_, number) => work(number)));
  const lines = readFileSync(join(root, "f"), "utf8").trimEnd().split("\n");
  assert.equal(lines.pop(), `count=${EDITS}`);
  assert.equal(new Set(lines).size, EDITS);
  return `${PROCESSES} processes made ${EDITS} edits to one file and lost none (${retries} were refused as stale and retried)`;
}

async function killDuringWrites(): Promise<string> {
  const root = folder("killed");
  const versions = ["a", "b"].map((letter) => `${letter.repeat(99)}\n`.repeat(3000));
  writeFileSync(join(root, "f"), versions[0] ?? "");
  let midWrite = 0;
  for (let kill = 0; kill < KILLS; kill++) {
    const server = start(kill % 2, root, ["--allow-unread", "--stateless"]);
    const writes = Array.from({ length: 40 }, (_, index) => {
      const [old_str, new_str] = (index % 2 ? ["a", "b"] : ["b", "a"]).map((letter) => letter.repeat(99));
      return server.request("edit_file", { file_path: "f", old_str, new_str, replace_all: true }).catch(() => {});
    });
    await writes[1];
    // Waits for the next write to begin, since most of a call's time is spent before that.
    for (const until = performance.now() + 200; readdirSync(root).length === 1 && performance.now() < until; );
    for (const until = performance.now() + Math.random(); performance.now() < until; );
    server.process.kill("SIGKILL");
    await server.exited;
    assert.ok(versions.includes(readFileSync(join(root, "f"), "utf8")), `kill ${kill} tore the file`);
    for (const name of readdirSync(root).filter((name) => name !== "f")) {
      assert.match(name, /^\.filewright-\w+\.tmp$/);
      rmSync(join(root, name));
      midWrite++;
    }
  }
  return `${KILLS} kills tore no file (${midWrite} fell between making the temporary file and renaming it)`;
}

async function failPartway(): Promise<string> {
  const root = folder("limited");
  for (const name of ["plain", "linked"]) writeFileSync(join(root, name), "old\n");
  linkSync(join(root, "linked"), join(root, "twin"));
  for (const number of [0, 1]) {
    const server = start(number, root, ["--allow-unread"], ["bash", "-c", 'ulimit -f 20000 && exec "$@"', "bash"]);
    for (const file_path of ["plain", "linked"]) {
      assert.equal((await server.fail("write_file", { file_path, content: "x".repeat(21e6) })).code, "io_error");
      assert.equal(readFileSync(join(root, file_path), "utf8"), "old\n");
    }
    await server.stop();
  }
  assert.deepEqual(readdirSync(root).sort(), ["linked", "plain", "twin"]);
  return "writes past ulimit -f left the old content, by rename and in place";
}

/** Saves a body of 1,000 lines every 20 ms. Before each save, it fails unless the file still ends with its last one. */
const SAVER = `
const fs = require("node:fs");
const [how, saves] = process.argv.slice(1);
const body = (save) => ("save " + save + "\\n").repeat(1000);
for (let save = 1; save <= saves; save++) {
  const target = how === "rename" ? "f.new" : "f";
  const descriptor = fs.openSync(target, "w");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, save % 4);
  fs.writeSync(descriptor, body(save));
  fs.closeSync(descriptor);
  if (how === "rename") fs.renameSync(target, "f");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  // A swap that took out our file is taken back at once, unless that process has to wait for the CPU.
  for (const until = Date.now() + 2000; !fs.readFileSync("f", "utf8").endsWith(body(save)); )
    if (Date.now() > until) throw new Error("save " + save + " was lost");
}`;

async function insertDuringSaves(how: "place" | "rename"): Promise<string> {
  const root = folder(`saved-${how}`);
  writeFileSync(join(root, "f"), "first\n");
  const servers = [0, 1].map((number) => start(number, root, ["--allow-unread", "--stateless"]));
  await Promise.all(servers.map((server) => server.call("ping")));
  const saver = spawn("node", ["-e", SAVER, how, `${SAVES}`], { cwd: root, stdio: "inherit" });
  let [inserted, refused] = [0, 0];
  while (saver.exitCode === null) {
    const server = servers[(inserted + refused) % 2] as Client;
    const { error } = await server.request("edit_file", {
      file_path: "f",
      command: "insert",
      insert_line: 0,
      new_str: "top",
    });
    if (error) assert.ok(error.data.code === "stale_revision" || error.data.kept, error.message);
    if (error) refused++;
    else inserted++;
  }
  await Promise.all(servers.map((server) => server.stop()));
  assert.equal(saver.exitCode, 0, "a save was lost");
  return `${SAVES} saves ${how === "place" ? "in place" : "by rename"} lost nothing to ${inserted} inserts (${refused} more were refused)`;
}

async function otherProgramsSave(): Promise<string> {
  return (await Promise.all([insertDuringSaves("place"), insertDuringSaves("rename")])).join("\n");
}

const APPENDER = `
for (let line = 1; line <= process.argv[1]; line++) {
  require("node:fs").appendFileSync("twin", line + "\\n");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, line % 20);
}`;

/** The file has two names, so it is written in place. The edits make it longer and shorter by turns. */
async function editDuringAppends(): Promise<string> {
  const root = folder("appended");
  const heads = ["top\n", "top, and more\n"];
  writeFileSync(join(root, "f"), "top\n");
  linkSync(join(root, "f"), join(root, "twin"));
  const servers = [0, 1].map((number) => start(number, root, ["--allow-unread", "--stateless"]));
  await Promise.all(servers.map((server) => server.call("ping")));
  const appender = spawn("node", ["-e", APPENDER, `${APPENDS}`], { cwd: root, stdio: "inherit" });
  let edits = 0;
  while (appender.exitCode === null) {
    const edit = { file_path: "f", old_str: heads[edits % 2], new_str: heads[(edits + 1) % 2] };
    const { error } = await (servers[(edits >> 1) % 2] as Client).request("edit_file", edit);
    if (error) assert.equal(error.data.code, "stale_revision", error.message);
    else edits++;
  }
  await Promise.all(servers.map((server) => server.stop()));
  const lines = Array.from({ length: APPENDS }, (_, index) => `${index + 1}\n`).join("");
  assert.ok(readFileSync(join(root, "f"), "utf8") === heads[edits % 2] + lines, "an appended line was lost");
  return `${APPENDS} appends to a file with two names lost nothing to ${edits} edits`;
}

/** A second process edits one of the files during each replacement. Every other replacement is killed and restored. */
async function disturbReplacements(): Promise<string> {
  const root = folder("replaced");
  const names = Array.from({ length: 200 }, (_, index) => `f${String(index).padStart(3, "0")}`);
  for (const name of names) writeFileSync(join(root, name), "v0.\n");
  const textOf = (name: string): string => readFileSync(join(root, name), "utf8");
  const other = start(2, root, ["--allow-unread", "--stateless"]);
  let [version, restored] = [0, 0];
  for (let round = 0; round < REPLACEMENTS; round++) {
    const number = (round >> 1) % 2;
    const server = start(number, root, ["--allow-unread"]);
    const change = { pattern: `v${version}.`, replacement: `v${version + 1}.` };
    const { plan } = await server.call("replace_in_files", { ...change, dry_run: true });
    const replaced = server.request("replace_in_files", { ...change, plan });
    const until = performance.now() + 10_000;
    while (!textOf("f000").includes(change.replacement) && performance.now() < until) await Bun.sleep(0);
    if (round % 2) {
      replaced.catch(() => {});
      server.process.kill("SIGKILL");
      await server.exited;
      const [command = "", ...args] = commandFor("bun");
      execFileSync(command, [
        ...args,
        "recover",
        "--restore",
        "--root",
        root,
        "--state-dir",
        join(scratch, `state-${number}`),
      ]);
    } else {
      await other.call("edit_file", { file_path: "f199", command: "insert", insert_line: 0, new_str: `edit ${round}` });
      assert.equal((await replaced).error, undefined);
      await server.stop();
    }
    if (textOf("f000").includes(change.replacement)) version++;
    else restored++;
    assert.deepEqual(readdirSync(root).sort(), names);
    for (const name of names) assert.ok(textOf(name).endsWith(`v${version}.\n`), `round ${round} left ${name} behind`);
  }
  await other.stop();
  assert.equal(textOf("f199").match(/edit/g)?.length, REPLACEMENTS / 2);
  return `${REPLACEMENTS} replacements in 200 files were all or none (${restored} were killed and restored), and lost no edit of a second process`;
}

const WRITE_TRIALS = [
  contend,
  killDuringWrites,
  failPartway,
  otherProgramsSave,
  editDuringAppends,
  disturbReplacements,
];
const TRIALS: ((folder: string, short: boolean) => Promise<string>)[] = [
  ...WRITE_TRIALS,
  randomSteps,
  awkwardCommands,
  mishaps,
  fullDisk,
];
const named = TRIALS.filter(({ name }) => process.argv.includes(name));

try {
  for (const trial of named.length > 0 ? named : TRIALS) console.log(await trial(folder(trial.name), short));
} catch (error) {
  console.error(`The files of the failed trial are kept in ${scratch}.`);
  throw error;
}
rmSync(scratch, { recursive: true, force: true });
