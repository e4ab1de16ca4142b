// Times find_symbol in each --tree against `rg -w` for the same name, which gives the lines but no bodies or callers.
import assert from "node:assert";
import { basename } from "node:path";
import type { Client } from "../../../test/support/client.ts";
import { costRow, type Section, sideBySide } from "../measure.ts";
import { ripgrep, sampleEvenly, startServer, warm } from "./search.ts";

const ROUNDS = 11;
const [MIN_FILES, MAX_FILES] = [18, 22];
const NAMES_TRIED = 1500;

/** Names of the tree's own functions that are in about 20 files. */
function namesInTwentyFiles(tree: string): string[] {
  const declared = String.raw`^(?:func|def|function|void|int) (\w{6,})\(`;
  const names = [
    ...new Set(ripgrep(tree, "--glob=*.{go,py,js,c}", "--no-filename", "-o", "-r", "$1", declared)),
  ].sort();
  const anyName = String.raw`(?-u:\b(?:${sampleEvenly(names, NAMES_TRIED).join("|")})\b)`;
  const filesByName = Map.groupBy(new Set(ripgrep(tree, "-o", anyName)), (line) =>
    line.slice(line.lastIndexOf(":") + 1),
  );
  const chosen = [...filesByName].filter(([, { length }]) => length >= MIN_FILES && length <= MAX_FILES);
  return sampleEvenly(chosen.map(([name]) => name).sort(), ROUNDS);
}

function timesFor(server: Client, tree: string, ours: string[], theirs: string[]): Promise<[number, number]> {
  return sideBySide(
    ROUNDS,
    (round) => server.call("find_symbol", { symbol: ours[round] }),
    (round) => ripgrep(tree, "-w", "-n", theirs[round] ?? ""),
    ({ definitions, uses }) => assert(definitions.length + uses.length > 0),
  );
}

export const section: Section = async function* ({ scratch, trees }) {
  for (const tree of trees) {
    const server = await startServer(tree, scratch, []);
    try {
      await warm(server);
      const work = `${basename(tree)}: \`find_symbol\``;
      const names = namesInTwentyFiles(tree);
      const twenty = await timesFor(server, tree, names, names);
      yield costRow(`${work}, a name in 20 files`, twenty, "rg -w", 5);
      // The first page of a common name is held to the same time, though ripgrep takes longer to print all its lines.
      const everywhere = await timesFor(server, tree, Array(ROUNDS).fill("err"), names);
      yield costRow(`${work}, the first page of \`err\``, everywhere, "rg -w, a name in 20 files", 5);
    } finally {
      await server.stop();
    }
  }
};
