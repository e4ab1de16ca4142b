import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync, zstdCompressSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { ChildPool } from "../../src/platform/child-pool.ts";
import { afterTest } from "../support/cleanup.ts";
import { doc, eml, msg, ppt, rar, sevenZip, workbook } from "../support/samples/legacy.ts";
import { docx, wordParagraph, xlsx, zip } from "../support/samples/office.ts";
import { pdf, stream, textAt } from "../support/samples/pdf.ts";
import { isRunning, numberedLines, until } from "../support/scratch.ts";
import {
  BZIP2,
  bmp,
  codeCell,
  cornered,
  database,
  epub,
  gif,
  jpeg,
  noise,
  notebook,
  odf,
  png,
  reader,
  tar,
  tiff,
  webp,
  XZ,
} from "./support.ts";

const ENDLESS = "f.db?q=WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
const onLinux = test.if(process.platform === "linux");

function childrenOf({ process: { pid } }) {
  const parentOf = (other) => {
    try {
      return Number(/\) \S (\d+)/.exec(readFileSync(`/proc/${other}/stat`, "utf8"))[1]);
    } catch {
      return undefined;
    }
  };
  return readdirSync("/proc")
    .map(Number)
    .filter((other) => other && parentOf(other) === pid);
}

onLinux("a cancel ends a runaway query's process, and other calls go on meanwhile", async () => {
  const { server, text } = reader({ "f.db": database("CREATE TABLE t (a)"), "a.docx": docx(wordParagraph("hello")) });
  const runaway = server.fail("read_file", { file_path: ENDLESS });
  const id = server.lastId;
  await until(() => childrenOf(server).length > 0);
  const [child] = childrenOf(server);
  expect(await text("a.docx")).toBe("hello\n");
  server.notify("$/cancelRequest", { id });
  expect((await runaway).code).toBe("cancelled");
  await until(() => !isRunning(child));
});

onLinux("reading text starts no child, and paging needs none", async () => {
  const { server, text } = reader({
    "a.txt": "a\n",
    "a.zip": zip({ "a.docx": docx(wordParagraph("one") + wordParagraph("two")) }),
  });
  await text("a.txt");
  expect(childrenOf(server)).toEqual([]);
  expect(await text("a.zip:a.docx:1-1")).toBe("one\n");
  for (const child of childrenOf(server)) process.kill(child, "SIGKILL");
  await until(() => childrenOf(server).length === 0);
  expect(await text("a.zip:a.docx:3")).toBe("two\n");
  expect(childrenOf(server)).toEqual([]);
});

function childPool() {
  const pool = new ChildPool();
  afterTest(() => pool.close());
  return pool;
}

test("the timeout stops a task", async () => {
  const job = { source: { bytes: database("CREATE TABLE t (a)") }, shown: "f.db", suffix: ENDLESS.slice(4) };
  const options = { signal: new AbortController().signal, doing: "Querying", timeoutMs: 200 };
  await expect(childPool().run("formats/sqlite", job, options)).rejects.toMatchObject({ code: "timeout" });
});

onLinux("a task that takes too much memory, or that the system kills for it, is too large", async () => {
  const job = { source: { bytes: database("CREATE TABLE t (a)") }, shown: "f.db", suffix: ENDLESS.slice(4) };
  const options = { signal: new AbortController().signal, doing: "Querying", maxMemory: 1 };
  await expect(childPool().run("formats/sqlite", job, options)).rejects.toMatchObject({ code: "too_large" });

  const { server, fail } = reader({ "f.db": job.source.bytes });
  const killed = fail(ENDLESS);
  await until(() => childrenOf(server).length > 0);
  process.kill(childrenOf(server)[0], "SIGKILL");
  expect((await killed).code).toBe("too_large");
});

/** Repeatable damage: every third copy is cut short, and the others have bytes changed. */
function damage(sample, seed) {
  const random = noise(24, seed * 7919);
  // Zeros at the end are padding, where damage would test nothing.
  const used = sample.findLastIndex((byte) => byte !== 0) + 1;
  const place = (index) => random.readUInt32BE(4 * index) % used;
  if (seed % 3 === 0) return sample.subarray(0, place(0));
  const copy = Buffer.from(sample);
  for (let index = 0; index < 3; index++) copy[place(index)] ^= random[20 + index] | 1;
  return copy;
}

test("damaged samples of every format give a result or a coded error, and the server lives", async () => {
  const picture = cornered(24, 16);
  const samples = {
    "a.png": png(picture),
    "a.jpg": jpeg(picture, 6),
    "a.gif": gif(24, 16, 2),
    "a.webp": await webp(picture),
    "a.tif": tiff(picture, picture),
    "a.bmp": bmp(picture),
    "a.pdf": pdf([`${textAt(72, 700, "text")} 99 0 0 99 9 9 cm /Picture Do`], { picture }),
    "b.pdf:f": pdf([""], {
      catalog: "/Names << /EmbeddedFiles << /Names [(f) << /F (f) /EF << /F 3 0 R >> >>] >> >>",
      objects: [stream("", numberedLines(50))],
    }),
    "a.ipynb": notebook([codeCell("print(1)", [{ output_type: "stream", name: "stdout", text: "1" }])]),
    "a.docx": docx(wordParagraph("text")),
    "a.xlsx": xlsx({ S: "<row><c><v>1</v></c></row>" }),
    "a.odt": odf("text", "<text:p>text</text:p>"),
    "a.epub": epub({ "1.html": "<p>text</p>" }),
    "a.rtf": String.raw`{\rtf1\ansi{\fonttbl{\f0\fcharset128 A;}}\f0 \'93\'fa {\b text}\par\intbl a\cell\row}`,
    "a.zip:f": zip({ f: numberedLines(50) }),
    "a.tar:f": await tar({ f: numberedLines(50) }),
    "a.tgz:f": gzipSync(await tar({ f: numberedLines(50) })),
    "a.csv?q=": 'Title\nid;name;price\n1;"a;b";1,5\n2;"c";2,5\n',
    "a.json?q=": '[{"id":1,"tags":["a"]},{"id":2}]',
    "a.jsonl?q=": '{"id":1,"tags":["a"]}\n{"id":2}\n',
    "a.parquet?q=": parquetWriteBuffer({ columnData: [{ name: "name", data: ["a", "b", "a"], type: "STRING" }] }),
    "b.xlsx?q=": xlsx({ S: "<row><c><v>1</v></c></row>" }),
    "a.doc": doc(["text"]),
    "a.ppt": ppt("title", "text"),
    "a.xls": workbook("xls", [["text", 1]]),
    "a.xlsb": workbook("xlsb", [["text", 1]]),
    "a.msg": msg("subject", "text", { f: "text" }),
    "a.eml:f": eml("subject", "text", { f: "text" }),
    "a.7z:f": sevenZip({ f: numberedLines(50) }),
    "a.rar:f": rar({ f: numberedLines(50) }),
    "a.zst": zstdCompressSync(numberedLines(50)),
    "a.xz": XZ,
    "a.bz2": BZIP2,
    "a.db:t": database("PRAGMA page_size = 512; CREATE TABLE t (a); INSERT INTO t VALUES ('text')"),
  };
  const { server, folder } = reader({});
  const rounds = Number(process.env.FILEWRIGHT_DAMAGE_ROUNDS ?? 3);
  const allowed = ["result", "unreadable", "unsupported", "too_large", "not_found", "invalid_arguments"];
  const outcomes = new Set();
  for (const [path, sample] of Object.entries(samples)) {
    for (let seed = 1; seed <= rounds; seed++) {
      folder.write(path.split(/[:?]/)[0], damage(Buffer.from(sample), seed));
      const { error } = await server.request("read_file", { file_path: path });
      const outcome = error?.data.code ?? "result";
      expect(allowed, `${path}, seed ${seed}: ${error?.message}`).toContain(outcome);
      outcomes.add(outcome);
    }
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(["result", "unreadable"]));
  expect(await server.call("ping")).toEqual({});
});
