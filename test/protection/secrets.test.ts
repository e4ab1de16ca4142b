import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { finding, indexAnswers, STORED, TRACE, warm } from "../search/support.ts";
import { git } from "../support/git.ts";
import { scratch, until } from "../support/scratch.ts";
import { connect, run, serve } from "../support/server.ts";
import { KEY, moving, outcome, patchOf, reading, routesTo, searches, unreadable, writing } from "./support.ts";

const filled = (names, text) => Object.fromEntries(names.map((name) => [name, text]));

function repository(tracked, untracked = {}) {
  const folder = scratch(tracked);
  git(folder, "init");
  git(folder, "add", "-A");
  for (const [name, text] of Object.entries(untracked)) folder.write(name, text);
  return folder;
}

test("a secret is known by its name in any case, and a key file by what it holds", async () => {
  const byName = [".env", "a/.ENV", ".env.local", "a.p12", "a.PFX", "id_rsa", "id_ed25519_sk", "id_ecdsa-work"];
  byName.push(".netrc", ".npmrc", ".pypirc", ".git-credentials", "home/.aws/credentials");
  const open = [".env.example", ".env.local.sample", ".env.template", ".env.DIST", ".envrc", "prod.env", "credentials"];
  open.push("id_rsa.pub", "id_rsa_test.go", "cert.pem", "talk.key", "config", "venv/.env/pyvenv.cfg");
  const secrets = {
    ...filled(byName, "x\n"),
    ...filled(["tls.pem", "TLS.KEY", "id_rsa.bak"], KEY),
    "wide.pem": Buffer.from(`\ufeff${KEY}`, "utf16le"),
    "tls.pem.gz": gzipSync(KEY),
    ".npmrc.gz": gzipSync("x"),
  };
  const { server } = serve({ ...secrets, ...filled(open, "x\n"), "notes.md": KEY });
  expect(await unreadable(server, [...Object.keys(secrets), ...open, "notes.md"])).toEqual(Object.keys(secrets));
});

test("every route refuses a secret, and says how to lift that", async () => {
  const { folder, server } = serve({ "app/.env": "A=hunter2\n", "ok.txt": "ok\n" }, ["--allow-unread"]);
  symlinkSync("app/.env", folder.path("link"));
  for (const [tool, args] of routesTo("app/.env")) {
    const { code, message } = await server.fail(tool, args);
    expect([tool, code, message]).toEqual([tool, "denied", expect.stringMatching(/secret.*--allow-path 'app\/\.env'/)]);
  }
  expect(await reading(server, "link")).toBe("denied");
  expect(await reading(server, "**/.env")).toBe("denied");
  expect((await server.call("read_file", { file_path: "ok.txt", also: ["app/.env"] })).also[0].error.code).toBe(
    "denied",
  );
  expect(folder.text("app/.env")).toBe("A=hunter2\n");
});

test("a secret's name is listed", async () => {
  const { server, glob, list } = finding({ "app/.env": "x" });
  expect(await glob("**/.env")).toEqual(["app/.env"]);
  expect(await list({ path: "app" })).toEqual(["app/.env"]);
  expect((await server.fail("read_file", { file_path: "app/.enw" })).message).toContain("app/.env");
});

test.each(["with", "without"])("no search %s the index tells what a protected file holds", async (how) => {
  const resultsFor = async (word) => {
    const text = `function ${word}() {}\n<<<<<<< ${word}\n=======\n>>>>>>> ${word}\n`;
    const names = [".env", ".env.js", "private/a.js", ".hg/a.js", "denied.js"];
    const files = { ...filled(names, text), ".env.gz": gzipSync(text), ".aiignore": "private/", "a.js": "let a;\n" };
    const { server } = serve(files, ["--deny", "denied.js", ...(how === "with" ? [] : ["--no-index"])], { env: TRACE });
    if (how === "with") await warm(server);
    const results = await searches(server);
    expect(indexAnswers(server) > 0).toBe(how === "with");
    return results;
  };
  expect(await resultsFor("hunter2")).toBe(await resultsFor("another"));
});

test("a replacement counts the protected files that fit it, whatever they hold", async () => {
  const tracked = { "a.txt": "old\n", ".gitignore": ".env\n", ".aiignore": "private/\n", "private/a.txt": "old\n" };
  const folder = repository(tracked, { ".env": "old\n", ".env.local": "other\n", "denied.txt": "old\n" });
  const server = connect(folder, ["--deny", "denied.txt"]);
  const notesOf = async (more) =>
    (await server.call("replace_in_files", { pattern: "old", replacement: "new", dry_run: true, ...more })).notes;
  expect(await notesOf()).toEqual(["Did not search 3 protected files."]);
  expect(await notesOf({ glob: "*.txt" })).toEqual(["Did not search 1 protected file."]);
  expect(await notesOf({ path: "a.txt" })).toEqual([]);
  const { message } = await server.fail("replace_in_files", { pattern: "other", replacement: "new" });
  expect(message).toContain("3 protected files");
});

test("a search that only secrets fit says so, also through a symlink", async () => {
  const { folder, server } = serve({ ".env": "hunter2\n", "dotfiles/credentials": "hunter2\n" });
  symlinkSync("dotfiles", folder.path(".aws"));
  for (const selection of [{ glob: ".env" }, { path: ".aws" }]) {
    const result = await server.call("grep", { pattern: "hunter2", ...selection });
    expect([result.files, result.notes[0]]).toEqual([[], expect.stringContaining("only protected ones fit")]);
  }
});

test("a file is open for as long as git tracks it", async () => {
  const folder = repository({ ".env": "A=hunter2\n", "test/tls.key": KEY }, { ".env.local": "B=hunter2\n" });
  const server = connect(folder, [], { env: TRACE });
  await warm(server);
  const found = async () => {
    const { files } = await server.call("grep", { pattern: "hunter2" });
    const { results } = await server.call("search_local", { query: "hunter2" });
    expect(results.map(({ path }) => path).sort()).toEqual(files);
    return files;
  };
  expect(await found()).toEqual([".env", "test/tls.key"].map(folder.path));
  await server.call("read_file", { file_path: ".env" });
  await server.call("edit_file", { file_path: ".env", old_str: "A=", new_str: "C=" });

  git(folder, "rm", "--cached", "-f", ".env");
  git(folder, "add", ".env.local");
  expect(await unreadable(server, [".env", ".env.local"])).toEqual([".env"]);
  expect(await found()).toEqual([".env.local", "test/tls.key"].map(folder.path));
  expect(await server.call("changes", { action: "diff" })).toMatchObject({
    diff: "",
    notes: ["This leaves out 1 protected file."],
  });
  expect(await outcome(server, "changes", { action: "undo" })).toBe("denied");
});

test("the stored index holds nothing of a secret", async () => {
  const sizeOfStore = async (secret) => {
    const state = scratch();
    const { server } = serve({ ".env": secret, "a.txt": "a\n" }, ["--state-dir", state.root], { env: STORED });
    await warm(server);
    const names = () => readdirSync(state.root, { recursive: true }).filter((name) => name.includes("index/"));
    await until(() => names().some((name) => name.endsWith("manifest")));
    const parts = names().filter((name) => !name.endsWith("manifest") && statSync(state.path(name)).isFile());
    return parts.reduce((sum, name) => sum + readFileSync(state.path(name)).length, 0);
  };
  const manyWords = Array.from({ length: 5000 }, (_, index) => `word${index.toString(36)}`).join("\n");
  expect(await sizeOfStore(manyWords)).toBe(await sizeOfStore("x"));
});

test("a session may use a secret that it made, until another program changes it", async () => {
  const { folder, server } = serve();
  await server.call("write_file", { file_path: ".env", content: "A=1\n" });
  await server.call("edit_file", { file_path: ".env", old_str: "1", new_str: "2" });
  await server.call("edit_file", { command: "undo_edit", file_path: ".env" });
  expect((await server.call("grep", { pattern: "A=1" })).files).toHaveLength(1);
  const { revision } = await server.call("read_file", { file_path: ".env" });

  expect(await reading(server, ".env", { session: "other" })).toBe("denied");
  expect((await server.call("grep", { pattern: "A=1", session: "other" })).files).toEqual([]);
  expect(await server.text("changes", { action: "diff" })).not.toContain("A=");

  folder.write(".env", "A=1\nB=hunter2\n");
  const changes = [
    ["edit_file", { file_path: ".env", old_str: "A=1", new_str: "A=3", revision, rebase: true }],
    ["edit_file", { command: "undo_edit", file_path: ".env" }],
    ["read_file", { file_path: ".env", if_changed: revision }],
    ["read_file", {}],
    ["changes", { action: "undo", since: 1 }],
  ];
  for (const [tool, args] of [...changes, ...routesTo(".env")]) {
    const error = await server.fail(tool, args);
    expect([tool, error.code]).toEqual([tool, "denied"]);
    expect(JSON.stringify(error)).not.toContain("hunter2");
  }
  expect((await server.call("changes", { action: "diff" })).diff).not.toContain("hunter2");
});

test("a secret may be made from an example, and a key added to a certificate", async () => {
  const { server } = serve({ ".env.example": "A=\n", "b/.env.sample": "B=\n", "a.pem": "CERT\n" }, ["--allow-unread"]);
  await server.call("apply_patch", { patch: patchOf("*** Add File: .env", "*** Copy from: .env.example:1-1") });
  await server.call("move_file", { file_path: "b/.env.sample", destination: "b/.env" });
  await server.call("write_file", { file_path: "a.pem", content: KEY });
  expect(await unreadable(server, [".env", "b/.env", "a.pem"])).toEqual([]);
  await server.call("changes", { action: "undo", since: 1 });
  expect(await unreadable(server, ["b/.env.sample", "a.pem"])).toEqual([]);
});

test("a stateless server owns no secret, since it cannot tell who asks", async () => {
  const { server } = serve({}, ["--stateless"]);
  expect([await writing(server, ".env"), await reading(server, ".env")]).toEqual(["ok", "denied"]);
});

test("--allow-path opens a secret, but neither a denied one nor the target of a link", async () => {
  const args = ["--allow-path", ".ENV", "--allow-path", "fixtures/", "--deny", "b/.env"];
  const { folder, server } = serve(filled([".env", "b/.env", "fixtures/id_rsa", ".npmrc"], "hunter2\n"), args);
  symlinkSync("../.npmrc", folder.path("fixtures/link"));
  const paths = [".env", "b/.env", "fixtures/id_rsa", ".npmrc", "fixtures/link"];
  expect(await unreadable(server, paths)).toEqual(["b/.env", ".npmrc", "fixtures/link"]);
  expect((await server.call("grep", { pattern: "hunter2" })).files).toHaveLength(2);
  expect(await writing(server, ".env")).toBe("ok");
});

test("a folder moves with its secrets only if they stay secrets", async () => {
  const tracked = { "app/.npmrc": "a\n", "old/.env": "b\n" };
  const folder = repository(tracked, filled(["app/.env", ".aws/credentials"], "hunter2\n"));
  const server = connect(folder, ["--allow-path", "/open"]);
  expect(await moving(server, ".aws", "aws")).toBe("denied");
  expect(await moving(server, "app", "open")).toBe("denied");
  expect(await moving(server, "old", "older")).toBe("ok");
  // Git tracks old/.env, so the secret would be open there.
  expect(await moving(server, "app", "old")).toBe("denied");

  expect(await moving(server, "app", "web")).toBe("ok");
  expect(await unreadable(server, ["web/.env", "web/.npmrc"])).toEqual(["web/.env"]);
  expect((await server.call("changes", { action: "diff" })).diff).not.toContain("hunter2");
  await server.call("changes", { action: "undo", since: 1 });
  expect(folder.text("app/.env")).toBe("hunter2\n");
});

test("mounts and skills keep their secrets too", async () => {
  const outside = scratch({ "pdf/SKILL.md": "---\ndescription: d\n---\nbody\n", "pdf/.env": "hunter2\n" });
  const { server } = serve({}, ["--enable", "workflow", "--mount", `notes=${outside.root}`, "--skills", outside.root]);
  const paths = ["notes://pdf/.env", "skill://pdf/.env", "notes://pdf/SKILL.md"];
  expect(await unreadable(server, paths)).toEqual(paths.slice(0, 2));
});

test("recover restores a protected file, but not a denied one", () => {
  const folder = scratch({ ".env": "half" });
  const files = [{ path: folder.path(".env"), copy: "1-.env" }];
  const set = "recovery/20260101T000000000Z-4194305-ab12";
  const manifest = JSON.stringify({ version: 1, created: "2026-01-01T00:00:00.000Z", files });
  const state = scratch({ [`${set}/manifest.json`]: manifest, [`${set}/1-.env`]: "hunter2" });
  const restore = (...args) => run(folder, ["recover", "--restore", "--state-dir", state.root, ...args]);
  expect([restore("--deny", ".env").status, folder.text(".env")]).toEqual([1, "half"]);
  expect(restore().stdout).not.toContain("hunter2");
  expect(folder.text(".env")).toBe("hunter2");
});
