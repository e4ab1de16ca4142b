import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Zip, ZipPassThrough } from "fflate";
import { Client } from "../../../test/support/client.ts";
import { docx, wordParagraph, xlsx } from "../../../test/support/samples/office.ts";
import { pdf, textAt } from "../../../test/support/samples/pdf.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  median,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  timed,
} from "../measure.ts";

interface Bench {
  /** Writes a file for each round, so that none is answered from the cache, and gives their paths. */
  copies(name: string, bytes: Buffer, count: number): string[];
  /** Throws unless the content holds `expected`. */
  read(file_path: string | undefined, expected: string, args?: object): Promise<void>;
  scratch: string;
}

const WARM_UPS = 5;
const ROUNDS = 15;
const WORDS = "the quick survey of northern harbours found that most vessels return before autumn storms begin".split(
  " ",
);

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const sentence = (seed: number): string =>
  range(14)
    .map((at) => WORDS[(seed * 7 + at * at) % WORDS.length])
    .join(" ");

/** Times a conversion in a warmed-up child process against an external program, if that program is installed. */
async function* compareWithProgram(
  work: string,
  program: string,
  ours: (round: number) => Promise<void>,
  args: (round: number) => string[],
  toRow: (times: [number, number]) => Row,
): AsyncIterable<Row> {
  for (const round of range(WARM_UPS)) await ours(ROUNDS + round);
  if (spawnSync(program, ["-v"]).error) {
    const times: number[] = [];
    for (const round of range(ROUNDS)) times.push((await timed(() => ours(round))).ms);
    yield {
      work,
      ours: `${formatNumber(median(times))} ms`,
      baseline: `${program} is not installed, so it was not compared`,
    };
  } else yield toRow(await sideBySide(ROUNDS, ours, (round) => execFileSync(program, args(round))));
}

function pdfPages({ copies, read }: Bench): AsyncIterable<Row> {
  const page = (number: number): string =>
    range(55)
      .map((line) => textAt(72, 740 - 12 * line, sentence(number + line)))
      .join("");
  const paths = copies("a.pdf", pdf(range(20).map(page)), ROUNDS + WARM_UPS);
  const work = "20 PDF pages of 55 lines";
  const ours = (round: number): Promise<void> => read(paths[round], sentence(73), { pages: "1-20", offset: -3 });
  const args = (round: number): string[] => [paths[round] as string, "-"];
  return compareWithProgram(work, "pdftotext", ours, args, (times) => costRow(work, times, "pdftotext", 3));
}

function wordDocument({ copies, read }: Bench): AsyncIterable<Row> {
  const paths = copies(
    "a.docx",
    docx(
      range(1000)
        .map((at) => wordParagraph(sentence(at)))
        .join(""),
    ),
    ROUNDS + WARM_UPS,
  );
  const work = "A DOCX of 1,000 paragraphs";
  const ours = (round: number): Promise<void> => read(paths[round], sentence(999), { offset: -3 });
  const args = (round: number): string[] => [paths[round] as string, "-t", "gfm"];
  return compareWithProgram(work, "pandoc", ours, args, (times) => speedRow(work, times, "pandoc", 1));
}

async function* sheets({ copies, read }: Bench): AsyncIterable<Row> {
  const row = (at: number): string =>
    `<row r="${at + 1}"><c r="A${at + 1}" t="inlineStr"><is><t>item ${at + 1}</t></is></c>${[..."BCDE"].map((column) => `<c r="${column}${at + 1}"><v>${at * 1.25}</v></c>`).join("")}</row>`;
  const reader = (rows: number): ((round: number) => Promise<void>) => {
    const paths = copies(`${rows}.xlsx`, xlsx({ Data: range(rows).map(row).join("") }), 6);
    return (round) => read(paths[round], `item ${rows} `, { offset: -3 });
  };
  const [large, small] = [reader(100_000), reader(10_000)];
  await small(5);
  yield costRow("A sheet of 100,000 rows", await sideBySide(5, large, small), "10,000 rows", 12);
  const { ms } = await timed(() => large(4));
  yield { work: "Another page of that sheet", ours: `${formatNumber(ms)} ms` };
}

/** The same lookups, each a new one, in a file of 1 GB and in one of 1 MB. */
async function lookups(work: string, large: (round: number) => Promise<void>, small: typeof large): Promise<Row> {
  // Results from a large file are cached only once its timestamps are two seconds old.
  await Bun.sleep(2100);
  await small(99);
  const first = await timed(() => large(99));
  const row = costRow(work, await sideBySide(41, large, small), "in 1 MB", 2);
  return { ...row, ours: `${row.ours} (the first: ${formatNumber(first.ms)} ms)` };
}

function rowByKey({ scratch, read }: Bench): Promise<Row> {
  const reader = (rows: number): ((round: number) => Promise<void>) => {
    const path = join(scratch, `${rows}.db`);
    const database = new DatabaseSync(path);
    database.exec(`PRAGMA journal_mode = OFF; CREATE TABLE t (id INTEGER PRIMARY KEY, name, filler);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
      INSERT INTO t SELECT i, 'row ' || i, zeroblob(980) FROM n`);
    database.close();
    return (round) => read(`${path}:t:${((round + 1) * rows) / 100}`, `row ${((round + 1) * rows) / 100}`);
  };
  return lookups("A row by key in a 1 GB database", reader(1_000_000), reader(1000));
}

function smallMember({ scratch, read }: Bench): Promise<Row> {
  const reader = (fillers: number): ((round: number) => Promise<void>) => {
    const path = join(scratch, `${fillers}.zip`);
    const archive = new Zip((_error, chunk) => appendFileSync(path, chunk));
    const add = (name: string, bytes: Buffer): void => {
      const member = new ZipPassThrough(name);
      archive.add(member);
      member.push(bytes, true);
    };
    for (const at of range(fillers)) add(`filler/${at}`, Buffer.alloc(100_000));
    for (const at of range(100)) add(`${at}.txt`, Buffer.from(`member ${at}\n`));
    archive.end();
    return (round) => read(`${path}:${round}.txt`, `member ${round}`);
  };
  return lookups("A small member of a 1 GB zip of 10,100", reader(10_000), reader(10));
}

export const section: Section = async function* ({ scratch }) {
  const server = new Client([...FILEWRIGHT, scratch, "--state-dir", join(scratch, "state")]);
  const bench: Bench = {
    scratch,
    copies: (name, bytes, count) =>
      range(count).map((copy) => {
        const path = join(scratch, `${copy}-${name}`);
        writeFileSync(path, bytes);
        return path;
      }),
    async read(file_path, expected, args) {
      const { content } = await server.call("read_file", { file_path, ...args });
      if (!content.includes(expected)) throw new Error(`${file_path} lacks ${JSON.stringify(expected)}`);
    },
  };
  try {
    yield* pdfPages(bench);
    yield* wordDocument(bench);
    yield* sheets(bench);
    yield await rowByKey(bench);
    yield await smallMember(bench);
  } finally {
    await server.stop();
  }
};
