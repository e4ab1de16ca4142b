import { expect, test } from "bun:test";
import { execSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { scratch, until } from "../support/scratch.ts";
import { command, connect, run, serve } from "../support/server.ts";

const recover = (folder, state, ...args) => run(folder, ["recover", "--state-dir", state.root, ...args]);

/** A set as release 0.1.0 writes it, byte for byte. Users may hold these, so this never changes. */
function version1(folder, { pid = 4194305, created = "2026-01-01T00:00:00.000Z" } = {}) {
  const set = `recovery/${created.replace(/\W/g, "")}-${pid}-ab12`;
  const manifest = `{
  "version": 1,
  "created": "${created}",
  "files": [
    {
      "path": "${folder.path("a.txt")}",
      "copy": "1-a.txt"
    },
    {
      "path": "${folder.path("new.txt")}",
      "copy": null
    },
    {
      "path": "${folder.path("d/gone.txt")}",
      "copy": "3-gone.txt"
    }
  ]
}
`;
  return scratch({ [`${set}/manifest.json`]: manifest, [`${set}/1-a.txt`]: "old", [`${set}/3-gone.txt`]: "gone" });
}

const halfDone = () => scratch({ "a.txt": "newer", "new.txt": "made", ".filewright-0123456789ab.tmp": "spare" });

test("a version 1 set is listed and restored, and the present bytes are saved first", () => {
  const folder = halfDone();
  const state = version1(folder);
  chmodSync(folder.path("a.txt"), 0o751);
  expect(recover(folder, state).stdout).toContain("  a.txt: differs\n  new.txt: new\n  d/gone.txt: missing\n");
  expect(folder.text("a.txt")).toBe("newer");

  const { status, stdout } = recover(scratch(), state, "--restore", "--root", folder.root);
  expect(status).toBe(0);
  expect(readdirSync(folder.root).sort()).toEqual(["a.txt", "d"]);
  expect([folder.text("a.txt"), folder.text("d/gone.txt")]).toEqual(["old", "gone"]);
  expect(statSync(folder.path("a.txt")).mode & 0o777).toBe(0o751);
  expect([...stdout.matchAll(/Saved the present \S+ as (.+)/g)].map(([, copy]) => readFileSync(copy, "utf8"))).toEqual([
    "newer",
    "made",
  ]);
  expect(readdirSync(state.path("recovery"))).toEqual([]);
});

test("a deleted file whose mode was not recorded comes back private, and the output says so", () => {
  const folder = halfDone();
  const { stdout } = recover(folder, version1(folder), "--restore");
  expect(statSync(folder.path("d/gone.txt")).mode & 0o777).toBe(0o600);
  expect(stdout.match(/.*0600.*/g)).toEqual(["  d/gone.txt: its mode was not recorded, so it is now 0600."]);
});

test("--discard drops the copies and keeps the files", () => {
  const folder = halfDone();
  const state = version1(folder);
  expect(recover(folder, state, "--discard").status).toBe(0);
  expect(readdirSync(state.path("recovery"))).toEqual([]);
  expect(folder.text("a.txt")).toBe("newer");
});

test("a running change, another project's, and one that reaches outside the roots are left alone", () => {
  const folder = halfDone();
  const running = version1(folder, { pid: process.pid, created: new Date().toISOString() });
  const state = version1(folder);
  folder.write("d/keep", "");
  for (const action of ["--restore", "--discard"]) {
    expect(recover(folder, running, action).stdout).toContain("still running");
    expect(recover(scratch(), state, action).stdout).toContain("No interrupted changes");
    expect(recover(folder, state, action, "--root", "d")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("outside the roots"),
    });
  }
  expect([running, state].map((each) => readdirSync(each.path("recovery")).length)).toEqual([1, 1]);
  expect(folder.text("a.txt")).toBe("newer");
});

test("a start gives one short line, and only in the project concerned", async () => {
  const folder = halfDone();
  const args = ["--state-dir", version1(folder).root];
  expect((await connect(folder, args).call("server_info")).notes).toEqual([
    "A change was interrupted here. Run `filewright recover` to see or restore the files.",
  ]);
  expect((await serve({}, args).server.call("server_info")).notes).toEqual([]);
});

test("one command undoes a killed patch, with its modes, symlinks and folders", async () => {
  const state = scratch();
  const { folder, server } = serve({ script: "run\n", a: "a\n", last: "z\n" }, [
    "--allow-unread",
    "--state-dir",
    state.root,
  ]);
  chmodSync(folder.path("script"), 0o755);
  symlinkSync("a", folder.path("link"));
  // The patch stops at the last file, to wait for this writer.
  const writer = await open(folder.path("last"), "r+");
  const sections =
    "*** Delete File: script\n*** Delete File: link\n*** Add File: script/x/y\n+y\n*** Update File: a\n-a\n+A\n*** Update File: last\n-z\n+Z";
  server.request("apply_patch", { patch: `*** Begin Patch\n${sections}\n*** End Patch` }).catch(() => {});
  await until(() => folder.text("a") === "A\n");
  server.process.kill("SIGKILL");
  await Promise.all([server.exited, writer.close()]);
  expect(existsSync(folder.path("link"))).toBe(false);

  expect(recover(folder, state, "--restore").status).toBe(0);
  expect(readdirSync(folder.root).sort()).toEqual(["a", "last", "link", "script"]);
  expect(["a", "last", "script"].map(folder.text)).toEqual(["a\n", "z\n", "run\n"]);
  expect(statSync(folder.path("script")).mode & 0o777).toBe(0o755);
  expect(readlinkSync(folder.path("link"))).toBe("a");
});

test("a restore is finished even if nobody reads its report", () => {
  const folder = halfDone();
  const restore = [...command, "recover", "--restore", "--state-dir", version1(folder).root];
  spawnSync("bash", ["-c", '"$@" | true', "bash", ...restore], { cwd: folder.root });
  expect([folder.text("a.txt"), folder.text("d/gone.txt")]).toEqual(["old", "gone"]);
});

test("the packed copies of a killed change to many files come back by hand and by command, unless cut short", async () => {
  const state = scratch();
  const names = Array.from({ length: 40 }, (_, index) => `f${index}`);
  const contents = {
    empty: "",
    ...Object.fromEntries(names.map((name, index) => [name, `old\n${"é".repeat(index * 300)}`])),
  };
  const { folder, server } = serve(contents, ["--allow-unread", "--state-dir", state.root]);
  // The patch stops at the last file, to wait for this writer.
  const writer = await open(folder.path("f39"), "r+");
  const sections = names.map((name) => `*** Update File: ${name}\n-old\n+new\n`).join("");
  const patch = `*** Begin Patch\n*** Delete File: empty\n${sections}*** End Patch`;
  server.request("apply_patch", { patch }).catch(() => {});
  await until(() => folder.text("f38").startsWith("new"));
  server.process.kill("SIGKILL");
  await Promise.all([server.exited, writer.close()]);

  const set = `recovery/${readdirSync(state.path("recovery"))[0]}`;
  const { version, files } = JSON.parse(state.text(`${set}/manifest.json`));
  const { copy, range } = files.find(({ path }) => path === folder.path("f7"));
  const byHand = `tail -c +${range.offset + 1} ${copy} | head -c ${range.size}`;
  expect([version, execSync(byHand, { cwd: state.path(set), encoding: "utf8" })]).toEqual([2, contents.f7]);

  const pack = readFileSync(state.path(`${set}/${copy}`));
  state.write(`${set}/${copy}`, pack.subarray(0, -1));
  expect(recover(folder, state, "--restore")).toMatchObject({ status: 1, stdout: expect.stringContaining("shorter") });
  expect(folder.text("f0")).toBe("new\n");

  state.write(`${set}/${copy}`, pack);
  expect(recover(folder, state, "--restore").status).toBe(0);
  expect(Object.fromEntries(readdirSync(folder.root).map((name) => [name, folder.text(name)]))).toEqual(contents);
});
