import { manual } from "../read/manual.ts";
import { schemesOf } from "../read/schemes.ts";
import { quoted } from "../text/wording.ts";
import type { GroupName, Settings } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { applyPatch } from "./apply-patch.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
import { FINDING_TOOLS } from "./finding.ts";
import { md5File } from "./md5-file.ts";
import { moveFile } from "./move-file.ts";
import { notebookEdit } from "./notebook-edit.ts";
import { readFile } from "./read-file.ts";
import { tailFile } from "./tail-file.ts";
import type { Group, Tool } from "./tool.ts";
import { writeFile } from "./write-file.ts";

export const DEFAULT_TOOLS: Tool[] = [
  readFile,
  tailFile,
  md5File,
  ...FINDING_TOOLS,
  writeFile,
  editFile,
  applyPatch,
  moveFile,
  deleteFile,
  notebookEdit,
];

/** Loaded only when enabled, so that a group that is off costs nothing. */
const GROUPS: Record<GroupName, () => Promise<{ group(workspace: Workspace): Group | Promise<Group> }>> = {
  shell: () => import("./shell/group.ts"),
  web: () => import("./web/group.ts"),
  workflow: () => import("./workflow/group.ts"),
};

export class Toolbox {
  readonly offered: Tool[];

  private constructor(
    private readonly all: Tool[],
    { readOnly, stateless }: Settings,
  ) {
    this.offered = all
      .filter((tool) => tool.readOnly || !readOnly)
      .map((tool) =>
        stateless && tool.statelessDescription ? { ...tool, description: tool.statelessDescription } : tool,
      );
  }

  static async open(workspace: Workspace): Promise<Toolbox> {
    const tools = [...DEFAULT_TOOLS];
    schemesOf(workspace).set(manual.name, manual);
    for (const name of workspace.settings.groups) {
      const group = await (await GROUPS[name]()).group(workspace);
      tools.push(...group.tools);
      for (const scheme of group.schemes) schemesOf(workspace).set(scheme.name, scheme);
    }
    return new Toolbox(tools, workspace.settings);
  }

  find(name: string): Tool | undefined {
    return this.offered.find((tool) => tool.name === name);
  }

  /** Why `find` gave nothing, and what there is. */
  explainMissing(name: string): string {
    const withheld = this.all.some((tool) => tool.name === name);
    const cause = withheld ? `${name} is not offered under --read-only` : `There is no tool ${quoted(name)}`;
    return `${cause}. The tools are ${this.offered.map((tool) => tool.name).join(", ")}.`;
  }
}
