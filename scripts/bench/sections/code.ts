import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import { costRow, FILEWRIGHT, type Section, sideBySide } from "../measure.ts";

const ROUNDS = 300;

/** Ten lines of each language, with a number to change. */
const BLOCKS: Record<string, (n: number) => string> = {
  ts: (n) => `/** Sums the prices in group ${n}. */
export function total${n}(items: Item[], rate: number): number {
  let sum = ${n} + 0;
  for (const item of items) {
    if (item.group === "g${n}") sum += item.price * rate;
  }
  log(\`total: \${sum}\`);
  return Math.round(sum);
}
`,
  py: (n) => `def total${n}(items: list[Item], rate: float) -> int:
    """Sums the prices in group ${n}."""
    total = ${n} + 0
    for item in items:
        if item.group == "g${n}":
            total += item.price * rate
    log(f"total: {total}")
    return round(total)

`,
  go: (n) => `func total${n}(items []Item, rate int) int {
	sum := ${n} + 0
	for _, item := range items {
		if item.Group == "g${n}" {
			sum += item.Price * rate
		}
	}
	return sum
}
`,
};

export const section: Section = async function* ({ scratch }) {
  const server = new Client([...FILEWRIGHT, scratch, "--allow-unread", "--state-dir", join(scratch, "state")]);
  // Each round changes a different function, so that no edit closely repeats the previous one.
  const edit = (file_path: string, round: number): Promise<{ changed: boolean; notes: string[] }> => {
    const [block, times] = [(round * 7) % 20, Math.floor(round / 20)];
    return server.call("edit_file", {
      file_path,
      old_str: ` ${block} + ${times}`,
      new_str: ` ${block} + ${times + 1}`,
    });
  };
  try {
    for (const [extension, block] of Object.entries(BLOCKS)) {
      const [code, text] = [`code.${extension}`, `${extension}.txt`];
      const content = Array.from({ length: 20 }, (_, n) => `${block(n)}\n`).join("");
      for (const name of [code, text]) writeFileSync(join(scratch, name), content);
      const times = await sideBySide(
        ROUNDS,
        (round) => edit(code, round),
        (round) => edit(text, round),
        (ours, theirs) => assert(ours.changed && theirs.changed && ours.notes.length === 0),
      );
      const broken = await server.call("edit_file", { file_path: code, old_str: "total3(", new_str: "total3((" });
      assert.match(broken.notes.join(), /syntax error/);
      yield costRow(`Edit a 200-line .${extension} file, with its syntax check`, times, "the same text as .txt", 2);
    }
  } finally {
    await server.stop();
  }
};
