import { basename, join } from "node:path";
import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import type { Stage } from "../commit/stage.ts";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import type { Call } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { changeArguments, commitFile, pathToChange, reportFile } from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

function adviceIfFolder(from: string, to: string, roots: Roots): string | undefined {
  if (!lstatIfPresent(to)?.isDirectory()) return undefined;
  return `It is a folder. To move into it, give the whole new path: ${roots.show(join(to, basename(from)))}.`;
}

interface MoveRequest {
  file_path: string;
  destination: string;
  revision?: string;
}

export function pathsOfMove({ file_path, destination }: MoveRequest, call: Call): [from: string, to: string] {
  return [pathToChange(file_path, call, { entry: true }), pathToChange(destination, call, { entry: true })];
}

export function stageMove(stage: Stage, from: string, to: string, args: MoveRequest): void {
  const { roots } = stage.call.workspace;
  if (stage.existing(from).type === "folder") roots.requireMovableFolder(from, to);
  else if (args.destination.endsWith("/")) {
    throw new ToolError(
      "invalid_arguments",
      "destination ends in a slash. Give the file's whole new path, with its name.",
      { path: to },
    );
  }
  if (args.revision !== undefined) stage.checkRevision(from, args);
  if (from === to) stage.requireAbsent(to, "It is the file being moved; choose another destination.");
  stage.move(from, to, adviceIfFolder(from, to, roots));
}

export const moveFile = defineTool({
  name: "move_file",
  description:
    "Move or rename a file or folder to its full new path. Needs no read, makes folders, never overwrites. apply_patch moves several.",
  schema: v.strictObject({ file_path: string(), destination: string(), ...changeArguments }),
  readOnly: false,
  order: () => "change",
  paths: ({ file_path, destination }) => [file_path, destination],
  async run(args, call) {
    const [from, to] = pathsOfMove(args, call);
    using stage = await beginChange([from, to], args, call);
    stageMove(stage, from, to, args);
    return await commitFile(stage, call);
  },
  present: presentChange,
  report: reportFile,
});
