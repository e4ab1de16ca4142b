// `filewright config --write`: merges a set-up into a host's files, as one step.
import { beginChange, type Committed, commit } from "../../commit/commit.ts";
import { documentOf, editText } from "../../commit/edit-text.ts";
import type { Stage } from "../../commit/stage.ts";
import { ToolError, toToolError } from "../../errors.ts";
import { ABSENT, fileEntry } from "../../files/entry.ts";
import { realPath } from "../../files/lookup.ts";
import type { Call } from "../../workspace/call.ts";
import { isOurPlugin } from "./hook-settings.ts";
import type { PluginFile, SettingsOfFile, SetUpFile } from "./hosts.ts";
import { isInProject, locate, shownPath } from "./places.ts";
import { SettingsFile } from "./settings-file.ts";

const WRITTEN = { how: "written", withoutRead: true } as const;

async function stageSettings(stage: Stage, path: string, name: string, file: SettingsOfFile): Promise<void> {
  if (stage.read(path).type === "absent") stage.put(path, fileEntry(Buffer.alloc(0)), WRITTEN);
  for (;;) {
    const bytes = stage.bytes(path);
    const present = await SettingsFile.parse(name, await documentOf(bytes, path, undefined, stage.call));
    const misuse = present.misuseOf(file.rejects);
    if (misuse) throw new ToolError("syntax_error", misuse);
    const edit = present.nextEdit(file.settings);
    if (!edit) return;
    await editText(stage, path, { withoutRead: true }, () => present.replacementsFor(edit));
    if (stage.bytes(path).equals(bytes)) throw new Error(`An edit of ${edit.path.join(".")} left ${name} as it was`);
  }
}

function stagePlugin(stage: Stage, path: string, name: string, { plugin }: PluginFile): void {
  const present = stage.read(path).type === "absent" ? undefined : String(stage.bytes(path));
  const wanted = plugin && `${plugin}\n`;
  if (present?.replaceAll("\r\n", "\n") === wanted) return;
  if (!present || isOurPlugin(present)) stage.put(path, wanted ? fileEntry(Buffer.from(wanted)) : ABSENT, WRITTEN);
  else if (wanted) throw new ToolError("already_exists", `${name} is not the plug-in that config writes. Rename it.`);
}

/** The user's own files may lead anywhere, such as into a repository of dotfiles. A project's may have come with a clone. */
function realPathOf(file: SetUpFile, named: string, { workspace: { roots } }: Call): string {
  const real = realPath(named);
  if (!isInProject(file) || roots.rootOf(real)) return real;
  const message = `${roots.show(named)} leads through a symlink to ${real}, outside the project. Drop --write, and merge what config prints.`;
  throw new ToolError("outside_roots", message);
}

export async function writeSetUp(files: SetUpFile[], call: Call): Promise<Committed> {
  const project = call.workspace.roots.first;
  const targets = files.map((file) => {
    const named = locate(file, project);
    return { file, path: realPathOf(file, named, call), name: shownPath(named, project) };
  });
  const paths = targets.map(({ path }) => path);
  using stage = await beginChange(paths, { dry_run: false }, call);
  try {
    for (const { file, path, name } of targets) {
      if ("settings" in file) await stageSettings(stage, path, name, file);
      else stagePlugin(stage, path, name, file);
    }
  } catch (error) {
    const { code, message, details } = toToolError(error);
    throw new ToolError(code, `${message} Nothing was written.`, details);
  }
  return await commit(stage);
}
