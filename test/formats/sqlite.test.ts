import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { sha256 } from "../../src/platform/hash.ts";
import { afterTest } from "../support/cleanup.ts";
import { zip } from "../support/samples/office.ts";
import { scratch } from "../support/scratch.ts";
import { database, lines, reader } from "./support.ts";

const FILE = database(`
  CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO t SELECT i, 'name ' || i FROM n;
  CREATE TABLE "odd: ""name""" (a, b, v, PRIMARY KEY (b, a)) WITHOUT ROWID;
  INSERT INTO "odd: ""name""" VALUES (1, 'x', 9007199254740993);
  CREATE TABLE keys (k TEXT PRIMARY KEY, v); INSERT INTO keys VALUES ('007', x'00ff'), ('a:b&c', NULL), ('7', 'a|b' || char(10) || 'c');
  CREATE VIEW v AS SELECT * FROM t`);
const ids = (text) => [...text.matchAll(/^\| (\d+) /gm)].map(([, id]) => Number(id));
const snapshot = (folder) =>
  readdirSync(folder.root)
    .sort()
    .map((name) => [name, sha256(folder.bytes(name))]);

function writer(path, sql) {
  const connection = new DatabaseSync(path);
  afterTest(() => connection.isOpen && connection.close());
  connection.exec(`PRAGMA synchronous = OFF; ${sql}`);
  return connection;
}

test("tables, schema and rows by key", async () => {
  const { read, text } = reader({ "f.db": FILE });
  expect((await read("f.db")).kind).toBe("sqlite");
  expect(await text("f.db")).toStartWith(lines("keys\t3 rows", 'odd: "name"\t1 row', "t\t200 rows", "v\tview"));
  const described = await text("f.db:T");
  expect(described).toStartWith("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT);");
  expect(ids(described)).toEqual([1, 2, 3, 4, 5]);
  expect(await text("f.db:t:42")).toBe(lines("id: 42", "name: name 42"));
  expect(await text('f.db:odd: "name":x,1')).toContain("v: 9007199254740993");
  expect(await text("f.db:keys:007")).toBe(lines("k: 007", "v: x'00ff'"));
  expect(await text("f.db:keys:a:b&c")).toContain("v: NULL");
});

test("pages of rows, filtered and ordered", async () => {
  const { text } = reader({ "f.db": FILE });
  const page = await text("f.db:t?limit=3&offset=100&order=id:desc");
  expect([ids(page), page.includes("offset=103")]).toEqual([[100, 99, 98], true]);
  expect(ids(await text(undefined, { offset: 5 }))).toEqual([98]);
  expect(ids(await text("f.db:v?where=name LIKE '%20%' AND id+1 > 21&limit=9"))).toEqual([120, 200]);
  expect(ids(await text("f.db:t?where=id%3E198+AND+id%3C200"))).toEqual([199]);
  expect(ids(await text("f.db:t?where=name='a&limit=1' OR id&255=7"))).toEqual([7]);
  expect(await text("f.db:keys?where=k='7'")).toContain("| 7 | a\\|b<br>c |");
});

test("queries", async () => {
  const { text } = reader({ "f.db": FILE });
  expect(await text("f.db?q=SELECT 1+1 AS a, 'x:5' AS a, 7%20 AS b;")).toStartWith(
    lines("| a | a | b |", "| --- | --- | --- |", "| 2 | x:5 | 7 |"),
  );
  expect(ids(await text(`f.db?q=${encodeURIComponent("SELECT id+1 FROM t LIMIT 1")}`))).toEqual([2]);
  expect(await text("f.db?q=PRAGMA table_info(t)")).toContain("INTEGER");
  const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
  expect(await text(`f.db?q=${endless}`, { offset: -1 })).toContain("first 10000 rows");
});

test("mistakes are named", async () => {
  const { fail } = reader({ "f.db": FILE });
  const cases = {
    not_found: [":nope", ":t:999", ":t:1 OR 1=1"],
    invalid_arguments: [
      ":1-5",
      ":raw",
      ":t:1-5",
      ":v:1",
      ":t?limit=x",
      ":t?top=1",
      ":t?order=nope",
      ":t?where=nope=1",
      "?q=SELEC",
      "?q=SELECT json(iif(id < 3, id, name)) FROM t",
      "?q=-- a",
      "?limit=1",
    ],
  };
  for (const [code, suffixes] of Object.entries(cases)) {
    for (const suffix of suffixes) expect([suffix, (await fail(`f.db${suffix}`)).code]).toEqual([suffix, code]);
  }
});

test("nothing can be written, and no other file can be reached", async () => {
  const { fail, text, folder } = reader({ "f.db": FILE, "other.db": FILE, "big.db": FILE });
  writer(folder.path("big.db"), "CREATE TABLE filler AS SELECT zeroblob(34000000)").close();
  const before = snapshot(folder);
  const statements = [
    ...["DELETE FROM t", "DELETE FROM t RETURNING id", "SELECT 1; DROP TABLE t", "CREATE TEMP TABLE x (a)"],
    ...["PRAGMA journal_mode = WAL", "PRAGMA query_only = OFF", "SELECT load_extension('x')"],
    ...[`VACUUM INTO '${folder.path("copy.db")}'`, `ATTACH '${folder.path("other.db")}' AS o`],
  ];
  for (const name of ["f.db", "big.db"]) {
    for (const sql of statements)
      expect([sql, (await fail(`${name}?q=${sql}`)).code]).toEqual([sql, "invalid_arguments"]);
    expect((await fail(`${name}:t?where=1); DELETE FROM t; SELECT (1`)).code).toBe("invalid_arguments");
    expect(await text(name)).toContain("t\t200 rows");
  }
  expect(snapshot(folder)).toEqual(before);
});

test("a WAL database shows every commit in every state, and its folder stays as it was", async () => {
  const wal = "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1), (2);";
  const source = scratch();
  writer(source.path("closed"), wal).close();
  writer(source.path("open"), wal);
  const { text, folder } = reader({
    "closed.db": source.bytes("closed"),
    "a.zip": zip({ "a.db": source.bytes("closed") }),
    ...Object.fromEntries(["", "-wal"].map((end) => [`copied.db${end}`, source.bytes(`open${end}`)])),
    ...Object.fromEntries(["", "-wal", "-shm"].map((end) => [`crashed #1?.db${end}`, source.bytes(`open${end}`)])),
  });
  writer(folder.path("big.db"), `${wal} CREATE TABLE z AS SELECT zeroblob(34000000)`).close();
  const before = snapshot(folder);
  for (const name of ["closed.db", "a.zip:a.db", "copied.db", "crashed #1?.db", "big.db"]) {
    expect(await text(name)).toStartWith("t\t2 rows");
  }
  expect(snapshot(folder)).toEqual(before);
});

test("a live writer's commits are seen at once, and its open transaction is not", async () => {
  const { text, folder } = reader({});
  const live = writer(folder.path("f.db"), "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)");
  expect(await text("f.db")).toStartWith("t\t1 row");
  live.exec("INSERT INTO t VALUES (2); BEGIN; INSERT INTO t VALUES (3)");
  expect(await text("f.db")).toStartWith("t\t2 rows");
});

test("if_changed does not hide a commit that is still in the WAL", async () => {
  const { read, folder } = reader({});
  const live = writer(folder.path("f.db"), "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)");
  const { revision } = await read("f.db");
  live.exec("INSERT INTO t VALUES (2)");
  const again = await read("f.db", { if_changed: revision });
  expect(again).toMatchObject({ revision, content: expect.stringContaining("2 rows") });
  expect(again.unchanged).toBeUndefined();
});

test("full-text tables can be searched, and a damaged file is unreadable", async () => {
  const fullText = database("CREATE VIRTUAL TABLE d USING fts5(body); INSERT INTO d VALUES ('red fox'), ('dog')");
  const { text, fail } = reader({ "a.db": fullText, "cut.db": FILE.subarray(0, 6000) });
  expect(await text("a.db:d?where=d MATCH 'fox'")).toContain("| red fox |");
  expect(await fail("cut.db")).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("a page of rows says which rows it holds, and how to get the next", async () => {
  const { text } = reader({ "f.db": database("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2), (3)") });
  expect(await text("f.db:t?limit=2")).toEndWith("Rows 1-2. More follow: put offset=2 after the ?.\n");
  expect(await text("f.db:t?offset=2")).toEndWith("Rows 3-3; no more.\n");
});

test("an unknown collation does not hide the overview or the rows", async () => {
  const file = database(`
    CREATE TABLE contacts (name TEXT COLLATE NOCASE, bio TEXT); CREATE INDEX by_name ON contacts (name);
    CREATE TABLE keyed (name TEXT COLLATE NOCASE PRIMARY KEY) WITHOUT ROWID; CREATE TABLE plain (a);
    INSERT INTO contacts VALUES ('a', 'b')`);
  const { read } = reader({ "f.db": Buffer.from(file.toString("latin1").replaceAll("NOCASE", "CUSTOM"), "latin1") });
  expect((await read("f.db")).content).toMatch(/contacts\t1 row\n.*keyed\t.*\n.*plain\t0 rows/);
  expect((await read("f.db:contacts")).content).toContain("| a | b |");
});
