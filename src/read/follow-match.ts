import { Relocator } from "../edit/relocate.ts";
import { ToolError } from "../errors.ts";
import { splitLines, withoutEnding } from "../text/newlines.ts";
import { readWindow } from "../text/window.ts";
import type { Call } from "../workspace/call.ts";
import type { Match } from "../workspace/matches.ts";
import type { Content } from "./convert.ts";

async function presentLine(match: Match, { text }: Content, call: Call): Promise<number | undefined> {
  const linesOf = (bytes: Buffer): string[] =>
    splitLines(text.codec.decode(bytes).replace(/^\ufeff/, "")).map(withoutEnding);
  const then = call.workspace.history.contentOf(match.path, match.revision);
  const now = text.bytes.whole;
  if (then && now) {
    const index = new Relocator(linesOf(then), linesOf(now)).find(match.line - 1, match.line);
    return index === undefined ? undefined : index + 1;
  }
  // Without both versions, only a line that is still in its place can be trusted, as in a log that has grown.
  const options = { style: "raw", column: 1, budget: Buffer.byteLength(match.text) + 4, pace: call.pace } as const;
  const { content } = await readWindow(text, [{ start: match.line, end: match.line }], options);
  return content.startsWith(match.text) ? match.line : undefined;
}

/** The line that a search hit is on now. */
export async function followMatch(match: Match, content: Content, call: Call): Promise<number> {
  const { revision } = content.resource;
  if (revision === match.revision) return match.line;
  const line = await presentLine(match, content, call);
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
