import * as v from "valibot";
import { tail } from "../read/read.ts";
import {
  orderOfRead,
  presentRead,
  rawContent,
  readsRemoteAddresses,
  reportRead,
  showOptionsFor,
} from "./core/read-tools.ts";
import { encodingArgument, integer, string, styleArgument } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

export const tailFile = defineTool({
  name: "tail_file",
  description: "The last lines of a file of any size, shown as by read_file.",
  schema: v.strictObject({
    file_path: v.optional(string("Omit for the last file used")),
    lines: v.optional(integer("", 1), 20),
    style: styleArgument,
    encoding: encodingArgument,
  }),
  readOnly: true,
  openWorld: readsRemoteAddresses,
  order: orderOfRead,
  paths: ({ file_path }) => [file_path],
  run: (args, call) => tail({ ...args, ...showOptionsFor(call.reader) }, call),
  present: presentRead,
  report: reportRead,
  bare: rawContent,
});
