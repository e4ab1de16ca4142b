import * as v from "valibot";
import { tail } from "../read/read.ts";
import { orderOfRead, presentRead, rawContent } from "./reading.ts";
import { encodingArgument, integer, string, styleArgument } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const tailFile: Tool = defineTool({
  name: "tail_file",
  description: "The last lines of a file of any size, shown as by read_file.",
  schema: v.strictObject({
    file_path: v.optional(string("Omit for the last file used")),
    lines: v.optional(integer("", 1), 20),
    style: styleArgument,
    encoding: encodingArgument,
  }),
  readOnly: true,
  order: orderOfRead,
  run: tail,
  present: presentRead,
  bare: rawContent,
});
