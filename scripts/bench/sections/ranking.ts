// Scores search_local's order against labelled queries. docs/ranking.md describes the file of labels.
import { readFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { Client } from "../../../test/support/client.ts";
import { FILEWRIGHT, type Row, type Section } from "../measure.ts";

interface LabelledQuery {
  query: string;
  kind?: "name" | "prose";
  files: string[];
}

interface Repository {
  repo: string;
  root: string;
  queries: LabelledQuery[];
}

const DEPTH = 10;

function gain(relevant: boolean[]): number {
  return relevant.slice(0, DEPTH).reduce((sum, hit, rank) => sum + Number(hit) / Math.log2(rank + 2), 0);
}

/** The NDCG of each query, when `folder` of the checkout is the root. */
async function scoresIn(top: string, folder: string, queries: LabelledQuery[], state: string): Promise<number[]> {
  const server = new Client([...FILEWRIGHT, join(top, folder), "--state-dir", state]);
  const scores: number[] = [];
  for (const { query, files } of queries) {
    const { results } = await server.call("search_local", { query, limit: DEPTH });
    const relevant = (results as { path: string }[]).map(({ path }) => files.includes(relative(top, path)));
    scores.push(gain(relevant) / gain(files.map(() => true)));
  }
  await server.stop();
  return scores;
}

function meanRow(work: string, scores: number[], target?: number): Row {
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const row = { work: `${work} (${scores.length} queries)`, ours: mean.toFixed(3) };
  return target ? { ...row, target: String(target), met: mean >= target } : row;
}

export const section: Section = async function* ({ scratch, labels, checkouts }) {
  if (!labels || !checkouts) return yield { work: "Name the --labels and the --checkouts", ours: "not run" };
  const { repos } = JSON.parse(readFileSync(labels, "utf8")) as { repos: Repository[] };
  const all: Record<"source" | "whole" | "names", number[]> = { source: [], whole: [], names: [] };
  for (const { repo, root, queries } of repos) {
    const top = resolve(checkouts, basename(repo));
    const source = await scoresIn(top, root, queries, scratch);
    all.source.push(...source);
    all.whole.push(...(root === "." ? source : await scoresIn(top, ".", queries, scratch)));
    all.names.push(...source.filter((_, at) => queries[at]?.kind === "name"));
    yield meanRow(`${repo}: NDCG@10`, source);
  }
  yield meanRow("Source folders", all.source, 0.83);
  yield meanRow("Whole repositories", all.whole, 0.79);
  if (all.names.length > 0) yield meanRow("Queries that are names", all.names, 0.95);
};
