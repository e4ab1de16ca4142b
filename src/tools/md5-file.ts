import * as v from "valibot";
import { checksum } from "../read/checksum.ts";
import { orderOfRead, readsRemoteAddresses } from "./core/read-tools.ts";
import { string } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

export const md5File = defineTool({
  name: "md5_file",
  title: "MD5",
  description: "The MD5, size and revision of any file, binary too.",
  schema: v.strictObject({ file_path: v.optional(string("Omit for the last file used")) }),
  readOnly: true,
  openWorld: readsRemoteAddresses,
  order: orderOfRead,
  paths: ({ file_path }) => [file_path],
  run: ({ file_path }, call) => checksum(file_path, call),
  present: ({ path, md5, size, revision }, { roots }) =>
    `${roots.show(path)} | ${revision} | md5 ${md5} | ${size} bytes`,
});
