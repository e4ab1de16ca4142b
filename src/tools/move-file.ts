import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { afterMove, isWithin, lstatIfPresent } from "../workspace/paths.ts";
import type { Roots } from "../workspace/roots.ts";
import { presentChange } from "./change-text.ts";
import { changeArguments, changeOne, targetOf } from "./changing.ts";
import { string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

/** A move must neither carry a denied file out from under its pattern, nor write one. */
function refuseIfHoldsDenied(folder: string, from: string, to: string, roots: Roots): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if ([path, afterMove(path, from, to)].some((each) => roots.denies(each, entry.isDirectory()))) {
      throw new ToolError(
        "denied",
        `Moving ${roots.show(from)} would touch paths that --deny puts off limits. Move its other files one by one.`,
      );
    }
    if (entry.isDirectory()) refuseIfHoldsDenied(path, from, to, roots);
  }
}

function checkFolderMove(from: string, to: string, roots: Roots): void {
  roots.refuseIfHoldsBoundary(from);
  if (from !== to && isWithin(from, to)) {
    throw new ToolError(
      "invalid_arguments",
      `${roots.show(from)} cannot move into itself. Choose a destination outside it.`,
    );
  }
  if (roots.deniesAnything) refuseIfHoldsDenied(from, from, to, roots);
}

function adviceIfFolder(from: string, to: string, roots: Roots): string | undefined {
  if (!lstatIfPresent(to)?.isDirectory()) return undefined;
  return `It is a folder. To move into it, give the whole new path: ${roots.show(join(to, basename(from)))}.`;
}

export const moveFile: Tool = defineTool({
  name: "move_file",
  description: "Move or rename a file or folder to its full new path. Needs no read, makes folders, never overwrites.",
  schema: v.strictObject({ file_path: string(), destination: string(), ...changeArguments }),
  readOnly: false,
  order: () => "change",
  run(args, call) {
    const from = targetOf(args.file_path, call, { entry: true });
    const to = targetOf(args.destination, call, { entry: true });
    return changeOne([from, to], args, call, (stage) => {
      if (stage.existing(from).type === "folder") checkFolderMove(from, to, call.workspace.roots);
      else if (args.destination.endsWith("/")) {
        throw new ToolError(
          "invalid_arguments",
          "destination ends in a slash. Give the file's whole new path, with its name.",
        );
      }
      if (args.revision !== undefined) stage.requireBasis(from, { revision: args.revision });
      if (from === to) stage.requireAbsent(to, "It is the file being moved; choose another destination.");
      stage.move(from, to, adviceIfFolder(from, to, call.workspace.roots));
    });
  },
  present: presentChange,
});
