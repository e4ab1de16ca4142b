import { execFileSync, spawnSync } from "node:child_process";
import { linkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import { costRow, FILEWRIGHT, type Section, sideBySide, speedRow } from "../measure.ts";

const ROWS = 200_000;
const ROUNDS = 7;
const REGIONS = ["north", "south", "east", "west", "centre"];
const GROUP_BY = "SELECT region, count(*), sum(quantity), round(avg(price), 2) FROM data GROUP BY region";

function csv(rows: number): string {
  const row = (at: number): string =>
    [
      at,
      REGIONS[at % REGIONS.length],
      at % 10 === 0 ? `"Smith, ${at % 997}"` : `customer ${at % 997}`,
      at % 17,
      (((at * 37) % 100_000) / 100).toFixed(2),
      `2024-0${1 + (at % 9)}-1${at % 10}`,
    ].join();
  return `id,region,customer,quantity,price,day\n${Array.from({ length: rows }, (_, at) => `${row(at)}\n`).join("")}`;
}

export const section: Section = async function* ({ scratch }) {
  const server = new Client([...FILEWRIGHT, scratch, "--state-dir", join(scratch, "state")]);
  const fileOf = (rows: number): string => join(scratch, `${rows}.csv`);
  const requireCount = (output: string, rows: number): void => {
    if (!output.includes(String(rows / REGIONS.length))) throw new Error(`Wrong counts for ${rows} rows: ${output}`);
  };
  const query = async (path: string, rows: number, sql = GROUP_BY): Promise<void> =>
    requireCount((await server.call("read_file", { file_path: `${path}?q=${sql}` })).content, rows);
  let links = 0;
  /** Queries the file under a new name, so that it is not in the cache. */
  const firstQuery = (rows: number) => (): Promise<void> => {
    const path = join(scratch, `link-${links++}.csv`);
    linkSync(fileOf(rows), path);
    return query(path, rows);
  };
  try {
    for (const rows of [ROWS / 10, ROWS, ROWS * 10]) writeFileSync(fileOf(rows), csv(rows));
    await firstQuery(ROWS / 10)();
    const work = "A `GROUP BY` over 200,000 CSV rows";
    if (spawnSync("sqlite3", ["-version"]).error) {
      yield { work, ours: "", baseline: "sqlite3 is not installed, so it was not compared" };
    } else {
      const args = [":memory:", `.import --csv "${fileOf(ROWS)}" data`, GROUP_BY];
      const shell = (): void => requireCount(execFileSync("sqlite3", args, { encoding: "utf8" }), ROWS);
      yield costRow(work, await sideBySide(ROUNDS, firstQuery(ROWS), shell), "sqlite3's import and query", 2);
    }
    await query(fileOf(ROWS), ROWS);
    const another = (round: number): Promise<void> => query(fileOf(ROWS), ROWS, `${GROUP_BY} LIMIT ${round + 1}`);
    yield speedRow(
      "Another `GROUP BY` on that file",
      await sideBySide(ROUNDS, another, firstQuery(ROWS)),
      "the first",
      2,
    );
    yield costRow("2,000,000 rows", await sideBySide(3, firstQuery(ROWS * 10), firstQuery(ROWS)), "200,000 rows", 12);
  } finally {
    await server.stop();
  }
};
