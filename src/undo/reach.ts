// What of the history a caller may see and take back, and what no one can, because it was not kept.
import { dirname } from "node:path";
import { type Entry, identityOf, sizeOf, withBytes } from "../files/entry.ts";
import { isTooWideForRoot, orNothing } from "../files/lookup.ts";
import { type FileChange, isMove } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import { CONFIG, type StepPart } from "../history/steps.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Access, Rule } from "../workspace/paths/policy.ts";
import { secrecyOf } from "../workspace/paths/secrets.ts";

type Sides = Pick<FileChange, "oldPath" | "path" | "before" | "after">;

const MAX_NAMED = 10;

/** A file may have become protected since its step, or have held a secret then. */
export function ruleAgainst(access: Access, { oldPath, path, before, after }: Sides, call: Call): Rule | undefined {
  const { policy } = call.workspace.roots;
  const { session } = call;
  const ruleAt = (at: string, entry: Entry): Rule | undefined => {
    if (access === "list" || !secrecyOf(at)) return policy.ruleAgainst(access, at, { session, entry });
    const then = policy.ruleAgainst(access, at, { session, entry: orNothing(() => withBytes(entry)) ?? entry });
    return then ?? (access === "write" ? policy.ruleAgainst(access, at, { session }) : undefined);
  };
  return ruleAt(oldPath, before) ?? ruleAt(path, after);
}

/**
 * Returns a test for a host's files in the home folder that `filewright config` has written, and the folders made for them.
 * They may hold tokens. Only `filewright undo` takes a change to them back, and it needs no root for that.
 */
export function hostFileTest({ steps, root }: Project, { workspace: { roots } }: Call): (path: string) => boolean {
  const isInHome = isTooWideForRoot(root);
  let written: Set<string> | undefined;
  return (path) => {
    if (!isInHome && roots.rootOf(path)) return false;
    written ??= new Set(
      [...steps.from(1, "ASC", ["tool = ?", CONFIG])]
        .flatMap((step) => steps.partsOf(step))
        .flatMap((part) => [part.path, ...(part.madeFolders ?? [])]),
    );
    return written.has(path);
  };
}

/**
 * The parts that the caller may not take back. If a command has renamed a protected file, the new one stays with its
 * folders, or it would be on the disk under neither name.
 */
export async function rulesAgainstUndo(project: Project, parts: StepPart[], call: Call): Promise<Map<StepPart, Rule>> {
  const isHostFile = hostFileTest(project, call);
  const rules = new Map<StepPart, Rule>();
  const [byContent, byFolder] = [new Map<string, Rule>(), new Map<string, Rule>()];
  for (const [index, part] of parts.entries()) {
    // A path that is only named, such as `.git`, is not written in any case.
    const rule: Rule | undefined =
      !call.isCommand && isHostFile(part.path)
        ? { name: "host" }
        : ruleAgainst(part.leftOut ? "list" : "write", part, call);
    if (rule) rules.set(part, rule);
    if (rule && part.after.type === "absent" && sizeOf(part.before) > 0) byContent.set(identityOf(part.before), rule);
    await call.pace(index, parts.length);
  }
  // A folder is made before what is in it.
  for (const part of parts.filter(({ before }) => before.type === "absent").reverse()) {
    const rule = rules.get(part) ?? byContent.get(identityOf(part.after)) ?? byFolder.get(part.path);
    if (rule) byFolder.set(dirname(part.path), rules.getOrInsert(part, rule));
  }
  return rules;
}

/** Whether the caller may know that this change was made. */
export function mayName(part: Sides, call: Call): boolean {
  const { roots } = call.workspace;
  return roots.canRead(part.path) && roots.canRead(part.oldPath) && !ruleAgainst("list", part, call);
}

/** Whether the history has only the path's name: the copy leaves it out, or its contents were forgotten or too large. */
export function isOnlyNamed(part: StepPart): boolean {
  const isUnknown = (entry: Entry): boolean => identityOf(entry) === "sha256:";
  return !!part.leftOut || (!isMove(part) && (isUnknown(part.before) || isUnknown(part.after)));
}

/** Whether a file has outgrown the copy, which still has what it held. Only `force` puts that back. */
export function hasOutgrown({ leftOut, before }: StepPart): boolean {
  return !!leftOut && before.type === "file" && !!before.stored;
}

/** The note on those of `parts` that are only named, if there are any. */
export function notesOnNotKept(parts: StepPart[], call: Call): string[] {
  const named = parts.filter((part) => isOnlyNamed(part) && mayName(part, call));
  const inWords = (part: StepPart): string => {
    const what = part.leftOut ?? (part.after.type === "absent" ? "vanished" : "changed");
    const older = hasOutgrown(part) ? "; a forced undo of that step brings back what it held" : "";
    return `${call.workspace.roots.show(part.path)} (${what}${older})`;
  };
  if (named.length === 0) return [];
  return [`Not kept in the history, so an undo leaves it: ${listed([...new Set(named.map(inWords))], MAX_NAMED)}.`];
}
