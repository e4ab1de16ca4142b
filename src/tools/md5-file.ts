import * as v from "valibot";
import { checksum } from "../read/checksum.ts";
import { orderOfRead } from "./reading.ts";
import { string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const md5File: Tool = defineTool({
  name: "md5_file",
  description: "The MD5, size and revision of any file, binary too.",
  schema: v.strictObject({ file_path: v.optional(string("Omit for the last file used")) }),
  readOnly: true,
  order: orderOfRead,
  run: ({ file_path }, call) => checksum(file_path, call),
  present: ({ path, md5, size, revision }, { roots }) =>
    `${roots.show(path)} | ${revision} | md5 ${md5} | ${size} bytes`,
});
