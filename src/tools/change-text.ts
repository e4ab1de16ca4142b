// A change as the model sees it, and as a person watching stderr does. Both are made from its diff.
import { writeErrorOutput } from "../platform/stdio.ts";
import { clip, countCharacters } from "../text/characters.ts";
import { forTerminal, numberedRow } from "../text/styles.ts";
import type { ChangeResult } from "../workspace/commit.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MOST_ROWS = 40;
/** The model has only just written these lines. */
const MOST_ROWS_OF_NEW_FILE = 5;
const MOST_CHARACTERS = 300;
const MOST_ECHOED_LINES = 80;

interface Preview {
  rows: string[];
  added: number;
  removed: number;
}

/** Where to start showing a long line so that its change is in view. */
function startNearChange(line: string, old = ""): number {
  let same = 1;
  while (same < old.length && line[same] === old[same]) same++;
  return same > MOST_CHARACTERS - 50 ? same - 100 : 0;
}

function previewOf(diff: string, { settings }: Workspace): Preview {
  const preview: Preview = { rows: [], added: 0, removed: 0 };
  const style = settings.style === "visible" ? "visible" : "plain";
  let number: number | undefined;
  const replaced: string[] = [];
  for (const line of diff.split("\n")) {
    const start = /^@@ -\S+ \+(\d+)/.exec(line)?.[1];
    if (start) {
      if (number !== undefined) preview.rows.push("…");
      number = Number(start);
    } else if (number !== undefined && line.startsWith("-")) {
      preview.removed++;
      replaced.push(line);
    } else if (number !== undefined && /^[ +]/.test(line)) {
      if (line.startsWith("+")) preview.added++;
      else replaced.length = 0;
      const whole = line.slice(1).replace(/^\ufeff|\r$/g, "");
      const from = startNearChange(line, replaced.shift());
      const text = from > 0 ? `…${whole.slice(from).toWellFormed()}` : whole;
      const ending = line.endsWith("\r") ? "\r\n" : "\n";
      preview.rows.push(
        numberedRow(
          { text, ending, skipped: from && countCharacters(whole.slice(0, from)) - 1, omitted: 0 },
          number++,
          style,
          MOST_CHARACTERS,
        ).text,
      );
    }
  }
  return preview;
}

export function summaryOfChange(result: ChangeResult, workspace: Workspace): string {
  const { path, revision, changed, action, moved_from, dry_run, diff, diff_truncated } = result;
  const { roots } = workspace;
  const { added, removed } = previewOf(diff, workspace);
  const done = moved_from ? `moved from ${roots.show(moved_from)}` : action;
  const counts = diff_truncated || added + removed === 0 ? "" : ` (+${added} -${removed} lines)`;
  const what = changed ? done + counts : "no change";
  return [roots.show(path), revision, dry_run ? `dry run, would be ${what}` : what].filter(Boolean).join(" | ");
}

export function presentChange(result: ChangeResult, workspace: Workspace): string {
  const { diff, diff_truncated, action } = result;
  const summary = summaryOfChange(result, workspace);
  if (result.dry_run) return `${summary}\n${diff}${diff_truncated ? "[the diff is cut here]" : ""}`.trimEnd();
  const { rows } = previewOf(diff, workspace);
  const most = action === "created" ? MOST_ROWS_OF_NEW_FILE : MOST_ROWS;
  const more =
    rows.length > most || (diff_truncated && diff !== "" && action !== "deleted")
      ? ["[more was changed than is shown]"]
      : [];
  return [summary, ...rows.slice(0, most), ...more].join("\n");
}

function colourOf(line: string): number | undefined {
  if (/^(\+\+\+|---) (\/dev\/null|"?[ab]\/)/.test(line)) return 1;
  return { "@": 36, "+": 32, "-": 31 }[line[0] ?? ""];
}

export function echoDiff({ diff, diff_truncated }: ChangeResult): void {
  if (!diff) return;
  const lines = diff.slice(0, -1).split("\n");
  const shown = lines.slice(0, MOST_ECHOED_LINES).map((line) => {
    const colour = process.env.NO_COLOR ? undefined : colourOf(line);
    const text = forTerminal(clip(line, MOST_CHARACTERS));
    return colour ? `\x1b[${colour}m${text}\x1b[0m` : text;
  });
  if (diff_truncated || lines.length > shown.length) shown.push("[the diff is cut here]");
  writeErrorOutput(`${shown.join("\n")}\n`);
}
