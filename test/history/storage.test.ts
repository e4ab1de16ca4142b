// Where the history is kept, how much of it, and what happens when that fails.
import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { scratch } from "../support/scratch.ts";
import { run } from "../support/server.ts";
import { MIB, noise, project } from "./support.ts";

const DAY_MS = 86_400_000;

function alter(file, sql) {
  using database = new Database(file);
  database.exec(sql);
}

const everyByteOf = (state) =>
  Buffer.concat(readdirSync(state.path("history")).map((name) => readFileSync(state.path(`history/${name}`))));

test("by default it is private, in the user's folder for state", () => {
  const [folder, home] = [scratch({ a: "" }), scratch()];
  run(folder, ["checkpoint"], { env: { HOME: home.root, XDG_STATE_HOME: "" } });
  const modes = ["", "/history", "/history/history.db"].map(
    (name) => statSync(home.path(`.local/state/filewright${name}`)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o700, 0o600]);
});

test("equal contents are stored once, across projects", () => {
  const data = noise(2 * MIB);
  const { filewright, historyBytes } = project({ a: data, b: data });
  filewright("checkpoint");
  filewright("checkpoint", "--root", scratch({ c: data }).root);
  expect(historyBytes()).toBeWithin(2 * MIB, 3 * MIB);
});

describe("the quota", () => {
  const env = { FILEWRIGHT_HISTORY_MIB: "4" };

  test("holds, and the oldest steps go first", async () => {
    const { folder, serve, historyBytes } = project({}, env);
    const server = serve();
    const versions = Array.from({ length: 40 }, () => noise(150_000).toString("base64"));
    for (const content of versions) {
      await server.call("write_file", { file_path: "a", content });
      expect(historyBytes()).toBeLessThan(4 * MIB);
    }
    const { steps, notes } = await server.call("changes");
    const first = steps[0].step;
    expect([first > 1, steps.length > 10, notes]).toEqual([
      true,
      true,
      [`The steps up to ${first - 1} are no longer kept.`],
    ]);
    expect((await server.fail("changes", { action: "undo", since: 1 })).code).toBe("nothing_to_undo");
    await server.call("changes", { action: "undo", since: first });
    expect(folder.text("a")).toBe(versions[first - 2]);
  });

  test("makes a first copy of over half of it be abandoned, and the command runs with a warning", () => {
    const { folder, sh, steps, historyBytes } = project({ a: noise(MIB), b: noise(1.5 * MIB) }, env);
    expect(sh("touch c")).toMatchObject({ status: 0, stderr: expect.stringContaining("FILEWRIGHT_HISTORY_MIB") });
    expect([existsSync(folder.path("c")), steps(), historyBytes() < MIB / 2]).toEqual([true, [], true]);
  });

  test("leaves out a command's files that have no room, and names them", () => {
    const { folder, sh, filewright, historyBytes } = project({ a: "a\n" }, env);
    expect(sh("head -c 5000000 /dev/urandom > junk; rm a").stderr).toContain("junk (changed)");
    filewright("undo");
    expect([readdirSync(folder.root).sort(), historyBytes() < 4 * MIB]).toEqual([["a", "junk"], true]);
  });
});

test("steps go after 30 days, the copy with the last, and their numbers are not used again", () => {
  const { sh, filewright, steps, database, historyBytes } = project({ a: noise(MIB) });
  sh("touch b");
  sh("touch c");
  alter(database, `UPDATE steps SET time = time - iif(number = 1, 31, 29) * ${DAY_MS}`);
  expect(steps().map(({ step }) => step)).toEqual([2]);
  alter(
    database,
    `UPDATE steps SET time = time - 2 * ${DAY_MS}; UPDATE projects SET copy_time = copy_time - 31 * ${DAY_MS}`,
  );
  expect([steps(), historyBytes() < MIB / 2, filewright("checkpoint").stdout]).toEqual([[], true, "3\n"]);
});

describe("forget", () => {
  test("removes a project's history from the disk, and no other's", () => {
    const secret = noise(300);
    const { sh, filewright, steps, state } = project({ key: secret });
    const other = ["--root", scratch({ a: "" }).root];
    filewright("checkpoint", ...other);
    sh("rm key # a-label");
    expect([secret, "a-label"].map((each) => everyByteOf(state).includes(each))).toEqual([true, true]);
    filewright("forget");
    expect([secret, "a-label"].map((each) => everyByteOf(state).includes(each))).toEqual([false, false]);
    expect([steps(), steps(...other).length, filewright("checkpoint").stdout]).toEqual([[], 1, "2\n"]);
  });

  test("names the other paths that hold the same content", () => {
    const { sh, filewright } = project({ key: "secret" });
    sh("mv key renamed");
    expect(filewright("forget", "renamed").stdout).toMatch(/^Removed 1 content of renamed.*\n.*still held for key\./);
  });

  test("removes every content of a path, which is then no longer copied, while a server runs", async () => {
    const secrets = [0, 1, 2].map(() => noise(300));
    const { folder, filewright, serve, state } = project({ key: secrets[0], a: "a\n" });
    const server = serve("--enable", "shell");
    await server.call("changes", { action: "checkpoint" });
    folder.write("next", secrets[1]);
    await server.call("bash", { command: "rm a; echo >> key" });
    await server.call("move_file", { file_path: "key", destination: "keys/key" });
    for (const path of ["keys", "next"]) filewright("forget", path);
    folder.write("keys/key", secrets[2]);
    await server.call("changes", { action: "checkpoint" });
    expect((await server.fail("delete_file", { file_path: "keys", recursive: true })).code).toBe("too_large");
    expect(secrets.filter((each) => everyByteOf(state).includes(each))).toEqual([]);
    expect(filewright("undo", "3").stderr).toContain("key (changed)");
    expect([folder.text("a"), folder.bytes("keys/key")]).toEqual(["a\n", secrets[2]]);
  });
});

test.each([
  ["with --no-history", () => ["--no-history"], []],
  [
    "where the history cannot be written",
    (folder) => ["--state-dir", folder.path("a/state")],
    [expect.stringContaining("held in memory")],
  ],
])("%s, steps are held in memory", async (_, args, notes) => {
  const { folder, serve, state } = project({ a: "0" });
  const server = serve("--enable", "shell", ...args(scratch({ a: "" })));
  expect(await server.call("edit_file", { file_path: "a", old_str: "0", new_str: "1" })).toMatchObject({
    step: 1,
    notes,
  });
  await server.call("bash", { command: "rm a" });
  await server.call("changes", { action: "undo" });
  await server.call("changes", { action: "undo" });
  expect([folder.text("a"), existsSync(state.path("history"))]).toEqual(["0", false]);
});

describe("damage", () => {
  test("to the database sets it aside, says so, and stops no work", () => {
    const { folder, sh, filewright, state, database } = project({ a: "" });
    sh("touch b");
    const damaged = noise(20_000);
    for (const end of ["", "-wal"]) writeFileSync(database + end, damaged);
    expect(filewright("undo")).toMatchObject({ status: 1, stderr: expect.stringMatching(/damaged.*set aside/) });
    const [aside] = readdirSync(state.path("history")).filter((name) => name.startsWith("damaged-"));
    expect(state.bytes(`history/${aside}/history.db`)).toEqual(damaged);
    sh("rm a");
    filewright("undo");
    expect(readdirSync(folder.root).sort()).toEqual(["a", "b"]);
  });

  test.each(["UPDATE contents SET data = zeroblob(9)", "DELETE FROM contents"])(
    "to a content (%s) makes an undo write nothing",
    (sql) => {
      const { folder, sh, filewright, database } = project({ a: "a\n", lost: "lost\n" });
      sh("rm a lost");
      alter(database, `${sql} WHERE size = 5`);
      expect(filewright("diff")).toMatchObject({
        stdout: expect.stringContaining("-a\n"),
        stderr: expect.stringContaining("leaves out lost"),
      });
      expect(filewright("undo")).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/^nothing_to_undo: lost .*damaged/),
      });
      expect(readdirSync(folder.root)).toEqual([]);
    },
  );
});

test("a later release's history is left alone", () => {
  const { filewright, database } = project();
  filewright("checkpoint");
  alter(database, "PRAGMA user_version = 99");
  expect(filewright("checkpoint").stderr).toContain("later release");
  alter(database, "PRAGMA user_version = 1");
  expect(filewright("checkpoint").stdout).toBe("2\n");
});
