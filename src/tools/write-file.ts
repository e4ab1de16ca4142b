import * as v from "valibot";
import { checkForPastedRead, encodeWholeFile, LINE_ENDINGS } from "../edit/whole-file.ts";
import { ToolError } from "../errors.ts";
import { loadEncoder } from "../text/encoder.ts";
import { codecFor } from "../text/encoding.ts";
import { fileEntry, sampleOf } from "../workspace/entry.ts";
import { presentChange } from "./change-text.ts";
import { changeArguments, changeOne, targetOf, validateArgument } from "./changing.ts";
import { boolean, encodingArgument, literalText, oneOf, string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const writeFile: Tool = defineTool({
  name: "write_file",
  description:
    "Create a file and its folders, or overwrite one that you have read. Keeps its BOM and CRLF endings. For part of a file use edit_file.",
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
  async run(args, call) {
    const { file_path, content, revision, encoding } = args;
    if (file_path.endsWith("/"))
      throw new ToolError("invalid_arguments", "file_path ends in a slash. Name a file; its folders are made for it.");
    const path = targetOf(file_path, call);
    if (path.endsWith(".ipynb") && /^(\d+\t)?# %% \[\w+] cell:/m.test(content.slice(0, 500))) {
      throw new ToolError(
        "invalid_arguments",
        "content is a read's view of a notebook, not its JSON. Change cells with notebook_edit.",
      );
    }
    const notes = checkForPastedRead(content);
    const result = await changeOne([path], args, call, async (stage) => {
      if (args.create_only) stage.requireAbsent(path, "To overwrite it, read it and omit create_only.");
      const existing = stage.read(path).type === "absent" ? Buffer.alloc(0) : sampleOf(path, stage.file(path));
      stage.requireBasis(path, { revision, encoding, replacesAll: true });
      const codec = codecFor(existing, encoding);
      const bytes = encodeWholeFile(content, args.line_endings, {
        existing,
        codec,
        encode: await loadEncoder(codec.name),
      });
      stage.put(path, fileEntry(bytes), { how: "written", codec });
    });
    return { ...result, notes: [...notes, ...result.notes] };
  },
  present: presentChange,
});
