// `--diff`: shows each change on stderr, for a person who is watching.
import type { Diff } from "../edit/diff.ts";
import { diffsOf } from "../history/change.ts";
import { writeErrorOutput } from "../platform/stdio.ts";
import { clip } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import { paceWithoutCancel } from "../workspace/call.ts";
import type { ChangeListener } from "../workspace/workspace.ts";

const MAX_ECHOED_LINES = 80;
const MAX_CHARACTERS = 300;

function colourOf(line: string): number | undefined {
  if (/^(\+\+\+|---) (\/dev\/null|"?[ab]\/)/.test(line)) return 1;
  return { "@": 36, "+": 32, "-": 31 }[line[0] ?? ""];
}

function echoDiff({ diff, diff_truncated }: Diff): void {
  if (!diff) return;
  const lines = diff.slice(0, -1).split("\n");
  const shown = lines.slice(0, MAX_ECHOED_LINES).map((line) => {
    const colour = process.env.NO_COLOR ? undefined : colourOf(line);
    const text = forTerminal(clip(line, MAX_CHARACTERS));
    return colour ? `\x1b[${colour}m${text}\x1b[0m` : text;
  });
  if (diff_truncated || lines.length > shown.length) shown.push("[the diff is cut here]");
  writeErrorOutput(`${shown.join("\n")}\n`);
}

export const echoChange: ChangeListener = async ({ files }, call) => {
  for (const diff of await diffsOf(files, call.budget, call.workspace.roots, paceWithoutCancel(call))) echoDiff(diff);
  return [];
};
