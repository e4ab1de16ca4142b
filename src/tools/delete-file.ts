import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import { ToolError } from "../errors.ts";
import { changeArguments, commitFile, pathToChange, reportFile } from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

export const deleteFile = defineTool({
  name: "delete_file",
  description:
    "Delete a file that you have read (for a binary one, pass md5_file's revision), a symlink, or an empty folder. undo_edit restores it.",
  schema: v.strictObject({ file_path: string(), ...changeArguments }),
  readOnly: false,
  order: () => "change",
  paths: ({ file_path }) => [file_path],
  async run(args, call) {
    const { roots } = call.workspace;
    const path = pathToChange(args.file_path, call, { entry: true });
    using stage = await beginChange([path], args, call);
    if (stage.existing(path).type === "folder") {
      roots.refuseIfHoldsBoundary(path);
      if (!stage.isEmptyFolder(path)) {
        const message = `${roots.show(path)} is a folder that is not empty. Delete what it holds first.`;
        throw new ToolError("invalid_arguments", message);
      }
    }
    stage.delete(path, args);
    return await commitFile(stage, call);
  },
  present: presentChange,
  report: reportFile,
});
