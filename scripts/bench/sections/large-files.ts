import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, closeSync, fsyncSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../test/support/client.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  median,
  memoryOf,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  startMcp,
  timed,
} from "../measure.ts";

const LINES = 6_100_000;
const WANTED = 6_000_000;
const BATCH = 100_000;

const logLines = (from: number, count: number): string =>
  Array.from({ length: count }, (_, index) => `${`${from + index} INFO request served`.padEnd(49, ".")}\n`).join("");

function writeLog(path: string, lines: number): string {
  const descriptor = openSync(path, "w");
  for (let from = 1; from <= lines; from += BATCH) writeSync(descriptor, logLines(from, BATCH));
  fsyncSync(descriptor);
  closeSync(descriptor);
  return path;
}

const body = (text: string): string => text.slice(text.indexOf("\n") + 1);
const lineOf = async (server: Client, file_path: string, offset: number): Promise<string> =>
  body(await server.text("read_file", { file_path, offset, limit: 1, style: "raw" }));
const sed = (path: string, line: number): string =>
  execFileSync("sed", ["-n", `${line}{p;q}`, path], { encoding: "utf8" });

async function peakMemory(scratch: string, log: string, lines: number, work: string): Promise<Row> {
  const server = await startMcp(FILEWRIGHT, [scratch]);
  assert.equal(await lineOf(server, log, lines), logLines(lines, 1));
  await server.text("tail_file", { file_path: log });
  await server.text("md5_file", { file_path: log });
  const peak = memoryOf(server, "VmHWM");
  await server.stop();
  return { work, ours: `${formatNumber(peak)} MB`, target: "under 150 MB", met: peak < 150 };
}

/** A log of this size is small enough to be hashed and held, so each tail sees a new revision of all of it. */
async function tailsOfGrowingLog(scratch: string, lines: number): Promise<Row> {
  const log = writeLog(join(scratch, "growing.log"), lines);
  const server = await startMcp(FILEWRIGHT, [scratch]);
  for (let round = 0; round < 40; round++) {
    const added = logLines(lines + 1 + 20 * round, 20);
    appendFileSync(log, added);
    assert.equal(body(await server.text("tail_file", { file_path: log, style: "raw" })), added);
  }
  const peak = memoryOf(server, "VmHWM");
  await server.stop();
  const work = `Peak memory: 40 tails of a growing ${(lines * logLines(1, 1).length) / 1e6} MB log`;
  return { work, ours: `${formatNumber(peak)} MB`, target: "under 100 MB", met: peak < 100 };
}

export const section: Section = async function* ({ scratch }) {
  const log = writeLog(join(scratch, "large.log"), LINES);
  const small = join(scratch, "small.log");
  writeFileSync(small, logLines(LINES - 199, 200));
  await Bun.sleep(100);

  const firsts: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    const fresh = await startMcp(FILEWRIGHT, [scratch]);
    const sides = [await timed(() => lineOf(fresh, log, WANTED)), await timed(() => sed(log, WANTED))] as const;
    await fresh.stop();
    assert.equal(sides[0].value, sides[1].value);
    firsts[0].push(sides[0].ms);
    firsts[1].push(sides[1].ms);
  }
  yield speedRow("Line 6,000,000 of a 300 MB log, first visit", [median(firsts[0]), median(firsts[1])], "`sed -n`", 5);

  const server = await startMcp(FILEWRIGHT, [scratch]);
  try {
    await lineOf(server, log, WANTED);
    // These are not timed alternately. After the third of a second that sed takes, a call would mostly measure the time
    // for an idle core to wake.
    const visits: { ms: number; value: string }[] = [];
    for (let round = 1; round <= 200; round++)
      visits.push(await timed(() => lineOf(server, log, WANTED - 997 * round)));
    const sedRuns: typeof visits = [];
    for (let round = 1; round <= 7; round++) sedRuns.push(await timed(() => sed(log, WANTED - 997 * round)));
    for (const [index, { value }] of sedRuns.entries()) assert.equal(visits[index]?.value, value);
    const later: [number, number] = [median(visits.map(({ ms }) => ms)), median(sedRuns.map(({ ms }) => ms))];
    yield speedRow("The same, later visits", later, "`sed -n`", 300);

    const tail = async (file_path: string): Promise<string> =>
      body(await server.text("tail_file", { file_path, style: "raw" }));
    const tails = await sideBySide(
      500,
      () => tail(log),
      () => tail(small),
      (ours, theirs) => assert.equal(ours, theirs),
    );
    yield costRow("`tail_file` on that log", tails, "a 200-line file", 2);

    const hashes = await sideBySide(
      5,
      () => server.text("md5_file", { file_path: log }),
      () => execFileSync("md5sum", [log], { encoding: "utf8" }),
      (ours, theirs) => assert.ok(ours.includes(theirs.slice(0, 32))),
    );
    yield speedRow("`md5_file` on that log", hashes, "`md5sum`", 0.8);
  } finally {
    await server.stop();
  }
  yield tailsOfGrowingLog(scratch, 600_000);
  yield tailsOfGrowingLog(scratch, 800_000);
  yield peakMemory(scratch, log, LINES, "Peak memory: last line, tail and hash of that log");
  yield peakMemory(scratch, writeLog(log, 10 * LINES), 10 * LINES, "The same on a 3 GB log");
};
