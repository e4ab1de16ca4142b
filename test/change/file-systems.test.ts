import { expect, test } from "bun:test";
import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  closeSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterTest } from "../support/cleanup.ts";
import { scratch } from "../support/scratch.ts";
import { command, connect, runtime, serve } from "../support/server.ts";

const succeeds = (...args) => spawnSync(args[0], args.slice(1)).status === 0;
/** A test that is skipped, with the reason in its title, where the machine lacks what it needs. */
const testWith = (what, isThere) => (title, body) =>
  test.skipIf(!isThere)(isThere ? title : `${title} (needs ${what})`, body, 30_000);

const withTwoFileSystems = testWith(
  "/dev/shm on another file system",
  existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(tmpdir()).dev,
);
const withAttributes = testWith("root and setfattr", process.getuid() === 0 && succeeds("setfattr", "--version"));
/** Runs as the owner of our files, but with no privileges and no passwd entry. */
const AS_STRANGER = ["unshare", "--user", "--map-user=54321", "--map-group=54321"];
const withUserNamespace = testWith("a user namespace", succeeds(...AS_STRANGER, "true"));

function serveTwo(files) {
  const other = mkdtempSync("/dev/shm/filewright-test-");
  const folder = scratch(files);
  afterTest(() => execFileSync("sh", ["-c", 'chmod -R u+w "$0" "$1" && rm -r "$0"', other, folder.root]));
  const start = succeeds(...AS_STRANGER, "true") ? [...AS_STRANGER, ...command] : command;
  return { folder, other, server: connect(folder, [folder.root, other], { start }) };
}

withTwoFileSystems("a folder that must be copied moves whole, with read-only folders, FIFOs and links", async () => {
  const { folder, other, server } = serveTwo({ "d/a": "a", "d/locked/b": "b" });
  execFileSync("mkfifo", [folder.path("d/pipe")]);
  symlinkSync("a", folder.path("d/link"));
  linkSync(folder.path("d/a"), folder.path("d/twin"));
  chmodSync(folder.path("d/locked"), 0o555);
  expect((await server.call("move_file", { file_path: "d", destination: join(other, "e") })).notes).toEqual([]);
  expect([readdirSync(folder.root), readdirSync(other)]).toEqual([[], ["e"]]);
  const moved = (name) => join(other, "e", name);
  expect([readFileSync(moved("locked/b"), "utf8"), readlinkSync(moved("link"))]).toEqual(["b", "a"]);
  expect([
    lstatSync(moved("pipe")).isFIFO(),
    statSync(moved("a")).nlink,
    statSync(moved("locked")).mode & 0o777,
  ]).toEqual([true, 2, 0o555]);
});

withTwoFileSystems("a folder with a file open for writing is not moved by copying", async () => {
  const { folder, other, server } = serveTwo({ "d/a": "a", "d/log": "" });
  const log = openSync(folder.path("d/log"), "a");
  const error = await server.fail("move_file", { file_path: "d", destination: join(other, "e") });
  writeSync(log, "later");
  closeSync(log);
  expect(error.message).toContain("Nothing was changed");
  expect([folder.text("d/a"), folder.text("d/log"), readdirSync(other)]).toEqual(["a", "later", []]);
});

for (const [when, name] of [
  ["during the copy", /^\.filewright/],
  ["after the copy", /^e$/],
]) {
  withTwoFileSystems(`what is written ${when} of a moving folder is not deleted`, async () => {
    const { folder, other, server } = serveTwo(
      Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`d/sub/${index}`, ""])),
    );
    let reply = null;
    const move = server
      .request("move_file", { file_path: "d", destination: join(other, "e") })
      .then((value) => (reply = value));
    while (!reply && !readdirSync(other).some((each) => name.test(each))) await Bun.sleep(0);
    folder.write("d/new", "written");
    await move;
    const copy = join(other, "e/new");
    expect(readFileSync(existsSync(copy) ? copy : folder.path("d/new"), "utf8")).toBe("written");
    expect(readdirSync(reply.error ? folder.path("d/sub") : join(other, "e/sub")).length).toBe(300);
  });
}

withAttributes("extended attributes of any size and namespace survive, by rename and in place", async () => {
  const { folder, server } = serve({ plain: "old", linked: "old" }, ["--allow-unread"]);
  linkSync(folder.path("linked"), folder.path("twin"));
  const attributes = [
    ...Array.from({ length: 6 }, (_, index) => [`user.${`${index}`.repeat(200)}`, "v"]),
    ["security.label", "secret"],
    ["security.capability", "0x0100000200200000000000000000000000000000"],
  ];
  for (const file_path of ["plain", "linked"]) {
    const path = folder.path(file_path);
    for (const [name, value] of attributes) execFileSync("setfattr", ["-n", name, "-v", value, path]);
    const dump = () => execFileSync("getfattr", ["--absolute-names", "-d", "-m", "-", path], { encoding: "utf8" });
    const before = dump();
    await server.call("edit_file", { file_path, old_str: "old", new_str: "new" });
    expect([folder.text(file_path), dump()]).toEqual(["new", before]);
  }
});

withUserNamespace("with no HOME and no passwd entry, it starts, searches and patches", async () => {
  const folder = scratch({ a: "old\n" });
  // Deno itself does not start without a cache folder.
  const env = {
    PATH: process.env.PATH,
    TMPDIR: scratch().root,
    ...(runtime === "deno" && { DENO_DIR: scratch().root }),
  };
  const call = (...args) =>
    spawnSync(AS_STRANGER[0], [...AS_STRANGER.slice(1), ...command, "call", ...args], {
      cwd: folder.root,
      env,
      encoding: "utf8",
    });
  const patch = "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Add File: b\n+b\n*** End Patch";
  expect(call("apply_patch", patch)).toMatchObject({ status: 0, stderr: "" });
  expect(call("grep", "new").stdout).toContain("\na");
  expect(folder.text("a")).toBe("new\n");
});
