// `filewright log`, `diff`, `undo`, `checkpoint` and `forget`: the history, for a person.
import { parse as parsePath } from "node:path";
import { checkpoint, closeOrphans } from "../copy/commands.ts";
import { ToolError, UsageError } from "../errors.ts";
import { realPathOfEntry } from "../files/lookup.ts";
import { absolutePath, isWithin } from "../files/paths.ts";
import type { Project } from "../history/project.ts";
import { forgetPath, forgetProject } from "../history/retention.ts";
import { LIMITS } from "../limits.ts";
import { flushOutput, isTerminal, roomForOutput, writeOutput } from "../platform/stdio.ts";
import { dropTextOfChanged } from "../search/documents/documents.ts";
import { diffLineForTerminal } from "../text/colours.ts";
import { forTerminal } from "../text/styles.ts";
import { counted, listed, quoted } from "../text/wording.ts";
import { pathInHistory, reportSteps } from "../tools/changes.ts";
import { listSteps } from "../undo/list.ts";
import { netDiff } from "../undo/net-diff.ts";
import { partsWithin } from "../undo/path-scope.ts";
import { type StepQuery, selectSteps, selectToUndo, WHO } from "../undo/select.ts";
import { undoSteps } from "../undo/undo.ts";
import type { Call } from "../workspace/call.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import { type Arity, type CommandLine, optionArity, parseCommandLine } from "./options.ts";
import { presentLog, presentUndo } from "./present-steps.ts";
import { COPYING, FOR_A_PERSON, inProject, projectSettings, refuseReadOnly, requireProjectFolder } from "./project.ts";
import { parseChoice, parseCount, warnOfInterruptedChanges } from "./startup.ts";

const LOG_STEPS = 50;
const QUERY_FLAGS: Record<string, Arity> = { since: "value", who: "value", path: "value" };

function parse(args: string[], flags: Record<string, Arity>, maxPositionals = Number.POSITIVE_INFINITY): CommandLine {
  const line = parseCommandLine(args, (name) => (Object.hasOwn(flags, name) ? flags[name] : optionArity(name)));
  const extra = line.positionals[maxPositionals];
  if (extra !== undefined)
    throw new UsageError(`${quoted(extra)} is one argument too many. Quote text that has spaces.`);
  return line;
}

/** `path` is absolute, but may lead through symlinks. */
function queryFrom({ flags, positionals }: CommandLine, workingDirectory: string): StepQuery {
  const [since, who = "agents", path] = ["since", "who", "path"].map((name) => flags.get(name)?.at(-1));
  const other = positionals.find((text) => !/^[1-9]\d{0,14}$/.test(text));
  if (other !== undefined)
    throw new UsageError(`${quoted(other)} is no step's number. For a file or folder, use --path.`);
  if (path === "") throw new UsageError("--path is empty. For the whole project, leave it out.");
  if (positionals.length > 0 && since) throw new UsageError("Give steps or --since, not both.");
  return {
    who: parseChoice("who", who, WHO),
    since: parseCount("--since", since, 1),
    steps: positionals.length > 0 ? positionals.map(Number) : undefined,
    path: path && absolutePath(path, workingDirectory),
  };
}

async function withQuery<T>(
  query: StepQuery,
  call: Call,
  work: (project: Project, query: StepQuery) => Promise<T>,
): Promise<T> {
  await closeOrphans(call);
  return call.workspace.history.use((project) =>
    work(project, { ...query, path: query.path ? pathInHistory(project, query.path, call) : undefined }),
  );
}

export function logCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parse(
    args.flatMap((arg) => /^(-n)(\d+)$/.exec(arg)?.slice(1) ?? arg),
    { "-n": "value", json: "switch" },
    1,
  );
  const newest = parseCount("-n", line.flags.get("-n")?.at(-1), 1) ?? LOG_STEPS;
  const [path] = line.positionals;
  const query: StepQuery = { who: "all", path: path && absolutePath(path, workingDirectory) };
  const settings = projectSettings(line, workingDirectory);
  // A step may have changed files in a host's other roots.
  const allowRead = [parsePath(settings.roots[0]).root];
  return inProject({ ...settings, ...FOR_A_PERSON, allowRead }, { tool: "log", doing: "Reading" }, async (call) => {
    const { roots } = call.workspace;
    const { list, text } = await withQuery(query, call, async (project, resolved) => {
      const list = await listSteps(project, resolved, call, newest);
      return { list, text: line.flags.has("json") ? undefined : presentLog(list.steps, project, roots, isTerminal(1)) };
    });
    await call.tellNotes(text === "" ? [`No steps are recorded for ${query.path ?? roots.first}.`] : []);
    // JSON leaves some control characters as they are.
    const escaped = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
    writeOutput(text ?? `${JSON.stringify(reportSteps(list)).replace(/\p{Cc}/gu, escaped)}\n`);
    await call.tellNotes(text === undefined ? [] : list.notes);
  });
}

export function diffCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parse(args, QUERY_FLAGS);
  const query = queryFrom(line, workingDirectory);
  return inProject(projectSettings(line, workingDirectory), { tool: "diff", doing: "Comparing" }, async (shown) => {
    // The diff is written as it is made, so it is its own sign of progress.
    const call = { ...shown, pace: () => undefined };
    const forReader = isTerminal(1) ? (diff: string): string => diff.replace(/[^\n]+/g, diffLineForTerminal) : String;
    const write = (diff: string): Promise<void> => {
      writeOutput(forReader(diff));
      return roomForOutput();
    };
    const { notes } = await withQuery(query, call, async (project, resolved) => {
      const selection =
        resolved.since || resolved.steps
          ? selectSteps(project, resolved, call)
          : await selectToUndo(project, resolved, call);
      return netDiff(project, selection, resolved.path, write, call);
    });
    await flushOutput();
    await call.tellNotes(notes);
  });
}

export function undoCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parse(args, { ...QUERY_FLAGS, force: "switch", "dry-run": "switch" });
  const query = queryFrom(line, workingDirectory);
  const [force, dry_run] = [line.flags.has("force"), line.flags.has("dry-run")];
  const settings = { ...projectSettings(line, workingDirectory), ...FOR_A_PERSON };
  refuseReadOnly("undo", settings);
  return inProject(settings, { tool: "changes", session: unnamedSession("undo"), doing: "Undoing" }, async (call) => {
    const { workspace } = call;
    warnOfInterruptedChanges(workspace);
    workspace.changeListeners.push(dropTextOfChanged);
    const undone = await withQuery(query, call, (project, resolved) =>
      undoSteps(project, { ...resolved, force, dry_run }, call),
    );
    await call.tellNotes();
    writeOutput(presentUndo(undone, workspace.roots, isTerminal(1)));
    const fileNotes = undone.files.flatMap(({ path, notes }) =>
      notes.map((note) => `${workspace.roots.show(path)}: ${note}`),
    );
    await call.tellNotes([...fileNotes, ...undone.notes]);
  });
}

function requireOnDisk({ workspace }: Call, outcome: string): void {
  if (!workspace.history.isOnDisk)
    throw new ToolError("io_error", `${outcome}, since the history on the disk is not in use.`);
}

export function checkpointCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parse(args, {}, 1);
  const settings = projectSettings(line, workingDirectory);
  requireProjectFolder(settings);
  return inProject(settings, { tool: "checkpoint", doing: COPYING }, async (call) => {
    const step = await checkpoint(call, line.positionals[0]);
    requireOnDisk(call, "No checkpoint was kept");
    await call.tellNotes();
    writeOutput(`${step}\n`);
  });
}

export function forgetCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parse(args, {}, 1);
  const settings = projectSettings(line, workingDirectory);
  const [[root], [given]] = [settings.roots, line.positionals];
  const path = given === undefined ? undefined : realPathOfEntry(absolutePath(given, workingDirectory));
  refuseReadOnly("forget", settings);
  if (given === "") throw new UsageError("The path is empty. To forget the whole project, give none.");
  if (path && isWithin(path, root))
    throw new UsageError(`${quoted(given ?? "")} holds the whole project. To forget all of it, give no path.`);
  return inProject(settings, { tool: "forget", doing: "Forgetting" }, async (call) => {
    const { history, roots } = call.workspace;
    const lines = await history.use(async (project) => {
      requireOnDisk(call, "Nothing was removed");
      if (path && !roots.rootOf(path) && project.steps.partsUnder(path).length === 0)
        throw new ToolError("outside_roots", `${path} is not in the project ${root}. Name its project with --root.`);
      using _lock = await project.lock({ signal: call.signal, timeoutMs: LIMITS.work_ms });
      const shown = (paths: string[]): string => listed(paths.map((each) => roots.show(each)));
      if (path) {
        const { count, holders } = forgetPath(project, path, partsWithin(project, path).keys());
        const others = holders.length > 0 && `Equal contents are still held for ${shown(holders)}. Forget those too.`;
        return [`Removed ${counted(count, "content")} of ${roots.show(path)}, which is no longer copied.`, others];
      }
      const { forgotten, copy, steps } = project;
      const hadHistory = !!copy.state || !steps.from(1, "ASC").next().done;
      forgetProject(project);
      const again = forgotten.length > 0 && `These paths will be copied again: ${shown(forgotten)}.`;
      return [hadHistory ? `Removed the history of ${root}.` : `${root} has no history.`, again];
    });
    writeOutput(forTerminal(`${lines.filter(Boolean).join("\n")}\n`));
  });
}
