// Steps as a person reads them, in the manner of git's log.
import type { Committed } from "../commit/commit.ts";
import { changesAnything, type FileChange, isFolderMove, withoutIncidentalFolders } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import { CHECKPOINT, COMMAND, OUTSIDE, type Step, type StepPart } from "../history/steps.ts";
import { clip, firstCharacters } from "../text/characters.ts";
import { type Colour, coloured } from "../text/colours.ts";
import { mergeRanges } from "../text/ranges.ts";
import { forTerminal } from "../text/styles.ts";
import { counted, listed } from "../text/wording.ts";
import type { ListedStep } from "../undo/list.ts";
import { NetChanges, type Run } from "../undo/net-change.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { interfaceOf } from "../workspace/session/session.ts";

const [MAX_FILES_IN_LOG, MAX_FILES_IN_UNDO] = [10, 100];
const MAX_LABEL_CHARACTERS = 200;
const UNITS: [name: string, seconds: number][] = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];

type Paint = (text: string, colour?: Colour) => string;

/** Every piece of text goes through this, so no name or label can put a control code on the terminal. */
function painter(hasColour: boolean): Paint {
  return (text, colour) =>
    coloured(forTerminal(text.replace(/[\t\n\p{Bidi_Control}]+/gu, " ")), hasColour ? colour : undefined);
}

function timeInWords(time: number): string {
  const seconds = (Date.now() - time) / 1000;
  // The clock has been set back since.
  if (seconds < -60) return new Date(time).toISOString();
  const [name, size] = UNITS.find(([, each]) => seconds >= 2 * each) ?? [];
  return name && size ? `${counted(Math.floor(seconds / size), name)} ago` : "just now";
}

/** Such as "1-3, 7". */
function numbersInWords(numbers: number[]): string {
  const ranges = mergeRanges(numbers.map((number) => ({ start: number, end: number })));
  const words = ranges.map(({ start, end }) => (start === end ? `${start}` : `${start}-${end}`));
  return `${numbers.length === 1 ? "step" : "steps"} ${listed(words, 10)}`;
}

function fileLines(changes: FileChange[], max: number, roots: Pick<Roots, "show">, paint: Paint): string[] {
  const files = withoutIncidentalFolders(changes);
  const lines = files.slice(0, max).map(({ oldPath, path, before, after }) => {
    const name = roots.show(path) + ([before.type, after.type].includes("folder") ? "/" : "");
    if (after.type === "absent") return paint(`D ${name}`, "red");
    if (before.type === "absent") return paint(`A ${name}`, "green");
    return paint(oldPath === path ? `M ${name}` : `R ${roots.show(oldPath)} -> ${name}`);
  });
  return [...lines, ...(files.length > max ? [`and ${files.length - max} more`] : [])].map((line) => `    ${line}`);
}

/** One change for each file, however often a run changed it. */
export function netChangesOf(parts: StepPart[]): FileChange[] {
  const changes = new NetChanges();
  const moves = parts.filter(isFolderMove);
  for (const part of parts) if (!part.leftOut) changes.add(part);
  const nets = changes.all.map(({ oldPath, path, runs }) => ({
    oldPath,
    path,
    before: (runs[0] as Run).before,
    after: (runs.at(-1) as Run).after,
  }));
  const lasting = nets.filter(({ before, after }) => before.type !== "absent" || after.type !== "absent");
  return [...moves, ...lasting.sort((a, b) => (a.path < b.path ? -1 : 1))];
}

function whatInWords({ tool, undo, isRun, host }: Step, { steps }: Project): string {
  if (tool === OUTSIDE) return "changed outside";
  if (tool === CHECKPOINT) return host ? "checkpoint at a prompt" : tool;
  if (tool === COMMAND) return isRun ? "run" : tool;
  const undone = undo ? steps.numbersOfParts(undo.undoes) : [];
  return undone.length > 0 ? `undo of ${numbersInWords(undone)}` : undo ? "undo" : tool;
}

/** The session of a single command says nothing more than that a command made it. */
function whoInWords({ host, session }: Step): string | undefined {
  if (host) return `${host} ${firstCharacters(session ?? "", 8)}`;
  const kind = interfaceOf(session ?? "");
  return kind && kind !== "mcp" && kind !== "direct" ? "the command line" : (session ?? undefined);
}

export function presentLog(steps: ListedStep[], project: Project, roots: Roots, hasColour: boolean): string {
  const paint = painter(hasColour);
  const entries = steps.toReversed().map(({ step, report, parts }) => {
    const [who, run] = [whoInWords(step), step.run && project.steps.withId(step.run)?.number];
    const about = [who && `by ${who}`, run && `in step ${run}`, timeInWords(step.time)].filter(Boolean).join(", ");
    const marks = [report.unfinished && "unfinished", report.undone && "undone"].filter(Boolean).join(", ");
    const title = `${paint(`step ${step.number}`, "yellow")}  ${paint(whatInWords(step, project), "bold")}  ${paint(about, "dim")}`;
    const label =
      report.label &&
      `    ${paint(`${step.tool === COMMAND ? "$ " : ""}${clip(report.label, MAX_LABEL_CHARACTERS)}`, "cyan")}`;
    const lines = [
      marks ? `${title}  ${paint(`(${marks})`, "red")}` : title,
      label,
      ...fileLines(netChangesOf(parts), MAX_FILES_IN_LOG, roots, paint),
    ];
    return `${lines.filter(Boolean).join("\n")}\n`;
  });
  return entries.join("\n");
}

/** One line for each file that has changed. It is empty if none has. */
export function presentFiles(files: FileChange[], show: Roots["show"], hasColour: boolean): string {
  return fileLines(files.filter(changesAnything), files.length, { show }, painter(hasColour)).join("\n");
}

export function presentUndo(
  { files, steps, step, isDryRun }: Committed & { steps: Step[] },
  roots: Roots,
  hasColour: boolean,
): string {
  const which = numbersInWords(steps.map(({ number }) => number));
  const done = step
    ? `Undid ${which}. To redo: filewright undo ${step}`
    : `Undid ${which}, which left no file to change.`;
  const changed = files.filter(changesAnything).sort((a, b) => (a.path < b.path ? -1 : 1));
  const lines = fileLines(changed, isDryRun ? changed.length : MAX_FILES_IN_UNDO, roots, painter(hasColour));
  return `${[isDryRun ? `Would undo ${which}.` : done, ...lines].join("\n")}\n`;
}
