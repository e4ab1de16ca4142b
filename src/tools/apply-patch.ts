import { isAbsolute } from "node:path";
import * as v from "valibot";
import { checkIfArchive } from "../commit/checks.ts";
import { beginChange, commit } from "../commit/commit.ts";
import { editText } from "../commit/edit-text.ts";
import type { Stage } from "../commit/stage.ts";
import { addedContent, applyHunks } from "../edit/patch/apply.ts";
import { type FilePatch, type Patch, startsFromNothing } from "../edit/patch/file-patch.ts";
import { parsePatch } from "../edit/patch/parse.ts";
import { ToolError, withinFile } from "../errors.ts";
import { bytesOf, fileEntry, readEntry } from "../files/entry.ts";
import { lstatIfPresent, realPath } from "../files/lookup.ts";
import { mapPaced } from "../pace.ts";
import { codecFor, loadEncoder } from "../text/encoding.ts";
import type { LineRange } from "../text/ranges.ts";
import { displayMarkNotes } from "../text/styles.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import type { HeldPatch } from "../workspace/session/plans.ts";
import { requestOf, requireReadOrPlanned, withChangedFiles } from "./apply-patch/plans.ts";
import { PatchPreview } from "./apply-patch/preview.ts";
import { type CopyOptions, copiedFiles, fillInCopies, planTargets } from "./apply-patch/references.ts";
import { changeResultOf, dryRunArgument, pathToChange, reportFiles, validateArgument } from "./core/change-tools.ts";
import { numberedEdits, presentChange } from "./core/present-change.ts";
import { boolean, encodingArgument, hidden, list, literalText, string, token } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

interface PatchSection extends FilePatch {
  path: string;
  revision: string | undefined;
  encoding?: string;
  /** Set when a section that has line numbers is staged: the lines that its changes now cover. */
  numbered?: LineRange[];
}

/** Whether a file has this text, or may get it from an earlier section of the patch. */
function fileHolds(name: string, text: string, args: { patch: string; encoding?: string }, call: Call): boolean {
  const bytes = bytesOf(readEntry(pathToChange(name, call), name));
  if (bytes && codecFor(bytes, args.encoding).decode(bytes).includes(text)) return true;
  return args.patch.includes(`\n+${text}`);
}

/** The model of an `operation` wrote only the hunks, so the lines of the envelope around them mean nothing to it. */
async function withoutPatchLines(parsing: Promise<Patch>): Promise<Patch> {
  const { sections, notes } = await parsing.catch((error) => {
    if (!(error instanceof ToolError && error.details.line)) throw error;
    const message = error.message.replace(/ at line \d+/, "").replace('("*** End Patch")', "(its end)");
    throw new ToolError(error.code, message);
  });
  for (const hunk of sections.flatMap(({ hunks }) => hunks)) hunk.name = hunk.name.replace(/ \(.*/, "");
  return { sections, notes: notes.map((note) => note.replace(/^Line \d+/, "A line")) };
}

/** Git means a copy to be of the file as it was before that commit, wherever in the commit that file is changed. */
function inStagingOrder(sections: PatchSection[]): PatchSection[] {
  const rank = ({ commit = 0, action }: PatchSection): number => 2 * commit + Number(action !== "copy");
  return sections.toSorted((a, b) => rank(a) - rank(b));
}

/** Git neither reads nor writes through a symlink, so a caller with a diff should hear that we did. */
function symlinkNotes(
  { generated, path, destination, action }: FilePatch,
  { workspace: { roots }, session }: Call,
): string[] {
  return [path, destination].flatMap((name) => {
    if (!generated || !name || isAbsolute(name)) return [];
    const real = roots.forWriting(name, session, { entry: action !== "update" || destination !== undefined });
    return real === roots.absolute(name)
      ? []
      : `${name} leads through a symlink to ${roots.show(real)}, which git would refuse.`;
  });
}

async function sectionsOf(
  parsed: FilePatch[],
  revisions: NonNullable<HeldPatch["revisions"]>,
  call: Call,
): Promise<{ sections: PatchSection[]; given: Map<string, string | undefined> }> {
  const { roots } = call.workspace;
  const sources = await copiedFiles(parsed, call);
  await saveFirst(call, (path) => sources.has(path));
  const named = await mapPaced(revisions, call.pace, ({ file_path, revision }) => {
    if (!revision) return undefined;
    if (!file_path)
      throw new ToolError("invalid_arguments", "Each item of revisions needs its file_path.", {
        argument: "revisions",
      });
    // A file that is only copied from need not be one that may be changed.
    const real = sources.size > 0 ? realPath(roots.absolute(file_path)) : undefined;
    return real && sources.has(real) ? real : pathToChange(file_path, call);
  });
  const given = new Map(named.flatMap((path, index) => (path ? [[path, revisions[index]?.revision]] : [])));
  const sections = await mapPaced(parsed, call.pace, (section): PatchSection => {
    const { action, hunks, destination } = section;
    if (!section.path) {
      throw new ToolError(
        "invalid_arguments",
        "The patch has hunks for no named file. Put --- and +++ lines before them, or use edit_file's patch.",
      );
    }
    const path = pathToChange(section.path, call, {
      entry: action !== "copy" && (action !== "update" || hunks.length === 0),
    });
    const to = destination ? pathToChange(destination, call, { entry: true }) : undefined;
    const staysPut =
      action === "update" && destination && pathToChange(destination, call) === pathToChange(section.path, call);
    if (action === "update" && to && !staysPut && path !== pathToChange(section.path, call, { entry: true })) {
      throw new ToolError("unsupported", `${section.path} is a symlink. Update it and move it in separate sections.`, {
        path,
      });
    }
    return { ...section, path, destination: staysPut ? undefined : to, revision: given.get(path) };
  });
  const patched = new Set(sections.map(({ path }) => path));
  const unused = named.map((path) => (!path || patched.has(path) || sources.has(path) ? undefined : path));
  call.ignore(
    unused.flatMap((path, index) => (path ? `revisions[${index}].revision` : [])),
    "the patch does not change that file",
  );
  // A path that names nothing is misspelt, and the file that was meant would go unchecked.
  const stray = unused.find((path) => path && !lstatIfPresent(path));
  if (!stray) return { sections, given };
  throw new ToolError(
    "invalid_arguments",
    `revisions names ${roots.show(stray)}, which the patch does not change. Check the path.`,
    { path: stray },
  );
}

/** Making a file executable lets everyone who may read it run it. */
function withExecutable(mode: number | undefined, executable: boolean | undefined): number | undefined {
  if (executable === undefined || (mode === undefined && !executable)) return mode;
  const base = mode ?? 0o666 & ~process.umask();
  return executable ? base | ((base & 0o444) >> 2) : base & ~0o111;
}

async function stageAdded(stage: Stage, section: PatchSection): Promise<void> {
  stage.requireAbsent(section.path, "Update it instead, or delete it first.");
  const codec = codecFor(new Uint8Array(), section.encoding);
  const content = addedContent(section);
  const bytes = (await loadEncoder(codec.name))(content);
  // A file that this patch deletes and adds again must not keep an executable bit that the patch denies it.
  const replaced = section.executable === false ? lstatIfPresent(section.path) : undefined;
  const mode = withExecutable(replaced?.isFile() ? Number(replaced.mode) & 0o777 : undefined, section.executable);
  // A revision can only be that of a file which this patch has deleted.
  const revision = lstatIfPresent(section.path) ? section.revision : undefined;
  stage.put(section.path, fileEntry(bytes, mode), { how: "written", revision, codec });
  stage.note(section.path, ...displayMarkNotes(content));
}

/** Stages the section's mode and hunks. */
async function stageUpdated(stage: Stage, section: PatchSection, preview: PatchPreview): Promise<void> {
  const { path, revision, encoding, executable, hunks } = section;
  if (executable !== undefined) {
    const mode = withExecutable(stage.file(path).mode, executable);
    stage.put(path, fileEntry(stage.bytes(path), mode), { how: "edited", revision, encoding });
  }
  if (hunks.length === 0) return;
  await editText(stage, path, section, async (document, checkLineNumber) => {
    const { call } = stage;
    const replaceTarget = await planTargets(hunks, { stage, path, document, checkLineNumber });
    const { replacements, notes } = await applyHunks(section, document, checkLineNumber, call.pace, replaceTarget);
    stage.note(path, ...notes);
    preview.addEdit(path, document, replacements);
    const isByNumber = hunks.some(({ target }) => typeof target === "object");
    if (isByNumber) section.numbered = await numberedEdits(replacements, document, call);
    return replacements;
  });
}

async function stageDeleted(stage: Stage, section: PatchSection, preview: PatchPreview): Promise<void> {
  const { path, hunks } = section;
  if (stage.existing(path).type !== "symlink") stage.file(path);
  if (hunks.length > 0 || section.wasEmpty) {
    await stageUpdated(stage, section, preview);
    const left = stage.bytes(path);
    if (left.length > codecFor(left).bomLength) {
      throw new ToolError("no_match", "The file holds more than the lines that the patch deletes. Read it again.");
    }
  }
  preview.addDeletion(path);
  stage.delete(path, section);
  if (section.note) stage.note(path, section.note);
}

async function stageSection(stage: Stage, section: PatchSection, preview: PatchPreview): Promise<void> {
  const { action, path, destination, revision } = section;
  if (action === "add") return stageAdded(stage, section);
  if (action === "delete") return stageDeleted(stage, section, preview);
  const creates = !destination && !revision && startsFromNothing(section) && stage.read(path).type === "absent";
  if (creates) return stageAdded(stage, section);
  if (stage.existing(path).type !== "symlink") stage.file(path);
  // A move or a copy needs no revision, but one that is given must hold.
  if (revision) stage.checkRevision(path, section);
  if (action === "copy" && destination) {
    stage.requireAbsent(destination);
    await checkIfArchive(path, destination, stage.call);
    const seen = stage.checked(path, section)?.seen ?? stage.seenOf(stage.file(path));
    stage.put(destination, fileEntry(stage.bytes(path), stage.file(path).mode), { how: "written", seen });
    return stageUpdated(stage, { ...section, path: destination, revision: undefined }, preview);
  }
  await stageUpdated(stage, section, preview);
  if (destination) stage.move(path, destination);
}

/** Returns the notes on what was copied. */
async function stageSections(stage: Stage, sections: PatchSection[], options: CopyOptions): Promise<string[]> {
  const { pace, workspace } = stage.call;
  const copies = await fillInCopies(sections, options, stage);
  for (const [index, section] of sections.entries()) {
    await pace(index, sections.length);
    const { path } = section;
    try {
      const older = section.hunks.some((hunk) => copies.unread.has(hunk)) && stage.read(path);
      await stageSection(stage, Object.assign(section, { encoding: options.encoding }), options.preview);
      if (older) stage.markUnread(section.destination ?? path, older);
    } catch (error) {
      throw withinFile(error, path, workspace.roots.show(path));
    }
  }
  return copies.notes;
}

export const applyPatch = defineTool({
  name: "apply_patch",
  description: `Change several files, all or none, with a git-style diff or this envelope. Read or grep a file to update it; read it to delete it. If refused with a plan, send only that. Hunks are placed by their content, so give the least context that is unique. Never retype code to move, delete or replace it: name its lines, or its symbol (which includes its comment).
*** Begin Patch
*** Add File: a
+line
*** Update File: b
*** Move to: c
@@ optional line above
 context
-old
+new
*** Copy from: e:5-9 or e#symbol (stands for + lines, as before this patch)
*** Replace: 20-30 or symbol
+new, or no lines to delete
*** Delete File: d
*** End Patch`,
  schema: v.strictObject({
    patch: v.optional(literalText()),
    plan: v.optional(token()),
    revisions: v.optional(list(v.strictObject({ file_path: v.optional(string()), revision: v.optional(token()) }))),
    encoding: encodingArgument,
    validate_syntax: validateArgument,
    dry_run: dryRunArgument,
    confirm_by_repeating: v.optional(hidden(boolean())),
  }),
  readOnly: false,
  order: () => "change",
  async run(args, call) {
    const request = requestOf(args, call);
    const parsing = parsePatch(request.patch, call.pace, (name, text) => fileHolds(name, text, request, call));
    const patch = await (request.confirm_by_repeating ? withoutPatchLines(parsing) : parsing);
    const { sections, given } = await sectionsOf(patch.sections, request.revisions ?? [], call);
    const linkNotes = await mapPaced(patch.sections, call.pace, (section) => symlinkNotes(section, call));
    const patchNotes = [...patch.notes, ...linkNotes.flat()];
    const paths = sections.flatMap(({ path, destination }) => (destination ? [path, destination] : path));
    using stage = await beginChange(paths, request, call);
    const preview = new PatchPreview(stage, request);
    const ordered = inStagingOrder(sections);
    const copyNotes = await stageSections(stage, ordered, {
      encoding: request.encoding,
      revisions: given,
      preview,
    }).catch((error) => {
      throw withChangedFiles(error, request, stage);
    });
    await requireReadOrPlanned(request, stage, preview, given);
    const committed = await commit(stage);
    if (!committed.isDryRun) call.workspace.sessions.plans.markApplied(call.session.name, request.patch);
    const result = await changeResultOf(committed, call);
    const numbered = new Map(ordered.map((section) => [section.destination ?? section.path, section.numbered]));
    const files = result.files.map((file) => ({ ...file, numbered: numbered.get(file.change.path) }));
    return { ...result, files, notes: [...patchNotes, ...copyNotes, ...result.notes] };
  },
  present: presentChange,
  report: reportFiles,
});
