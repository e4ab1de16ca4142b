import { echoChange } from "../commit/echo-diff.ts";
import { UsageError } from "../errors.ts";
import { manual } from "../read/manual.ts";
import { schemesOf } from "../read/schemes.ts";
import { dropTextOfChanged } from "../search/documents/documents.ts";
import { quoted } from "../text/wording.ts";
import type { GroupName, Settings } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { applyPatch } from "./apply-patch.ts";
import { changes } from "./changes.ts";
import { withStyleFirst } from "./core/schema.ts";
import type { Group, Tool } from "./core/tool.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
import { findSymbol } from "./find-symbol.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { listFiles } from "./list-files.ts";
import { md5File } from "./md5-file.ts";
import { moveFile } from "./move-file.ts";
import { notebookEdit } from "./notebook-edit.ts";
import { readFile } from "./read-file.ts";
import { replaceInFiles } from "./replace-in-files.ts";
import { searchLocal } from "./search-local.ts";
import { tailFile } from "./tail-file.ts";
import { writeFile } from "./write-file.ts";

const ALWAYS_ON = [
  readFile,
  tailFile,
  md5File,
  searchLocal,
  grep,
  findSymbol,
  glob,
  listFiles,
  writeFile,
  editFile,
  applyPatch,
  replaceInFiles,
  moveFile,
  deleteFile,
  notebookEdit,
  changes,
];
export const DEFAULT_TOOLS: Tool[] = ALWAYS_ON;

/** Loaded only when enabled, so that a group that is off costs nothing. */
const GROUPS = {
  shell: () => import("./shell.ts"),
  web: () => import("./web.ts"),
  lsp: () => import("./lsp.ts"),
  workflow: () => import("./workflow.ts"),
} satisfies Record<GroupName, () => Promise<{ group(workspace: Workspace): Group }>>;

type GroupModule = Awaited<ReturnType<(typeof GROUPS)[GroupName]>>;
/** Every tool, each with its own types, for the client. That is why no list of tools is declared as `Tool[]`. */
export type AnyTool = (typeof ALWAYS_ON)[number] | ReturnType<GroupModule["group"]>["tools"][number];

/** The option that keeps a tool from being offered, if one does. */
function optionWithholding(tool: Tool, { readOnly, stateless, tools }: Settings): string | undefined {
  if (readOnly && !tool.readOnly) return "--read-only";
  if (stateless && tool.needsSession) return "--stateless";
  if (tools.length > 0 && !tools.includes(tool.name)) return "--tools";
  return undefined;
}

function checkToolNames(wanted: string[], tools: Tool[]): void {
  const names = tools.map((tool) => tool.name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new UsageError(
    `--tools names ${quoted(unknown)}, which is no tool, or needs --enable. The tools are ${names.join(", ")}.`,
  );
}

export type OfferedTool = Tool & { description: string };

export class Toolbox {
  readonly offered: OfferedTool[];

  private constructor(
    private readonly all: Tool[],
    private readonly settings: Settings,
  ) {
    this.offered = all
      .filter((tool) => !optionWithholding(tool, settings))
      .map((tool) => ({
        ...tool,
        schema: withStyleFirst(tool.schema, settings.style),
        description: typeof tool.description === "string" ? tool.description : tool.description(settings),
      }));
  }

  static async open(workspace: Workspace): Promise<Toolbox> {
    const byName = new Map(DEFAULT_TOOLS.map((tool) => [tool.name, tool]));
    workspace.changeListeners.push(dropTextOfChanged);
    if (workspace.settings.diff) workspace.changeListeners.push(echoChange);
    schemesOf(workspace).set(manual.name, manual);
    for (const name of workspace.settings.groups) {
      const group = (await GROUPS[name]()).group(workspace);
      // A group may offer a default tool with more arguments, in its place.
      for (const tool of group.tools) byName.set(tool.name, tool);
      for (const scheme of group.schemes) schemesOf(workspace).set(scheme.name, scheme);
    }
    const tools = [...byName.values()];
    checkToolNames(workspace.settings.tools, tools);
    const toolbox = new Toolbox(tools, workspace.settings);
    if (toolbox.offered.length > 0) return toolbox;
    throw new UsageError(`--tools leaves nothing to offer: ${toolbox.whyWithheld(workspace.settings.tools[0] ?? "")}.`);
  }

  find(name: string): OfferedTool | undefined {
    return this.offered.find((tool) => tool.name === name);
  }

  /** Why a tool that exists is not offered. */
  whyWithheld(name: string): string | undefined {
    const tool = this.all.find((each) => each.name === name);
    const option = tool && optionWithholding(tool, this.settings);
    return option && `${name} is not offered under ${option}`;
  }

  /** Why `find` gave nothing, and what there is. */
  explainMissing(name: string): string {
    const cause = this.whyWithheld(name) ?? `There is no tool ${quoted(name)}`;
    return `${cause}. The tools are ${this.offered.map((tool) => tool.name).join(", ")}.`;
  }

  /** For a name on the command line. */
  require(name: string): OfferedTool {
    const tool = this.find(name);
    if (tool) return tool;
    throw new UsageError(this.explainMissing(name));
  }
}
