import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import { deleteFolder } from "../commit/delete-folder.ts";
import { ToolError } from "../errors.ts";
import { namesIn, tryStat } from "../files/lookup.ts";
import { counted } from "../text/wording.ts";
import { changeArguments, changeResultOf, commitFile, pathToChange, reportFile } from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { boolean, string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

export const deleteFile = defineTool({
  name: "delete_file",
  description:
    "Delete a file that you have read (for a binary one, pass md5_file's revision), a symlink, or a folder. changes can undo it.",
  schema: v.strictObject({
    file_path: string(),
    recursive: v.optional(boolean("With all that it holds, unread"), false),
    ...changeArguments,
  }),
  readOnly: false,
  order: () => "change",
  paths: ({ file_path }) => [file_path],
  async run(args, call) {
    const { roots } = call.workspace;
    const path = pathToChange(args.file_path, call, { entry: true });
    if (tryStat(path)?.isDirectory()) {
      roots.refuseIfHoldsBoundary(path);
      if (args.recursive) {
        call.ignore(["revision"], "a folder has none");
        const { files, ...committed } = await deleteFolder(path, args, call);
        const held = files.filter(({ before }) => before.type !== "folder").length;
        const notes = [
          `It held ${counted(held, "file")}.`,
          ...committed.notes,
          ...files.flatMap((file) => file.notes.map((note) => `${roots.show(file.path)}: ${note}`)),
        ];
        return changeResultOf({ ...committed, files: files.slice(-1), notes }, call, { isOneFile: true });
      }
    } else call.ignore(["recursive"], "only for a folder");
    using stage = await beginChange([path], args, call);
    if (stage.existing(path).type === "folder" && namesIn(path).length > 0)
      throw new ToolError(
        "invalid_arguments",
        `${roots.show(path)} is a folder that is not empty. To delete all of it, pass recursive.`,
      );
    stage.delete(path, args);
    return await commitFile(stage, call);
  },
  present: presentChange,
  report: reportFile,
});
