import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { revisionOf } from "../files/entry.ts";
import type { ReplaceRequest } from "../replace/apply.ts";
import { commonFolder, counted } from "../text/wording.ts";
import type { Refusal } from "../workspace/session/plans.ts";
import type { ChangedFile, ChangeResult } from "./core/change-tools.ts";
import { changeResultOf, dryRunArgument, validateArgument } from "./core/change-tools.ts";
import { filesLeftOut, MAX_FILES_LISTED } from "./core/present-change.ts";
import { boolean, encodingArgument, literalText, oneOf, token } from "./core/schema.ts";
import { globArgument, pathArgument } from "./core/search-tools.ts";
import type { ToolCall } from "./core/tool.ts";
import { defineTool } from "./core/tool.ts";

interface Replaced extends Omit<ChangeResult, "files"> {
  files: (ChangedFile & { count: number })[];
  count: number;
  plan: string;
  /** Empty unless it is a dry run. */
  preview: string;
}

const SURE_ROWS_IN_FILE = 3;

function totalsOf({ count, files }: Replaced): string {
  return `${counted(count, "replacement")} in ${counted(files.length, "file")}`;
}

function refusalError({ code, cause, paths }: Refusal, result: Replaced): ToolError {
  const { plan, count, notes } = result;
  const nextStep =
    count > 0
      ? `If this preview of ${totalsOf(result)} is right, repeat the call with plan "${plan}".`
      : "Nothing matches now.";
  const lines = [`${cause} Nothing was written. ${nextStep}`, ...notes.map((note) => `Note: ${note}`), result.preview];
  return new ToolError(code, lines.filter(Boolean).join("\n"), {
    path: paths[0],
    paths: paths.slice(0, 100),
    plan,
    count,
  });
}

/** One mistake in the replacement gives the same note for every file. */
function firstFew(notes: string[]): string[] {
  return notes.length > 6
    ? [...notes.slice(0, 4), `${counted(notes.length - 5, "more note")} like these.`, ...notes.slice(-1)]
    : notes;
}

async function replace(request: ReplaceRequest, call: ToolCall): Promise<Replaced> {
  const { planReplacement } = await import("../replace/plan.ts");
  const { describeLeftovers } = await import("../replace/leftovers.ts");
  const { applyPlan, notesOnRequest, refusalOf } = await import("../replace/apply.ts");
  const { Preview } = await import("./core/preview.ts");
  const { roots } = call.workspace;
  const { match, ignore_case = false } = request;
  const plan = await planReplacement(request, call);
  const refusal = refusalOf(plan, request, call);
  const dry_run = request.dry_run || refusal !== undefined;
  const folder = dry_run ? commonFolder(plan.files.map(({ path }) => roots.show(path))) : "";
  const rowsInFile = match === "symbol" && !plan.doubt ? SURE_ROWS_IN_FILE : undefined;
  const preview = new Preview(match === "regex" || match === "syntax" || ignore_case, call.budget, folder, rowsInFile);
  const renamed = plan.oldName && {
    ...request,
    files: plan.files,
    owners: plan.owners,
    oldName: plan.oldName,
    newName: request.replacement,
  };
  const onRename = renamed ? await (await import("../replace/rename-notes.ts")).notesOnRename(renamed, call) : [];
  const committed = await applyPlan(plan, { ...request, dry_run }, call, ({ path, replacements }, document) => {
    if (dry_run) preview.add(roots.show(path), document, replacements);
  });
  const { files, notes, ...change } = await changeResultOf(committed, call, { hasDiffs: call.isReported });
  const counts = plan.files.map(({ replacements }) => replacements.length);
  const count = counts.reduce((sum, each) => sum + each, 0);
  const leftovers =
    dry_run && call.reader !== "program" && count > 0 && (await describeLeftovers(request, plan, count, call));
  const result = {
    ...change,
    files: files.map((file, index) => ({ ...file, count: counts[index] ?? 0 })),
    count,
    plan: plan.id,
    preview: [preview.toString(), leftovers].filter(Boolean).join("\n"),
    notes: [...plan.notes, ...notesOnRequest(request, plan), ...onRename, ...firstFew(notes)],
  };
  if (refusal) throw refusalError(refusal, result);
  return result;
}

export const replaceInFiles = defineTool({
  name: "replace_in_files",
  description: `Replace or rename in all the files that grep sees, all or none. Do not search first: for files that you have not seen, you get a preview and a plan, to repeat the call with.
match: literal, word, regex ($1, \${name}), symbol (a declaration, [PATH#]name, and only its uses), identifier (any in code), syntax (ast-grep: log($A, $$$REST)).`,
  schema: v.strictObject({
    pattern: literalText(),
    replacement: literalText(),
    match: v.optional(oneOf(["literal", "word", "regex", "identifier", "symbol", "syntax"]), "literal"),
    path: pathArgument,
    glob: globArgument,
    type: v.optional(token()),
    ignore_case: v.optional(boolean()),
    multiline: v.optional(boolean()),
    encoding: encodingArgument,
    plan: v.optional(token()),
    dry_run: dryRunArgument,
    validate_syntax: validateArgument,
  }),
  readOnly: false,
  order: () => "change",
  run(args, call) {
    if (args.match !== "regex") call.ignore(["multiline"], 'only for match "regex"');
    return replace(args, call);
  },
  present(result, { roots }) {
    const { files, plan, step, isDryRun, preview } = result;
    if (isDryRun) return `dry run: ${totalsOf(result)} | plan ${plan}\n${preview}`.trimEnd();
    const lines = files.slice(0, MAX_FILES_LISTED).map(({ change, count }) => `${roots.show(change.path)}:${count}`);
    const folder = commonFolder(lines);
    return [
      [totalsOf(result), step && `step ${step}`, folder && `in ${folder}`].filter(Boolean).join(" | "),
      ...lines.map((line) => line.slice(folder.length)),
      ...filesLeftOut(files),
    ].join("\n");
  },
  report: ({ count, files, plan, step, isDryRun, notes }) => ({
    count,
    files: files.map(({ change, count }) => ({ path: change.path, revision: revisionOf(change.after), count })),
    plan,
    step,
    dry_run: isDryRun || undefined,
    diff: files.map(({ diff }) => diff.diff).join(""),
    diff_truncated: files.some(({ diff }) => diff.diff_truncated),
    notes,
  }),
});
