import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { numberedLines, scratch, until } from "../support/scratch.ts";
import { command, connect, serve } from "../support/server.ts";

const isRoot = process.getuid() === 0;
const append = (file_path, text) => ({ file_path, old_str: "END", new_str: `${text}\nEND` });
/** No file that this server writes may pass 20 MB, which leaves room for the runtime's own caches. */
const limited = { start: ["bash", "-c", 'ulimit -f 20000 && exec "$@"', "bash", ...command] };
const TOO_MUCH = "x".repeat(21e6);

test("20 edits sent at once, some through a symlink, are all on disk", async () => {
  const { folder, server } = serve({ a: "END" });
  symlinkSync("a", folder.path("link"));
  const reading = server.call("read_file", { file_path: "a" });
  await Promise.all([
    reading,
    ...Array.from({ length: 20 }, (_, index) =>
      server.call("edit_file", append(index % 3 ? "a" : "link", `line ${index + 1}`)),
    ),
  ]);
  expect(folder.text("a")).toBe(`${numberedLines(20)}END`);
  expect(lstatSync(folder.path("link")).isSymbolicLink()).toBe(true);
});

test.each([
  ["one name", "d/a"],
  ["hard links in two folders", "e/b"],
])("two servers with their own state folders lose no edit to %s", async (_, otherName) => {
  const folder = scratch({ "d/a": "END", "e/keep": "" });
  if (otherName !== "d/a") linkSync(folder.path("d/a"), folder.path(otherName));
  const succeeded = [];
  async function work(file_path, who) {
    const server = connect(folder, ["--stateless", "--allow-unread"]);
    for (let count = 0; count < 50; count++) {
      await server.call("edit_file", append(file_path, `${who}${count}`));
      succeeded.push(`${who}${count}`);
    }
  }
  await Promise.all([work("d/a", "first"), work(otherName, "second")]);
  expect(folder.text("d/a").split("\n").sort()).toEqual([...succeeded, "END"].sort());
});

test("of two servers creating one file, just one succeeds", async () => {
  const folder = scratch();
  const servers = [connect(folder), connect(folder)];
  await Promise.all(servers.map((server) => server.call("ping")));
  for (let round = 0; round < 30; round++) {
    const replies = await Promise.all(
      servers.map((server, who) => server.request("write_file", { file_path: `${round}/deep/f`, content: `${who}` })),
    );
    expect(replies.map(({ error }) => !error)).toEqual(
      [0, 1].map((who) => folder.text(`${round}/deep/f`) === `${who}`),
    );
  }
});

describe("a write keeps", () => {
  test("the mode and the owner", async () => {
    const { folder, server } = serve({ a: "END" }, ["--allow-unread"]);
    if (isRoot) chownSync(folder.path("a"), 1234, 5678);
    chmodSync(folder.path("a"), 0o2750);
    const { mode, uid, gid } = statSync(folder.path("a"));
    await server.call("edit_file", append("a", "x"));
    await server.call("write_file", { file_path: "a", content: "y" });
    expect(statSync(folder.path("a"))).toMatchObject({ mode, uid, gid });
  });

  test("hard links, and leaves no copy behind", async () => {
    const state = scratch();
    const { folder, server } = serve({ a: "long old content" }, ["--allow-unread", "--state-dir", state.root]);
    linkSync(folder.path("a"), folder.path("b"));
    for (const content of ["short", "longer than it ever was"]) {
      await server.call("write_file", { file_path: "a", content });
      expect(folder.text("b")).toBe(content);
    }
    expect(readdirSync(state.path("recovery"))).toEqual([]);
  });
});

test("a replaced file loses its name before the reply, and is closed soon after", async () => {
  const { folder, server } = serve({ a: "END" }, ["--allow-unread"]);
  for (const text of ["x", "y", "z"]) {
    await server.call("edit_file", append("a", text));
    expect(readdirSync(folder.root)).toEqual(["a"]);
  }
  const listOpen = ["-c", `ls -l /proc/${server.process.pid}/fd || true`];
  await until(() => !execFileSync("sh", listOpen, { encoding: "utf8" }).includes(`${folder.root}/`));
});

test("a read-only file is denied, even to root", async () => {
  const { folder, server } = serve({ a: "END" }, ["--allow-unread"]);
  chmodSync(folder.path("a"), 0o444);
  expect((await server.fail("edit_file", append("a", "x"))).code).toBe("denied");
  expect((await server.fail("write_file", { file_path: "a", content: "x" })).code).toBe("denied");
  expect((await server.fail("delete_file", { file_path: "a" })).code).toBe("denied");
});

describe("a write that fails partway", () => {
  test("leaves the old content, no litter, and a live server", async () => {
    const { folder, server } = serve({ a: "END", linked: "END" }, ["--allow-unread"], limited);
    linkSync(folder.path("linked"), folder.path("twin"));
    for (const name of ["a", "linked"]) {
      expect((await server.fail("edit_file", append(name, TOO_MUCH))).code).toBe("io_error");
      expect(folder.text(name)).toBe("END");
    }
    expect((await server.fail("write_file", { file_path: "new/f", content: TOO_MUCH })).code).toBe("io_error");
    expect(readdirSync(folder.root).sort()).toEqual(["a", "linked", "twin"]);
    expect((await server.call("edit_file", append("a", "x"))).changed).toBe(true);
  });

  test("rolls back the other files of a patch", async () => {
    const { folder, server } = serve({ a: "a\n", b: "b\n", c: "c\n", d: "d\n" }, ["--allow-unread"], limited);
    chmodSync(folder.path("b"), 0o750);
    const sections =
      "*** Update File: a\n-a\n+A\n*** Delete File: b\n*** Update File: c\n*** Move to: x/c\n-c\n+C\n*** Add File: y/e\n+e";
    const error = await server.fail("apply_patch", {
      patch: `*** Begin Patch\n${sections}\n*** Update File: d\n-d\n+${TOO_MUCH}\n*** End Patch`,
    });
    expect(error).toMatchObject({ code: "io_error", path: folder.path("d") });
    expect(
      readdirSync(folder.root)
        .sort()
        .map((name) => folder.text(name)),
    ).toEqual(["a\n", "b\n", "c\n", "d\n"]);
    expect(statSync(folder.path("b")).mode & 0o777).toBe(0o750);
  });
});

describe("recovery copies", () => {
  test("that cannot be saved stop the write", async () => {
    const { folder, server } = serve({ a: "END", state: "a file" }, ["--allow-unread", "--state-dir", "state"]);
    linkSync(folder.path("a"), folder.path("b"));
    expect(await server.fail("edit_file", append("a", "x"))).toMatchObject({
      code: "io_error",
      message: expect.stringContaining("--state-dir"),
    });
    expect(folder.text("a")).toBe("END");
  });
});
