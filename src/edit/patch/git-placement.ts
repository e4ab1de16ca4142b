// Compares the place of a hunk that has line numbers with the one that `git apply` would give it.
//
// Git holds a hunk to the end of the file if no context follows its changes, and to the start if its header says line 1.
// That is how it notices a patch that is applied twice. Models leave out context and invent numbers, so we hold only
// diff programs to those rules, and otherwise say that git would differ.
import { ToolError } from "../../errors.ts";
import type { TextDocument } from "../document.ts";
import type { Paced } from "../paced.ts";
import { type FilePatch, type Hunk, startsFromNothing } from "./file-patch.ts";
import { HunkSide, lineCountOf } from "./hunk-side.ts";

function lacksContextAfter({ lines, lostContext, expectedAt }: Hunk): boolean {
  return expectedAt !== undefined && !lostContext && lines.at(-1)?.sign !== " ";
}

/** A diff with no context at all says nothing about the end of the file. */
export function endsFile(hunk: Hunk): boolean {
  return lacksContextAfter(hunk) && hunk.lines[0]?.sign === " ";
}

function appliedAlready(): ToolError {
  return new ToolError("no_match", "The file has its new lines already. Leave out what has been applied.");
}

/** Refuses a hunk that belongs at an edge of the file, if its old lines are not there and git's rule binds it. */
export function* requireEdges(hunk: Hunk, old: HunkSide, section: FilePatch, document: TextDocument): Paced<void> {
  if (hunk.expectedAt === undefined) return;
  const { fromGit, generated, wasEmpty } = section;
  const fresh = new HunkSide(document, hunk, "new");
  if (startsFromNothing(section) && document.lineCount > 0) {
    if ((wasEmpty || !fromGit) && fresh.placeAtEnd === 0 && fresh.isAt(0)) throw appliedAlready();
    if (wasEmpty) throw new ToolError("no_match", "It was made for an empty file, and this one is not. Read it again.");
  }
  if (!generated) return;
  if (hunk.expectedAt === 0 && hunk.lines.at(-1)?.sign === " " && !old.isAt(0) && fresh.isAt(0)) throw appliedAlready();
  if (!endsFile(hunk) || old.isAt(old.placeAtEnd)) return;
  if (fresh.isAt(fresh.placeAtEnd)) throw appliedAlready();
  if (!fromGit || !(yield* old.isAnywhere())) return;
  throw new ToolError(
    "no_match",
    "No context follows its changes, so it belongs at the end of the file, but more lines follow its old text. Add the next line as context.",
  );
}

/** A note, if git would not put the hunk at the line index `at`. */
export function* differenceFromGit(
  hunk: Hunk,
  old: HunkSide,
  at: number,
  document: TextDocument,
): Paced<string | undefined> {
  const { expectedAt, name } = hunk;
  if (expectedAt === undefined) return undefined;
  const placed = `${name} went at line ${at + 1}`;
  if (lacksContextAfter(hunk) && at + old.lines.length < lineCountOf(document)) {
    const twice = hunk.lines.every(({ sign }) => sign !== "-") && new HunkSide(document, hunk, "new").isAt(at);
    return `${placed}${twice ? ", which had its new lines already" : ""}. It ends without context, so git would allow it only at the end of the file.`;
  }
  if (at === expectedAt || old.lines.length === 0 || (lacksContextAfter(hunk) && expectedAt > 0)) return undefined;
  if (expectedAt === 0) return `${placed}. Git would allow it only at line 1, as its header says.`;
  const other = (yield* old.nearest(expectedAt)).at(-1) ?? at;
  return other === at ? undefined : `${placed}. It also matches at line ${other + 1}, which git would choose.`;
}
