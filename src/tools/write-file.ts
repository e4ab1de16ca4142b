import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import { checkForPastedRead, encodeWholeFile, LINE_ENDINGS } from "../edit/whole-file.ts";
import { ToolError } from "../errors.ts";
import { fileEntry, sampleOf } from "../files/entry.ts";
import { BOM_DECIDES, codecFor, loadEncoder } from "../text/encoding.ts";
import { changeArguments, commitFile, pathToChange, reportFile, validateArgument } from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { boolean, encodingArgument, literalText, oneOf, string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

export const writeFile = defineTool({
  name: "write_file",
  description:
    "Create a file and its folders, or overwrite one that you have read all of. Keeps its BOM and CRLF endings. For part of a file use edit_file.",
  schema: v.strictObject({
    file_path: string(),
    content: literalText(),
    create_only: v.optional(boolean("Never overwrite"), false),
    line_endings: v.optional(oneOf(LINE_ENDINGS), "keep"),
    encoding: encodingArgument,
    validate_syntax: validateArgument,
    ...changeArguments,
  }),
  readOnly: false,
  order: () => "change",
  paths: ({ file_path }) => [file_path],
  async run(args, call) {
    const { file_path, content, revision, encoding } = args;
    if (file_path.endsWith("/"))
      throw new ToolError("invalid_arguments", "file_path ends in a slash. Name a file; its folders are made for it.");
    const path = pathToChange(file_path, call);
    if (path.endsWith(".ipynb") && /^(\d+\t)?# %% \[\w+] cell:/m.test(content.slice(0, 500))) {
      throw new ToolError(
        "invalid_arguments",
        "content is a read's view of a notebook, not its JSON. Change cells with notebook_edit.",
      );
    }
    const notes = checkForPastedRead(content);
    using stage = await beginChange([path], args, call);
    if (args.create_only) stage.requireAbsent(path, "To overwrite it, read it and omit create_only.");
    const existing = stage.read(path).type === "absent" ? Buffer.alloc(0) : sampleOf(path, stage.file(path));
    const codec = codecFor(existing, encoding);
    if (codec.overrides(encoding)) call.ignore(["encoding"], BOM_DECIDES);
    const encode = await loadEncoder(codec.name);
    const bytes = await encodeWholeFile(content, args.line_endings, { existing, codec, encode }, call.pace);
    stage.put(path, fileEntry(bytes), { how: "written", revision, encoding, codec });
    stage.note(path, ...notes);
    return await commitFile(stage, call);
  },
  present: presentChange,
  report: reportFile,
});
