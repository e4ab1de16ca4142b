// Lists the merge conflicts in a file or a folder, for the `conflicts` mode of a read.
import { detectFormat } from "../formats/registry.ts";
import { matchingFiles } from "../search/candidates.ts";
import { openFound, ShownFiles } from "../search/found-files.ts";
import { runSearch } from "../search/search.ts";
import { type Conflict, ConflictParser, parseConflicts, type Side } from "../text/conflict-markers.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { readLines } from "../text/line-reader.ts";
import { formatRanges } from "../text/ranges.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import { FolderPage } from "./folder-page.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";
import { type LineRow, pageResult, paginate, requestedRanges } from "./row-page.ts";

/** Finds the files that are worth parsing. */
const MAY_BE_MARKER = String.raw`^(?:<{7}|>{7}|\|{7}|={7}\s*$)`;
/** A folder's list leaves the rest to the file's own. */
const MAX_ROWS_PER_FILE = 20;

function describeSide(name: string, { start, end, label }: Side): string {
  return `${name} ${counted(end - start + 1, "line")}${label && ` (${label})`}`;
}

function rowOf(conflict: Conflict): LineRow & { conflict: Conflict } {
  const { start, end, ours, base, theirs } = conflict;
  const sides = [describeSide("ours", ours), base && describeSide("base", base), describeSide("theirs", theirs)];
  return { line: start, text: `conflict at lines ${start}-${end}: ${sides.filter(Boolean).join(", ")}`, conflict };
}

function countInWords(count: number): string {
  return count > 0 ? counted(count, "merge conflict") : "no merge conflicts";
}

export async function readConflicts(content: Content, request: ReadRequest, call: Call): Promise<ReadResult> {
  const { bytes, codec } = content.text;
  const parser = new ConflictParser(content.resource.name);
  const options = { skip: 0, keep: 1000, measure: true, pace: call.pace };
  for await (const lines of readLines(bytes, codec, codec.bomLength, options)) {
    for (const { text } of lines) parser.add(text);
  }
  const { conflicts, lineCount: total } = parser;
  const footer = `\nRead them with ${call.workspace.roots.show(content.origin)}${content.inner}:`;
  // A notebook's conflicts are in its own lines, which only `:raw` shows.
  const raw = detectFormat(bytes.read(0, HEAD_BYTES), content.resource.name) ? ":raw" : "";
  const page = paginate(conflicts.map(rowOf), requestedRanges(content, request, total), {
    total,
    limit: request.limit,
    budget: call.budget - Buffer.byteLength(footer + raw),
    extraBytes: ({ conflict }) => formatRanges([conflict]).length + 1,
  });
  const result = await pageResult("conflicts", content, page, call);
  const shown = page.rows.map(({ conflict }) => conflict);
  if (shown.length > 0) result.content += footer + formatRanges(shown) + raw;
  const strays = parser.describeStrays();
  if (conflicts.length > 0 || !strays) result.notes.push(`The file has ${countInWords(conflicts.length)}.`);
  if (strays) result.notes.push(strays);
  return { ...result, total_lines: total };
}

/** A selector that reads the file's conflicts, then a line for each of them and one for stray markers. */
function describeFile(name: string, parser: ConflictParser): string {
  const shown = parser.conflicts.slice(0, MAX_ROWS_PER_FILE);
  const more = parser.conflicts.length - shown.length;
  const lines = [
    shown.length > 0 ? `${name}:${formatRanges(shown)}` : name,
    ...shown.map(rowOf).map(({ line, text }) => `${line}\t${text}`),
    more > 0 && `${name}:conflicts lists ${more} more.`,
    parser.describeStrays(),
  ];
  return lines.filter(Boolean).join("\n");
}

export function readFolderConflicts(located: LocatedFolder, request: ReadRequest, call: Call): Promise<ReadResult> {
  const { roots } = call.workspace;
  return runSearch({ path: located.folder, encoding: request.encoding }, call, async (search) => {
    const page = new FolderPage(located, request, call);
    const shown = new ShownFiles(search);
    const unopened: string[] = [];
    let [files, conflicts] = [0, 0];
    const paths = await matchingFiles(search, { source: MAY_BE_MARKER });
    for (const [index, path] of paths.entries()) {
      await call.pace(index, paths.length);
      const file = openFound(path, search);
      if (!file) unopened.push(roots.show(path));
      const parser = parseConflicts(path, file?.lines.text ?? "");
      if (!file || (parser.conflicts.length === 0 && !parser.describeStrays())) continue;
      conflicts += parser.conflicts.length;
      if (++files >= page.first && page.add(describeFile(roots.show(path), parser)))
        shown.add(file, [], parser.conflicts);
    }
    const result = page.result("conflicts", files);
    if (conflicts > 0 || files === 0) result.notes.push(`The folder has ${countInWords(conflicts)}.`);
    if (unopened.length > 0) result.notes.push(`These may have conflicts too; ask for each: ${listed(unopened)}.`);
    return result;
  });
}
