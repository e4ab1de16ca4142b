import { readdirSync } from "node:fs";
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { ABSENT } from "../workspace/entry.ts";
import { presentChange } from "./change-text.ts";
import { changeArguments, changeOne, targetOf } from "./changing.ts";
import { string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const deleteFile: Tool = defineTool({
  name: "delete_file",
  description:
    "Delete a file that you have read (for a binary one, pass md5_file's revision), a symlink, or an empty folder. undo_edit restores it.",
  schema: v.strictObject({ file_path: string(), ...changeArguments }),
  readOnly: false,
  order: () => "change",
  run(args, call) {
    const { roots } = call.workspace;
    const path = targetOf(args.file_path, call, { entry: true });
    return changeOne([path], args, call, (stage) => {
      if (stage.existing(path).type === "folder") {
        roots.refuseIfHoldsBoundary(path);
        if (readdirSync(path).length > 0) {
          throw new ToolError(
            "invalid_arguments",
            `${roots.show(path)} is a folder that is not empty. Delete what it holds first.`,
          );
        }
      }
      stage.requireBasis(path, { revision: args.revision, replacesAll: true });
      stage.put(path, ABSENT, { how: "written" });
    });
  },
  present: presentChange,
});
