// bun scripts/soak.ts [--short]
// Tries to lose an edit or tear a file, with Bun and Deno servers mixed. Exits 1 if it manages to.
import assert from "node:assert/strict";
import { linkSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, commandFor } from "./client.ts";

const short = process.argv.includes("--short");
const PROCESSES = 8;
const EDITS = short ? 400 : 10_000;
const KILLS = short ? 20 : 1000;

const scratch = mkdtempSync(join(tmpdir(), "filewright-soak-"));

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

try {
  for (const trial of [contend, killDuringWrites, failPartway]) console.log(await trial());
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
