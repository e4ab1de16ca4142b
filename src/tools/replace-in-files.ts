import * as v from "valibot";
import { PREVIEW, totalsOf } from "../commit/replace/replace-result.ts";
import { commonFolder } from "../text/wording.ts";
import { filesLeftOut, MAX_FILES_LISTED } from "./core/brief-change.ts";
import { dryRunArgument, validateArgument } from "./core/change-tools.ts";
import { boolean, encodingArgument, literalText, oneOf, string } from "./core/schema.ts";
import { globArgument, pathArgument } from "./core/search-tools.ts";
import { defineTool } from "./core/tool.ts";

export const replaceInFiles = defineTool({
  name: "replace_in_files",
  description: `Replace or rename in all the files that grep sees, all or none. Do not search first: for files that you have not seen, you get a preview and a plan, to repeat the call with.
match: literal, word, regex ($1, \${name}), identifier (code only, not comments or strings), syntax (ast-grep: log($A, $$$REST)).`,
  schema: v.strictObject({
    pattern: literalText(),
    replacement: literalText(),
    match: v.optional(oneOf(["literal", "word", "regex", "identifier", "syntax"]), "literal"),
    path: pathArgument,
    glob: globArgument,
    type: v.optional(string()),
    ignore_case: v.optional(boolean()),
    multiline: v.optional(boolean()),
    encoding: encodingArgument,
    plan: v.optional(string()),
    dry_run: dryRunArgument,
    validate_syntax: validateArgument,
  }),
  readOnly: false,
  order: () => "change",
  async run(args, call) {
    if (args.match !== "regex") call.ignore(["multiline"], 'only for match "regex"');
    return (await import("../commit/replace/replace-in-files.ts")).replaceInFiles(args, call);
  },
  present(result, { roots }) {
    const { files, plan, step, dry_run } = result;
    if (dry_run) return `dry run: ${totalsOf(result)} | plan ${plan}\n${result[PREVIEW]}`.trimEnd();
    const lines = files.slice(0, MAX_FILES_LISTED).map(({ path, count }) => `${roots.show(path)}:${count}`);
    const folder = commonFolder(lines);
    return [
      [totalsOf(result), step && `step ${step}`, folder && `in ${folder}`].filter(Boolean).join(" | "),
      ...lines.map((line) => line.slice(folder.length)),
      ...filesLeftOut(files),
    ].join("\n");
  },
});
