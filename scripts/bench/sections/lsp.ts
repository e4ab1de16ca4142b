// Times edits in a copy of this project's source with `tsc --lsp` warm, and what the group costs before its first use.
import assert from "node:assert";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import { FILEWRIGHT, formatNumber, median, memoryOf, type Section, sideBySide, timed } from "../measure.ts";

const PROJECT = join(import.meta.dirname, "../../..");
const ROUNDS = 7;
const TARGET_MS = 500;

const PARAMETER = "extra: symbol, ";

/** Each edit puts `added` after `anchor`. One more parameter breaks the callers in other files. */
const EDITS = [
  { work: "a function's body", file_path: "src/text/wording.ts", anchor: "const target = ", added: "missing + " },
  { work: "a signature with one caller", file_path: "src/commit/locks.ts", anchor: "function lock(", added: PARAMETER },
  { work: "a signature used all over", file_path: "src/text/wording.ts", anchor: "function listed(", added: PARAMETER },
];

export const section: Section = async function* ({ scratch }) {
  const root = join(scratch, "project");
  for (const name of ["src", "package.json", "tsconfig.json"])
    cpSync(join(PROJECT, name), join(root, name), { recursive: true });
  symlinkSync(join(PROJECT, "node_modules"), join(root, "node_modules"));
  const start = (...args: string[]): Client =>
    new Client([...FILEWRIGHT, root, "--state-dir", join(scratch, "state"), "--allow-unread", ...args]);

  const idleMemory = async (...args: string[]): Promise<number> => {
    const client = start(...args);
    await client.call("server_info");
    const megabytes = memoryOf(client);
    await client.stop();
    return megabytes;
  };
  let memory = [0, 0];
  const times = await sideBySide(
    ROUNDS,
    () => idleMemory("--enable", "lsp"),
    () => idleMemory(),
    (on, off) => (memory = [on, off]),
  );
  const [on = "", off] = times.map((ms, index) => `${formatNumber(ms)} ms, ${formatNumber(memory[index] ?? 0)} MB`);
  yield { work: "Start, answer and stop, with the group on but unused", ours: on, baseline: `off: ${off}` };

  const server = start("--enable", "lsp");
  try {
    for (const { work, file_path, anchor, added } of EDITS) {
      const replace = async (old_str: string, new_str: string): Promise<string> =>
        (await server.call("edit_file", { command: "str_replace", file_path, old_str, new_str })).notes.join("\n");
      const [breaking, mending]: [number[], number[]] = [[], []];
      let silent = 0;
      for (let round = 0; round < ROUNDS; round++) {
        // This warms the server, and finishes any check that is left over.
        await server.call("diagnostics", { file_path });
        await server.call("diagnostics", {});
        const { ms, value } = await timed(() => replace(anchor, anchor + added));
        assert.match(value, /added \d+ error|incomplete/);
        if (!value.includes("This change added")) silent++;
        breaking.push(ms);
        mending.push((await timed(() => replace(anchor + added, anchor))).ms);
      }
      yield {
        work: `New errors after an edit of ${work}`,
        ours: `${formatNumber(median(breaking))} ms${silent > 0 ? ` (none in time in ${silent} of ${ROUNDS})` : ""}`,
        baseline: `the edit that mends them: ${formatNumber(median(mending))} ms`,
        target: `under ${TARGET_MS} ms`,
        met: median(breaking) < TARGET_MS,
      };
    }
  } finally {
    await server.stop();
  }
};
