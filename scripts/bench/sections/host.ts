// The costs to a host: start-up, a small read, the tool list, idle memory, and one typical task.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../test/support/client.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  median,
  memoryOf,
  PEER,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  startMcp,
} from "../measure.ts";

const GO_FILE = "src/strings/strings.go";

async function startUp(scratch: string): Promise<Row> {
  const started: Client[] = [];
  const times: [number, number][] = [];
  const start = (command: string[]) => async (): Promise<unknown> => started.push(await startMcp(command, [scratch]));
  for (let round = 0; round < 21; round++) {
    times.push(await sideBySide(1, start(FILEWRIGHT), start(PEER)));
    await Promise.all(started.splice(0).map((client) => client.stop()));
  }
  const middle = (side: 0 | 1): number => median(times.map((pair) => pair[side]));
  return speedRow("Spawn to first reply", [middle(0), middle(1)], "peer", 15);
}

async function oneTask(tree: string, scratch: string): Promise<Row> {
  const root = join(scratch, "go");
  cpSync(join(tree, "src"), join(root, "src"), { recursive: true, verbatimSymlinks: true });
  const server = await startMcp(FILEWRIGHT, [root]);
  const found = await server.text("search_local", { query: "TrimLeftFunc" });
  assert.ok(found.includes(GO_FILE));
  const read = await server.text("read_file", { file_path: GO_FILE, symbol: "TrimLeftFunc" });
  const old_str = "i := indexFunc(s, f, false)\n\tif i == -1 {";
  const edited = await server.text("edit_file", {
    file_path: GO_FILE,
    old_str,
    new_str: old_str.replace("== -1", "< 0"),
  });
  await server.stop();
  assert.ok(readFileSync(join(root, GO_FILE), "utf8").includes(old_str.replace("== -1", "< 0")));
  const bytes = Buffer.byteLength(found + read + edited);
  const work = "Find, read and edit one function of the Go tree";
  return {
    work,
    ours: `3 calls, ${bytes.toLocaleString("en-US")} bytes`,
    target: "under 5,000 bytes",
    met: bytes < 5000,
  };
}

/** Each pair runs on one server, in sessions of their own. */
async function* runTool(scratch: string): AsyncGenerator<Row> {
  const server = await startMcp(FILEWRIGHT, [scratch]);
  const text = (lines: number): string =>
    Array.from({ length: lines }, (_, index) => `\tline ${index} of "some" text\n`.padStart(50, ".")).join("");
  const flip = (round: number): string => `line 7 ${round % 2 === 0 ? "of" : "in"} `;
  const calls: [work: string, lines: number, name: string, args: (file: string, round: number) => object][] = [
    ["read 20 lines", 20, "read_file", (file_path) => ({ file_path })],
    ["read 200 lines", 200, "read_file", (file_path) => ({ file_path })],
    ["read a full budget", 5000, "read_file", (file_path) => ({ file_path })],
    ["grep for 111 lines", 200, "grep", (path) => ({ path, pattern: "line 1", output_mode: "content" })],
    [
      "edit a line",
      200,
      "edit_file",
      (file_path, round) => ({ file_path, old_str: flip(round), new_str: flip(round + 1) }),
    ],
  ];
  try {
    for (const [work, lines, name, args] of calls) {
      const [ours, theirs] = ["a", "b"].map((side) => join(scratch, `${name}-${lines}-${side}.txt`)) as [
        string,
        string,
      ];
      for (const path of [ours, theirs]) writeFileSync(path, text(lines));
      await Promise.all([
        server.call("read_file", { file_path: ours }),
        server.text("read_file", { file_path: theirs }),
      ]);
      const times = await sideBySide(
        1000,
        (round) => server.call("run_tool", { name, arguments: args(ours, round) }),
        (round) => server.text(name, args(theirs, round)),
        (run, shown) =>
          assert.deepEqual(
            [run.is_error, run.text.split("\n").slice(1)],
            [false, shown.replace("-b.", "-a.").split("\n").slice(1)],
          ),
      );
      yield costRow(`\`run_tool\`: ${work}`, times, "over MCP", 1.1);
    }
  } finally {
    await server.stop();
  }
}

export const section: Section = async function* ({ scratch, trees }) {
  yield startUp(scratch);
  const [ours, peer] = [await startMcp(FILEWRIGHT, [scratch]), await startMcp(PEER, [scratch])];
  try {
    const listed = async (client: Client): Promise<number> =>
      Buffer.byteLength(JSON.stringify(await client.call("tools/list")));
    const [bytes, peerBytes] = [await listed(ours), await listed(peer)];
    const inWords = (count: number): string => `${count.toLocaleString("en-US")} bytes`;
    yield {
      work: "The tool list",
      ours: inWords(bytes),
      baseline: `peer: ${inWords(peerBytes)}`,
      target: "at most 15,500 bytes",
      met: bytes <= 15_500,
    };

    await Bun.sleep(3000);
    const idle = memoryOf(ours);
    yield {
      work: "Idle memory, resident",
      ours: `${formatNumber(idle)} MB`,
      baseline: `peer: ${formatNumber(memoryOf(peer))} MB`,
      target: "under 45 MB",
      met: idle < 45,
    };

    const path = join(scratch, "file.txt");
    const lines = Array.from({ length: 200 }, (_, index) => `\tline ${index} of some text`.padEnd(49, "."));
    writeFileSync(path, `${lines.join("\n")}\n`);
    const unmarked = (text: string): string => text.slice(text.indexOf("\n") + 1).replace(/^\d+\t\^I(.*)\$$/gm, "\t$1");
    const reads = await sideBySide(
      2000,
      () => ours.text("read_file", { file_path: path }),
      () => peer.text("read_text_file", { path }),
      (mine, theirs) => assert.equal(`${unmarked(mine)}\n`, theirs),
    );
    yield speedRow("Read 200 lines", reads, "peer", 2);
  } finally {
    await Promise.all([ours.stop(), peer.stop()]);
  }
  yield* runTool(scratch);
  const go = trees.find((tree) => existsSync(join(tree, GO_FILE)));
  if (go) yield oneTask(go, scratch);
  yield { work: "Size of the binary", ours: `${formatNumber(statSync(FILEWRIGHT[0] ?? "").size / 1e6)} MB` };
};
