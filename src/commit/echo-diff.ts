// `--diff`: shows each change on stderr, for a person who is watching.
import type { Diff } from "../edit/diff.ts";
import { diffsOf } from "../history/change.ts";
import { writeErrorOutput } from "../platform/stdio.ts";
import { clip } from "../text/characters.ts";
import { diffLineForTerminal } from "../text/colours.ts";
import { paceWithoutCancel } from "../workspace/call.ts";
import type { ChangeListener } from "../workspace/workspace.ts";

const MAX_ECHOED_LINES = 80;
const MAX_CHARACTERS = 300;

function echoDiff({ diff, diff_truncated }: Diff): void {
  if (!diff) return;
  const lines = diff.slice(0, -1).split("\n");
  const shown = lines.slice(0, MAX_ECHOED_LINES).map((line) => diffLineForTerminal(clip(line, MAX_CHARACTERS)));
  if (diff_truncated || lines.length > shown.length) shown.push("[the diff is cut here]");
  writeErrorOutput(`${shown.join("\n")}\n`);
}

export const echoChange: ChangeListener = async ({ files }, call) => {
  for (const diff of await diffsOf(files, call.budget, call.workspace.roots, paceWithoutCancel(call))) echoDiff(diff);
  return [];
};
