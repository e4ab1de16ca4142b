import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { costRow, FILEWRIGHT, PEER, type Section, sideBySide, speedRow, startMcp } from "../measure.ts";

const textOf = (lines: number): string =>
  Array.from({ length: lines }, (_, index) => `${`line ${index} of some text`.padEnd(49, ".")}\n`).join("");

export const section: Section = async function* ({ scratch }) {
  const file = (name: string, content: string): string => {
    writeFileSync(join(scratch, name), content);
    return join(scratch, name);
  };
  const ours = await startMcp(FILEWRIGHT, [scratch, "--allow-unread"]);
  const peer = await startMcp(PEER, [scratch]);
  try {
    const [mine, theirs] = ["ours.txt", "theirs.txt"].map((name) => file(name, `${textOf(100)}<0>\n${textOf(99)}`));
    yield speedRow(
      "Edit a 200-line text file (ours synced, the peer's not)",
      await sideBySide(
        1000,
        (round) => ours.text("edit_file", { file_path: mine, old_str: `<${round}>`, new_str: `<${round + 1}>` }),
        (round) =>
          peer.text("edit_file", { path: theirs, edits: [{ oldText: `<${round}>`, newText: `<${round + 1}>` }] }),
      ),
      "peer",
      1,
    );
    for (const path of [mine, theirs])
      assert.equal(readFileSync(path ?? "", "utf8"), `${textOf(100)}<1000>\n${textOf(99)}`);

    // Ten times the input should cost about ten times as much; a quadratic step would make it a hundred.
    async function growth(
      name: string,
      lines: number,
      suffix: string,
      edit: (round: number) => object,
    ): Promise<[number, number]> {
      const [large, small] = [lines, lines / 10].map((count) => file(`${name}-${count}.txt`, textOf(count) + suffix));
      const side = (file_path?: string) => (round: number) => ours.call("edit_file", { file_path, ...edit(round) });
      return sideBySide(9, side(large), side(small), (...results) => assert.ok(results[0].diff && results[1].diff));
    }
    const bump = (round: number): object => ({ old_str: `<${round}>`, new_str: `<${round + 1}>` });
    yield costRow("One edit of a 30 MB file", await growth("one", 600_000, "<0>\n", bump), "3 MB", 15);
    const swap = (round: number): object => {
      const [old_str, new_str] = round % 2 ? ["other\ntext", "some text"] : ["some text", "other\ntext"];
      return { old_str, new_str, replace_all: true };
    };
    yield costRow("`replace_all` with 100,000 hits", await growth("all", 100_000, "", swap), "10,000 hits", 15);

    /** Makes `count` small files in folders of 20, and returns a function that patches them all, and one that runs sed. */
    function manyFiles(name: string, count: number): Record<"patch" | "sed", (round: number) => unknown> {
      const paths = Array.from({ length: count }, (_, index) => {
        mkdirSync(join(scratch, name, `${Math.floor(index / 20)}`), { recursive: true });
        return file(`${name}/${Math.floor(index / 20)}/${index}.txt`, `${textOf(30)}<0>\n${textOf(30)}`);
      });
      execSync("sync");
      return {
        patch(round) {
          const sections = paths.map((path) => `*** Update File: ${path}\n-<${round}>\n+<${round + 1}>\n`);
          return ours.call("apply_patch", { patch: `*** Begin Patch\n${sections.join("")}*** End Patch` });
        },
        sed: (round) =>
          execSync(`grep -rl '<${round}>' ${name} | xargs sed -i 's/<${round}>/<${round + 1}>/' && sync`, {
            cwd: scratch,
          }),
      };
    }
    const againstSed = await sideBySide(5, manyFiles("patched", 1000).patch, manyFiles("sed", 1000).sed);
    yield costRow("A patch of 1,000 files", againstSed, "`sed -i` and `sync`", 2);
    const tenfold = await sideBySide(3, manyFiles("more", 10_000).patch, manyFiles("fewer", 1000).patch);
    yield costRow("A patch of 10,000 files", tenfold, "1,000 files", 15);
  } finally {
    await Promise.all([ours.stop(), peer.stop()]);
  }
};
