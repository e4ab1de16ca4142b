// The costs to a host: start-up, a small read, the tool list, idle memory, and one typical task.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../test/support/client.ts";
import {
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
  const go = trees.find((tree) => existsSync(join(tree, GO_FILE)));
  if (go) yield oneTask(go, scratch);
  yield { work: "Size of the binary", ours: `${formatNumber(statSync(FILEWRIGHT[0] ?? "").size / 1e6)} MB` };
};
