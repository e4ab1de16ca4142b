// The matches of a read for a reader who pays for every byte: what the call has said already is not said again.
import type { Row } from "../search/ripgrep-output.ts";
import { visible } from "../text/styles.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Part } from "./result.ts";

/** Renders a row, with the headings that it needs after the row before it. */
type Render = (row: Row, previous: Row | undefined, heading: Row["heading"]) => string;

/** Groups the rows of one file into runs of adjacent lines, so that a match is not parted from its context. */
function runsOf(rows: Row[]): Row[][] {
  const runs: Row[][] = [];
  for (const [index, row] of rows.entries()) {
    if (rows[index - 1]?.line === row.line - 1) runs.at(-1)?.push(row);
    else runs.push([row]);
  }
  return runs;
}

/** The text is compared, since a read may have cut the line, and the file may have changed since. */
function isAmong(shown: Set<string>, { line, text, cut }: Row): boolean {
  const forms = [text, `${visible(text)}$`, `${visible(text)}^M$`];
  return !cut && forms.some((form) => shown.has(`${line}\t${form}`));
}

/** The parts of a heading such as `Cart.add:12`. */
function partsOf(row: Row | undefined): { owner: string; name: string; line: number } {
  const [, owner = "", name = "", line] = /^(.*\.)?(.+):(\d+)$/.exec(row?.heading ?? "") ?? [];
  return { owner, name, line: Number(line) };
}

/** Whether a row is alone under its heading, and says as much itself. */
function isOwnHeading(row: Row, previous: Row | undefined, next: Row | undefined): boolean {
  const { owner, name, line } = partsOf(row);
  const isAlone = next?.heading !== row.heading && previous?.heading !== row.heading;
  return isAlone && line === row.line && row.text.includes(name) && ["", partsOf(previous).owner].includes(owner);
}

function linesOfFile(rows: Row[], render: Render): string[] {
  return rows.map((row, index) => {
    const previous = rows[index - 1];
    const heading = isOwnHeading(row, previous, rows[index + 1]) ? (previous?.heading ?? null) : row.heading;
    return render(row, previous, heading);
  });
}

export function briefMatches(rows: Row[], earlier: Part[], render: Render, roots: Roots): string {
  const files = [...Map.groupBy(rows, ({ path }) => path)].map(([path, own]) => {
    const whole = linesOfFile(own, render).join("\n");
    const shown = new Set(earlier.flatMap((part) => (part.path === path ? part.content.split("\n") : [])));
    const repeated = new Set(
      runsOf(own)
        .filter((run) => run.every((row) => isAmong(shown, row)))
        .flat(),
    );
    const numbers = [...repeated].flatMap(({ line, context }) => (context ? [] : line));
    if (numbers.length === 0) return whole;
    const rest = linesOfFile(
      own.filter((row) => !repeated.has(row)),
      render,
    );
    const short = [rest.join("\n") || roots.show(path), `Matches shown above: ${numbers.join(", ")}`].join("\n");
    return short.length < whole.length ? short : whole;
  });
  return files.join("\n");
}
