import { expect, test } from "bun:test";
import { readdirSync, rmSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { database, tar } from "../formats/support.ts";
import { git } from "../support/git.ts";
import { zip } from "../support/samples/office.ts";
import { scratch } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";
import { KEY, moving, outcome, reading, searches, unreadable } from "./support.ts";

const MEMBERS = { "app/.env": "A=hunter2\n", "tls.key": KEY, ".git/config": "x\n", "cert.pem": "x\n", "a.txt": "x\n" };

test("a secret in an archive is listed but not read, unless git tracks the archive", async () => {
  const folder = scratch({ "b.tar": await tar(MEMBERS), "outer.zip": zip({ "in.tgz": gzipSync(await tar(MEMBERS)) }) });
  git(folder, "init");
  const server = connect(folder);
  const inside = (archive) => Object.keys(MEMBERS).map((name) => `${archive}:${name}`);
  for (const archive of ["b.tar", "outer.zip:in.tgz"]) {
    expect(await unreadable(server, inside(archive))).toEqual(inside(archive).slice(0, 3));
    expect((await server.call("read_file", { file_path: archive })).content).toContain("app/.env");
  }
  expect(await unreadable(connect(folder, ["--allow-path", "b.tar"]), inside("b.tar"))).toEqual([]);
  git(folder, "add", "outer.zip");
  expect(await unreadable(server, inside("outer.zip:in.tgz"))).toEqual([]);
});

test("the raw bytes of an archive with a protected member are not searched", async () => {
  const { server } = serve({ "b.tar": await tar(MEMBERS), "open.tar": await tar({ "a.txt": "walrus\n" }) });
  expect(await outcome(server, "grep", { pattern: "hunter2", path: "b.tar" })).toBe("denied");
  expect(await outcome(server, "search_local", { query: "hunter2", path: "b.tar" })).toBe("denied");
  expect((await server.call("grep", { pattern: "walrus", path: "open.tar" })).files).toHaveLength(1);
});

test("an archive is neither moved nor copied to where its protected member could be read", async () => {
  const files = { "conf/b.zip": zip({ token: "x" }), "conf/open.zip": zip({ a: "x" }), "key.tgz": gzipSync("x") };
  const { server } = serve(files, ["--deny", "/conf/token", "--deny", "key"]);
  expect(await moving(server, "conf/b.zip", "b.zip")).toBe("denied");
  expect(await moving(server, "conf", "other")).toBe("denied");
  expect(await moving(server, "key.tgz", "e.gz")).toBe("denied");
  const patch = "diff --git a/conf/b.zip b/b.zip\ncopy from conf/b.zip\ncopy to b.zip\n";
  expect(await outcome(server, "apply_patch", { patch })).toBe("denied");
  expect(await moving(server, "conf/b.zip", "conf/c.zip")).toBe("ok");
  expect(await moving(server, "conf/open.zip", "open.zip")).toBe("ok");
});

test("an archive's listing follows a new rule", async () => {
  const { folder, server } = serve({ "b.zip": zip({ "plan.md": "x" }) });
  const listing = async () => (await server.call("read_file", { file_path: "b.zip" })).content;
  expect(await listing()).toContain("plan.md");
  folder.write(".aiignore", "plan.md");
  expect(await listing()).not.toContain("plan.md");
});

test("SQL reaches no hidden database or table", async () => {
  const hidden = database("CREATE TABLE t(a); INSERT INTO t VALUES ('hunter2')");
  const { folder, server } = serve({ ".aiignore": "h.*", "h.db": hidden, "h.csv": "a\nhunter2\n", "ok.csv": "a\n1\n" });
  for (const path of ["h.db:t", "h.csv?q=SELECT * FROM t"]) expect(await reading(server, path)).toBe("denied");
  const file_path = `ok.csv?q=ATTACH '${folder.path("h.db")}' AS h; SELECT * FROM h.t`;
  expect((await server.fail("read_file", { file_path })).message).not.toContain("hunter2");
});

test("the cached text of a document goes when the document is deleted, changed or hidden", async () => {
  const state = scratch();
  const words = ["removed", "deleted", "changed", "hidden", "kept"];
  const files = Object.fromEntries(words.map((word) => [`${word}.txt.gz`, gzipSync(`${word}\n`)]));
  const { folder, server } = serve(files, ["--state-dir", state.root, "--allow-unread"]);
  const search = (glob) => server.call("grep", { pattern: "e", documents: true, glob });
  const cached = () =>
    readdirSync(state.path("cache/documents"))
      .filter((name) => name.endsWith(".txt"))
      .map((name) => state.text(`cache/documents/${name}`).trim())
      .sort();
  await search();
  expect(cached()).toEqual(words.toSorted());
  await server.call("delete_file", { file_path: "deleted.txt.gz" });
  expect(cached()).not.toContain("deleted");
  rmSync(folder.path("removed.txt.gz"));
  folder.write("changed.txt.gz", gzipSync("another\n"));
  folder.write(".aiignore", "hidden*");
  await search("*.pdf");
  expect(cached()).toEqual(["kept"]);
});

test("the raw bytes of an archive that holds another are not searched", async () => {
  const { server } = serve({ "o.tar": await tar({ "b.tar": await tar(MEMBERS) }) });
  expect(await outcome(server, "grep", { pattern: "hunter2", path: "o.tar" })).toBe("denied");
});

test("no diff shows the members of a tar", async () => {
  const { server } = serve({ "b.tar": await tar({ ".env": "A=hunter2\n" }) }, ["--allow-unread"]);
  const results = [
    await server.call("write_file", { file_path: "b.tar", content: "x", dry_run: true }),
    await server.call("delete_file", { file_path: "b.tar" }),
    await server.call("changes", { action: "diff" }),
    await server.call("changes", { action: "undo" }),
    await server.request("tail_file", { file_path: "b.tar" }),
    await server.request("read_file", { file_path: "b.tar:raw" }),
  ];
  expect(JSON.stringify(results)).not.toContain("hunter2");
});

test("no note tells whether an archive's bytes match, whatever it is called", async () => {
  const resultsFor = async (word) => {
    const bytes = await tar({ ".env": `A=${word}\n` });
    const { server } = serve({ "b.tar": bytes, "b.tar.bak": bytes, "b.js": bytes, "a.txt": "a\n" });
    const named = { pattern: "hunter2", replacement: "x", path: "b.tar" };
    return (await searches(server)) + (await server.text("replace_in_files", named));
  };
  expect(await resultsFor("hunter2")).toBe(await resultsFor("another"));
});
