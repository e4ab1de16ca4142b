import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { costRow, FILEWRIGHT, type Row, type Section, sideBySide, startMcp } from "../measure.ts";

/** The first release, whose source is the sample for a real rename. */
const RELEASE = "ab771f7";
const BODY = Array.from(
  { length: 60 },
  (_, index) => `export const value${index} = compute(${index}, "some text");\n`,
).join("");

function makeTree(folder: string, count: number): string {
  for (let index = 0; index < count; index++) {
    mkdirSync(join(folder, `d${index % 50}`), { recursive: true });
    writeFileSync(join(folder, `d${index % 50}`, `f${index}.ts`), `name0();\n${BODY}name0();\n`);
  }
  execFileSync("sync");
  return folder;
}

async function renameRow(scratch: string): Promise<Row> {
  const tar = execFileSync("git", ["archive", RELEASE, "src"], {
    cwd: join(import.meta.dirname, "../../.."),
    maxBuffer: 1 << 26,
  });
  const root = join(scratch, "release");
  mkdirSync(root);
  execFileSync("tar", ["-x", "-C", root], { input: tar });
  const server = await startMcp(FILEWRIGHT, [root, "--style", "plain"]);
  try {
    const first = { pattern: "counted", replacement: "pluralize", match: "identifier", glob: "!page.ts !digest.ts" };
    const preview = await server.text("replace_in_files", first);
    const second = { ...first, plan: /plan "(\w+)"/.exec(preview)?.[1] };
    const done = await server.text("replace_in_files", second);
    assert.match(done, /^\d+ replacements in 23 files \| step 1/);
    const bytes = Buffer.byteLength(JSON.stringify(first) + preview + JSON.stringify(second) + done);
    return {
      work: "Rename a function in 23 files",
      ours: `2 calls, ${bytes.toLocaleString("en-US")} bytes`,
      target: "under 7,000 bytes",
      met: bytes < 7000,
    };
  } finally {
    await server.stop();
  }
}

export const section: Section = async function* ({ scratch }) {
  const server = await startMcp(FILEWRIGHT, [scratch, "--allow-unread"]);
  const replaceIn = (path: string) => (round: number) =>
    server.text("replace_in_files", { path, pattern: `name${round}`, replacement: `name${round + 1}` });
  try {
    const [ours, theirs] = [makeTree(join(scratch, "ours"), 1000), makeTree(join(scratch, "theirs"), 1000)];
    const sed = (round: number): unknown =>
      execFileSync("sh", ["-c", `grep -rl name${round} . | xargs sed -i s/name${round}/name${round + 1}/g && sync`], {
        cwd: theirs,
      });
    yield costRow(
      "Replace in 1,000 files",
      await sideBySide(7, replaceIn(ours), sed),
      "`grep -rl`, `xargs sed -i`, `sync`",
      2,
    );
    assert.equal(readFileSync(join(ours, "d49/f999.ts"), "utf8"), readFileSync(join(theirs, "d49/f999.ts"), "utf8"));

    const [large, small] = [makeTree(join(scratch, "large"), 10_000), makeTree(join(scratch, "small"), 1000)];
    const times = await sideBySide(3, replaceIn(large), replaceIn(small), (text) =>
      assert.match(text, /in 10000 files/),
    );
    yield costRow("Replace in 10,000 files", times, "1,000 files", 13);
  } finally {
    await server.stop();
  }
  yield await renameRow(scratch);
};
