// A file that another program appends to loses no line, whatever is known of that program.
import { expect, test } from "bun:test";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  closeSync,
  existsSync,
  linkSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { afterTest } from "../support/cleanup.ts";
import { numberedLines, scratch, until } from "../support/scratch.ts";
import { command, connect, serve } from "../support/server.ts";

/** Holds a file open and appends numbered lines until `stop`, which returns them. */
async function startAppender(path) {
  const script = `const fs = require("node:fs");
    const path = process.argv[1];
    const file = fs.openSync(path, "a");
    let count = 0;
    while (!fs.existsSync(path + ".stop"))
      fs.appendFileSync(file, "line " + ++count + "\\n");
    console.log(count);`;
  const child = spawn("node", ["-e", script, path], { stdio: ["ignore", "pipe", "inherit"] });
  afterTest(() => child.kill());
  const count = once(child.stdout, "data");
  await until(() => readFileSync(path, "utf8").includes("line 1\n"));
  return async function stop() {
    writeFileSync(`${path}.stop`, "");
    return numberedLines(Number(await count));
  };
}

function keepOpen(path, flags) {
  const descriptor = openSync(path, flags);
  afterTest(() => closeSync(descriptor));
  return descriptor;
}

/** A scratch folder in memory, where a file can be shortened only by truncating it. */
function inMemory() {
  const root = mkdtempSync("/dev/shm/filewright-test-");
  afterTest(() => rmSync(root, { recursive: true }));
  return { root, path: (name) => join(root, name) };
}

/** So large that the other program comes by while the file is being written. */
const BODY = `${"x".repeat(99)}\n`.repeat(200_000);

test.each([
  ["longer", "first, and more", false],
  ["shorter", "1", false],
  ["no longer", "FIRST", false],
  ["longer, under a reader,", "first, and more", true],
  ["shorter, under a reader,", "1", true],
])("a file with two names is made %s just as a program appends to it", async (_, new_str, hasReader) => {
  const { folder, server } = serve({ f: `first\n${BODY}` }, ["--allow-unread"]);
  linkSync(folder.path("f"), folder.path("twin"));
  if (hasReader) keepOpen(folder.path("f"), "r");
  // It keeps still until the write has begun, so that the edit is not refused as stale.
  const script = `const fs = require("node:fs");
    const state = () => { const { size, mtimeMs } = fs.statSync("twin"); return size + " " + mtimeMs; };
    const before = state();
    console.log();
    while (state() === before) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.1);
    for (let count = 1; count <= 200; count++) fs.appendFileSync("twin", "line " + count + "\\n");`;
  const appender = spawn("node", ["-e", script], { cwd: folder.root });
  afterTest(() => appender.kill());
  const exited = once(appender, "exit");
  await once(appender.stdout, "data");
  await server.call("edit_file", { file_path: "f", old_str: "first", new_str });
  await exited;
  expect(folder.text("f").replace(BODY, "…").slice(0, 5000)).toBe(`${new_str}\n…${numberedLines(200)}`);
});

test("a log that is written without a pause loses no line by getting shorter", async () => {
  const { folder, server } = serve({ f: "first\n" }, ["--allow-unread"]);
  const stop = await startAppender(folder.path("f"));
  const { error } = await server.request("edit_file", { file_path: "f", old_str: "first", new_str: "1" });
  const lines = await stop();
  // It is refused where the file system has no safe way.
  if (error) expect(error.message).toContain("keeps appending");
  expect(folder.text("f") === `${error ? "first" : "1"}\n${lines}`).toBe(true);
}, 15_000);

test.skipIf(!existsSync("/dev/shm"))(
  "where that takes a truncation, it is done once the log is quiet",
  async () => {
    const folder = inMemory();
    writeFileSync(folder.path("f"), "first\n");
    const server = connect(folder, ["--allow-unread"]);
    const daemon = keepOpen(folder.path("f"), "a");
    await server.call("edit_file", { file_path: "f", old_str: "first", new_str: "1" });
    writeSync(daemon, "after\n");
    expect(readFileSync(folder.path("f"), "utf8")).toBe("1\nafter\n");
  },
  15_000,
);

test.each([
  ["in place", true],
  ["by a swap", false],
])(
  "taking back a write %s keeps what was appended since",
  async (_, isLinked) => {
    const { folder, server } = serve({ a: "a\n", busy: "b\n" }, ["--allow-unread"]);
    if (isLinked) linkSync(folder.path("a"), folder.path("twin"));
    keepOpen(folder.path("busy"), "r+");
    const patch = "*** Begin Patch\n*** Update File: a\n-a\n+longer\n*** Update File: busy\n-b\n+B\n*** End Patch";
    const failure = server.fail("apply_patch", { patch });
    await until(() => folder.text("a") === "longer\n");
    writeFileSync(folder.path("a"), "appended\n", { flag: "a" });
    expect((await failure).code).toBe("timeout");
    expect(folder.text("a")).toBe("a\nappended\n");
  },
  15_000,
);

const succeeds = (...args) => spawnSync(args[0], args.slice(1)).status === 0;
const isRoot = process.getuid() === 0;
/** Root may then still give a file its owner, but gets no lease on another user's. */
const WITHOUT_LEASES = ["setpriv", "--bounding-set", "-lease"];
const hasNoLeases = isRoot && succeeds(...WITHOUT_LEASES, "true");

function serveWithoutLeases(name, start = []) {
  const served = serve({ [name]: "first\n" }, ["--allow-unread"], { start: [...start, ...WITHOUT_LEASES, ...command] });
  chownSync(served.folder.path(name), 1234, 1234);
  chmodSync(served.folder.path(name), 0o666);
  return served;
}

test.skipIf(!hasNoLeases)(
  "with no lease, an appender is still found (needs root)",
  async () => {
    const { folder, server } = serveWithoutLeases("f");
    // It has the same rights as the server, which /proc asks for.
    const script = 'exec 3>>f; echo; read -r line; echo "$line" >&3';
    const daemon = spawn(WITHOUT_LEASES[0], [...WITHOUT_LEASES.slice(1), "sh", "-c", script], { cwd: folder.root });
    afterTest(() => daemon.kill());
    await once(daemon.stdout, "data");
    const { notes } = await server.call("edit_file", { file_path: "f", old_str: "first", new_str: "1" });
    expect(notes.join()).toContain(`process ${daemon.pid}`);
    daemon.stdin.end("after\n");
    await once(daemon, "exit");
    expect(folder.text("f")).toBe("1\nafter\n");
  },
  15_000,
);

const UNABLE_TO_SEE_US = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"];

test.skipIf(!hasNoLeases || !succeeds(...UNABLE_TO_SEE_US, "true"))(
  "a log keeps an appender that cannot be found (needs root)",
  async () => {
    const { folder, server } = serveWithoutLeases("app.log", UNABLE_TO_SEE_US);
    const daemon = keepOpen(folder.path("app.log"), "a");
    await server.call("edit_file", { file_path: "app.log", old_str: "first", new_str: "1" });
    writeSync(daemon, "after\n");
    expect(folder.text("app.log")).toBe("1\nafter\n");
    server.process.stdin.end();
    await server.exited;
  },
);

const hasFuse = isRoot && existsSync("/dev/fuse") && succeeds("bindfs", "--version");

test.skipIf(!hasFuse)(
  "a file on FUSE keeps its appender (needs root and bindfs)",
  async () => {
    const [backing, folder] = [scratch({ f: "first\n" }), scratch()];
    execFileSync("bindfs", [backing.root, folder.root]);
    try {
      const daemon = keepOpen(folder.path("f"), "a");
      await connect(folder, ["--allow-unread"]).call("edit_file", { file_path: "f", old_str: "first", new_str: "1" });
      writeSync(daemon, "after\n");
      expect(folder.text("f")).toBe("1\nafter\n");
    } finally {
      execFileSync("umount", ["--lazy", folder.root]);
    }
  },
  15_000,
);
