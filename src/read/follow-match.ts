import { LineTable, Relocator } from "../edit/relocate.ts";
import { asWholeLines } from "../edit/replacement.ts";
import { ToolError } from "../errors.ts";
import { UTF8 } from "../text/encoding.ts";
import { readWindow } from "../text/window.ts";
import type { Call } from "../workspace/call.ts";
import type { Match } from "../workspace/session/matches.ts";
import type { Content } from "./convert.ts";

async function currentLine(match: Match, { text }: Content, call: Call): Promise<number | undefined> {
  // A line is the same line whatever its ending.
  const linesOf = (bytes: Buffer): Promise<LineTable> => {
    const lines = asWholeLines(text.codec.decode(bytes).replace(/^\ufeff/, "")).replaceAll("\r\n", "\n");
    return LineTable.of(Buffer.from(lines), UTF8, call.pace);
  };
  const older = call.workspace.history.contents.get(match.revision);
  const current = text.bytes.whole;
  if (older && current) {
    const relocator = new Relocator(await linesOf(older), await linesOf(current), call.pace);
    return relocator.find(match.line, match.line + 1);
  }
  // Without both versions, only a line that is still in its place can be trusted, as in a log that has grown.
  const options = { style: "raw", column: 1, budget: Buffer.byteLength(match.text) + 4, pace: call.pace } as const;
  const { content } = await readWindow(text, [{ start: match.line, end: match.line }], options);
  return content.startsWith(match.text) ? match.line : undefined;
}

/** Finds the line that a search hit is on now, even if the file has changed since the search. */
export async function followMatch(match: Match, content: Content, call: Call): Promise<number> {
  const { revision } = content.resource;
  if (revision === match.revision) return match.line;
  const line = await currentLine(match, content, call);
  if (line === undefined) {
    const shown = call.workspace.roots.show(match.path);
    throw new ToolError(
      "stale_revision",
      `${shown} has changed since the search, and the hit's line (${match.line} then) is gone or cannot be told from others. Search again.`,
      { path: match.path, expected: match.revision, current: revision },
    );
  }
  content.notes.push(
    `The file has changed since the search; the hit was on line ${match.line} and is now on line ${line}.`,
  );
  return line;
}
