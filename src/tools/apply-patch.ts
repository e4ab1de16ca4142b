import * as v from "valibot";
import { addedContent, applyHunks } from "../edit/patch/apply.ts";
import { parsePatch } from "../edit/patch/parse.ts";
import type { FilePatch } from "../edit/patch/types.ts";
import { applySplices } from "../edit/splice.ts";
import { ToolError } from "../errors.ts";
import { loadEncoder } from "../text/encoder.ts";
import { codecFor } from "../text/encoding.ts";
import { counted } from "../text/wording.ts";
import { distrustLine } from "../workspace/basis.ts";
import type { Call } from "../workspace/call.ts";
import { ABSENT, type FileEntry, fileEntry } from "../workspace/entry.ts";
import type { Derivation, Stage } from "../workspace/stage.ts";
import { presentChange, summaryOfChange } from "./change-text.ts";
import {
  change,
  dryRunArgument,
  editableBytes,
  splicesFor,
  targetOf,
  textDocument,
  validateArgument,
} from "./changing.ts";
import { encodingArgument, list, literalText, string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

/** With more files than this, the model gets a line for each and no excerpts. */
const MOST_FILES_SHOWN = 10;

interface Section extends FilePatch {
  path: string;
  revision: string | undefined;
}

interface Context {
  stage: Stage;
  call: Call;
  encoding: string | undefined;
}

function sectionsOf(patch: string, revisions: { file_path: string; revision: string }[], call: Call): Section[] {
  const given = new Map(revisions.map(({ file_path, revision }) => [targetOf(file_path, call), revision]));
  const sections = parsePatch(patch).map((section): Section => {
    const { action, hunks, destination } = section;
    if (!section.path) {
      throw new ToolError(
        "invalid_arguments",
        "The patch has hunks for no named file. Put --- and +++ lines before them, or use edit_file's patch.",
      );
    }
    const path = targetOf(section.path, call, {
      entry: action !== "copy" && (action !== "update" || hunks.length === 0),
    });
    const to = destination ? targetOf(destination, call, { entry: true }) : undefined;
    const staysPut = action === "update" && destination && targetOf(destination, call) === targetOf(section.path, call);
    if (action === "update" && to && !staysPut && path !== targetOf(section.path, call, { entry: true })) {
      throw new ToolError("unsupported", `${section.path} is a symlink. Update it and move it in separate sections.`);
    }
    return { ...section, path, destination: staysPut ? undefined : to, revision: given.get(path) };
  });
  const stray = [...given.keys()].find((path) => !sections.some((section) => section.path === path));
  if (!stray) return sections;
  throw new ToolError(
    "invalid_arguments",
    `revisions names ${call.workspace.roots.show(stray)}, which the patch does not change. Check the path.`,
  );
}

/** Whoever may read the file may also run it, or nobody may. */
function withExecutable(mode: number | undefined, executable: boolean | undefined): number | undefined {
  if (executable === undefined || (mode === undefined && !executable)) return mode;
  const base = mode ?? 0o666 & ~process.umask();
  return executable ? base | ((base & 0o444) >> 2) : base & ~0o111;
}

async function stageAdded(section: Section, { stage, encoding }: Context): Promise<void> {
  stage.requireAbsent(section.path, "Update it instead, or delete it first.");
  const codec = codecFor(new Uint8Array(), encoding);
  const bytes = (await loadEncoder(codec.name))(addedContent(section));
  stage.put(section.path, fileEntry(bytes, withExecutable(undefined, section.executable)), { how: "written", codec });
}

/** Applies the hunks to the file at `path`, without staging the result. */
async function patched(section: Section, { stage, call, encoding }: Context): Promise<[FileEntry, Derivation]> {
  const { path, revision } = section;
  const shown = call.workspace.roots.show(path);
  const file = stage.file(path);
  const bytes = editableBytes(file, shown);
  const mode = withExecutable(file.mode, section.executable);
  if (section.hunks.length === 0) return [fileEntry(bytes, mode), { how: "edited" }];
  const document = textDocument(bytes, encoding, shown);
  const replacements = applyHunks(section, document, (line) => (revision ? undefined : distrustLine(path, line, call)));
  const splices = await splicesFor(replacements, document);
  return [fileEntry(applySplices(bytes, splices), mode), { how: "edited", splices, codec: document.codec }];
}

async function stageDeleted(section: Section, context: Context): Promise<void> {
  const { stage, call, encoding } = context;
  const { path, revision, hunks } = section;
  // Only content that is held can be put back if a later file fails.
  if (stage.existing(path).type !== "symlink") editableBytes(stage.file(path), call.workspace.roots.show(path));
  stage.requireBasis(path, { revision, encoding, replacesAll: true });
  const [left] = hunks.length > 0 ? await patched(section, context) : [];
  if (left?.bytes && left.bytes.length > codecFor(left.bytes).bomLength) {
    throw new ToolError("no_match", "The file holds more than the lines that the patch deletes. Read it again.");
  }
  stage.put(path, ABSENT, { how: "written" });
}

async function stageSection(section: Section, context: Context): Promise<void> {
  const { stage, encoding } = context;
  const { action, path, destination, revision, hunks, executable } = section;
  if (action === "add") return stageAdded(section, context);
  if (action === "delete") return stageDeleted(section, context);
  if (stage.existing(path).type !== "symlink") stage.file(path);
  const changesSource = action === "update" && (hunks.length > 0 || executable !== undefined);
  if (changesSource || revision) stage.requireBasis(path, { revision, encoding });
  if (changesSource) stage.put(path, ...(await patched(section, context)));
  if (!destination) return;
  if (action === "update") return stage.move(path, destination);
  stage.requireAbsent(destination);
  const [copy, { codec }] = await patched(section, context);
  stage.put(destination, copy, { how: "written", codec });
}

export const applyPatch: Tool = defineTool({
  name: "apply_patch",
  description: `Change several files, all or none, with a git-style diff or this envelope. Read files before updating or deleting them. Hunks are placed by their content.
*** Begin Patch
*** Add File: a
+line
*** Update File: b
*** Move to: c
@@ optional line above
 context
-old
+new
*** Delete File: d
*** End Patch`,
  schema: v.strictObject({
    patch: literalText(),
    revisions: v.optional(list(v.strictObject({ file_path: string(), revision: string() }))),
    encoding: encodingArgument,
    validate_syntax: validateArgument,
    dry_run: dryRunArgument,
  }),
  readOnly: false,
  order: () => "change",
  async run(args, call) {
    const { roots } = call.workspace;
    const sections = sectionsOf(args.patch, args.revisions ?? [], call);
    const paths = sections.flatMap(({ path, destination }) => (destination ? [path, destination] : path));
    const files = await change(paths, args, call, async (stage) => {
      // Git means a copy to be of the file as it was, wherever in the patch that file is changed.
      for (const section of sections.toSorted((a, b) => Number(b.action === "copy") - Number(a.action === "copy"))) {
        try {
          await stageSection(section, { stage, call, encoding: args.encoding });
        } catch (error) {
          const shown = roots.show(section.path);
          throw error instanceof ToolError && !error.message.startsWith(`${shown} `)
            ? error.within(shown, { path: section.path })
            : error;
        }
      }
    });
    return { files, notes: files.flatMap(({ path, notes }) => notes.map((note) => `${roots.show(path)}: ${note}`)) };
  },
  present({ files }, workspace) {
    const each = files.length > MOST_FILES_SHOWN && !files[0]?.dry_run ? summaryOfChange : presentChange;
    const summary =
      files.length > 1 ? [`${files[0]?.dry_run ? "Would patch" : "Patched"} ${counted(files.length, "file")}`] : [];
    return [...summary, ...files.map((file) => each(file, workspace))].join("\n");
  },
});
