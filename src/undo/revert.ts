// Stages the reverse of net changes, around what others have done since.
import { dirname } from "node:path";
import { alreadyExists } from "../commit/rename.ts";
import type { Stage } from "../commit/stage.ts";
import { ToolError } from "../errors.ts";
import {
  ABSENT,
  type Entry,
  identityOf,
  isSame,
  isTooLargeToEdit,
  modeOf,
  piecesOf,
  sizeOf,
  withBytes,
  withHash,
} from "../files/entry.ts";
import { tryStat } from "../files/lookup.ts";
import { codecOf, type FileChange } from "../history/change.ts";
import { isLostContent } from "../history/stored-contents.ts";
import { LIMITS } from "../limits.ts";
import { listed } from "../text/wording.ts";
import { secrecyOf } from "../workspace/paths/secrets.ts";
import { type NetChange, type Run, revertRuns } from "./net-change.ts";
import { argument } from "./select.ts";

export type FolderMove = Pick<FileChange, "oldPath" | "path">;

type ToMake = [net: NetChange, entry: Entry];

const outermostFirst = ([a]: ToMake, [b]: ToMake): number => (a.homePath < b.homePath ? -1 : 1);

/** A command may have linked a path to some other file. The link stays only if all its names go back to one content. */
function linkedToOthers(changes: NetChange[], stage: Stage): Set<string> {
  const linked = changes.flatMap(({ path, runs }) => {
    const stats = tryStat(stage.pathOnDisk(path) ?? "");
    const older = identityOf((runs[0] as Run).before);
    return stats?.isFile() && stats.nlink > 1
      ? { path, names: stats.nlink, key: `${stats.dev} ${stats.ino} ${older}` }
      : [];
  });
  const groups = Map.groupBy(linked, ({ key }) => key);
  return new Set(linked.filter(({ key, names }) => groups.get(key)?.length !== names).map(({ path }) => path));
}

export class Reverter {
  /** Past this, contents stay in the history until they are written, so that a whole project comes back in little memory. */
  #room = LIMITS.replaced_bytes;

  /** The paths whose file has other names, which must stay as they are. */
  #leavingLinks = new Set<string>();

  /**
   * With `force`, older contents come back whole, over whatever is there. `keepsLinks` is for the steps of tools, which
   * write to all the names of a file and make no new one.
   */
  constructor(
    private readonly stage: Stage,
    private readonly force: boolean,
    private readonly keepsLinks: boolean,
    private readonly isHostFile: (path: string) => boolean = () => false,
  ) {}

  moveBack({ oldPath, path }: FolderMove): void {
    const { stage } = this;
    if (stage.read(path).type !== "folder") throw this.#conflict([path], false);
    if (stage.pathOnDisk(path) === path) stage.call.workspace.roots.requireMovableFolder(path, oldPath);
    stage.move(path, oldPath, this.#nameIsTaken);
  }

  /**
   * One file may have taken another's name, so names are freed before they are filled: first come edits and deletions,
   * then moves, then the removal of folders, and last what has to be made again.
   */
  async revert(changes: NetChange[]): Promise<void> {
    const { stage } = this;
    const pace = (): unknown => stage.call.pace(changes.length, changes.length);
    const conflicts: string[] = [];
    const toMove: NetChange[] = [];
    const toEmpty: string[] = [];
    const toMake: ToMake[] = [];
    if (!this.keepsLinks) this.#leavingLinks = linkedToOthers(changes, stage);

    for (const [index, net] of changes.entries()) {
      await stage.call.pace(index, changes.length);
      const { homePath, path, runs } = net;
      const [{ before: first }, { after: last }] = [runs[0] as Run, runs.at(-1) as Run];
      if (homePath === path && runs.every(({ before, after }) => isSame(before, after))) continue;
      // Whatever is now where we deleted something is another file.
      const found = last.type === "absent" ? ABSENT : stage.read(path);
      // A folder that was made on the way may have gone since, in a step that stays, and its name be in other use.
      if (first.type === "absent" && last.type === "folder" && found.type !== "folder") continue;
      const changesContent = runs.some(({ before, after }) => identityOf(before) !== identityOf(after));
      const current = changesContent ? await withHash(found, stage.call.pace) : found;
      const restored = await this.#restored(net, current, changesContent);
      if (!restored && runs.some(({ after }) => after.type === "absent")) throw this.#taken(path);
      if (!restored) conflicts.push(path);
      // A folder that has taken the name of a moved file has other things in it than the one which that file replaced.
      else if (current.type === restored.type && (current.type !== "folder" || homePath === path)) {
        if (!isSame(current, restored)) this.#put(path, restored, net);
        if (homePath !== path && current.type !== "absent") toMove.push(net);
      } else {
        if (current.type === "folder") toEmpty.push(path);
        else if (current.type !== "absent") this.#put(path, ABSENT, net);
        if (restored.type !== "absent") toMake.push([net, restored]);
      }
    }
    if (conflicts.length > 0) throw this.#conflict(conflicts, stage.files.length + toMove.length + toMake.length > 0);

    const isFree = (path: string): boolean =>
      stage.read(path).type === "absent" && stage.read(dirname(path)).type === "folder";
    // A file can be renamed into a folder only once that is back.
    for (const [net, entry] of toMake.sort(outermostFirst)) {
      if (entry.type === "folder" && isFree(net.homePath)) this.#put(net.homePath, entry, net);
      await pace();
    }
    for (const net of toMove.toReversed()) {
      await pace();
      const { homePath, path } = net;
      const entry = stage.read(path);
      if (isFree(homePath) || isTooLargeToEdit(entry)) stage.move(path, homePath, this.#nameIsTaken);
      else {
        // Two files that have swapped names cannot both be renamed first, so this one is written again.
        this.#put(path, ABSENT, net);
        toMake.push([net, entry]);
      }
    }
    // A folder that others have put files in stays.
    await stage.deleteIfEmpty(toEmpty, "undone");
    const emptied = new Set(toEmpty);
    for (const [net, entry] of toMake.sort(outermostFirst)) {
      await pace();
      const there = await withHash(stage.read(net.homePath), stage.call.pace);
      // It may be back already, by someone's hand or an undo that was killed.
      const mustBeSame = this.force || emptied.has(net.homePath);
      if (identityOf(there) === identityOf(entry) && (!mustBeSame || isSame(there, entry))) continue;
      const isInTheWay = there.type === "folder" ? entry.type !== "folder" : there.type !== "absent" && !this.force;
      if (isInTheWay) throw this.#taken(net.homePath);
      this.#put(net.homePath, entry, net);
    }
  }

  /** What the path should hold instead of `current`. Undefined if that would lose someone else's work. */
  async #restored({ path, runs }: NetChange, current: Entry, changesContent: boolean): Promise<Entry | undefined> {
    const { before } = runs[0] as Run;
    if (this.force && (changesContent || current.type !== before.type)) return before;
    const restored = await revertRuns(runs, current, this.stage.call.pace).catch((error) => {
      throw isLostContent(error) ? this.#lost(path, true) : error;
    });
    return current.type === "absent" && restored?.type === "absent" && before.type !== "absent" ? undefined : restored;
  }

  #put(path: string, entry: Entry, { encoding, runs }: NetChange): void {
    const { stage } = this;
    const [before, after] = [stage.read(path), this.#loaded(path, entry)];
    const ignoresReadOnly = this.force || modeOf(before) === modeOf((runs.at(-1) as Run).after);
    stage.put(path, after, {
      how: "undone",
      withoutRead: true,
      ignoresReadOnly,
      leavesLinks: this.#leavingLinks.has(path),
      codec: codecOf({ before, after }, encoding),
    });
  }

  /** A content that stays stored is read through all the same, so that damage is found before anything is written. */
  #loaded(path: string, entry: Entry): Entry {
    if (entry.type !== "file" || entry.bytes) return entry;
    if (!entry.stored) throw this.#lost(path, false);
    try {
      const isNeeded = this.stage.read(path).type === "file" || secrecyOf(path);
      this.#room -= sizeOf(entry);
      const loaded = this.#room >= 0 || isNeeded ? withBytes(entry) : entry;
      if (loaded === entry) for (const _ of piecesOf(entry));
      return loaded;
    } catch (error) {
      throw isLostContent(error) ? this.#lost(path, false) : error;
    }
  }

  get #nameIsTaken(): string {
    const { call } = this.stage;
    const force = this.force ? "" : `, or add ${argument(call, "force")} to replace a file`;
    return `The undo needs that name. Move or delete what is there, narrow the undo with ${argument(call, "path")}${force}.`;
  }

  #taken(path: string): ToolError {
    return alreadyExists(path, this.stage.call.workspace.roots.show(path), this.#nameIsTaken);
  }

  #lost(path: string, isForMerge: boolean): ToolError {
    const { call } = this.stage;
    const what = isForMerge ? "has changed since, and the content needed to undo around that" : "had a content that";
    const nextStep = `Undo the other files with ${argument(call, "path")}${isForMerge ? `, or add ${argument(call, "force")}` : ""}.`;
    const message = `${call.workspace.roots.show(path)} ${what} is lost: it is damaged in the history, or was not kept. Nothing was written. ${nextStep}`;
    return new ToolError("nothing_to_undo", message, { path });
  }

  /** `hasOthers` is whether any other file could be taken back by itself. */
  #conflict(paths: string[], hasOthers: boolean): ToolError {
    const { call } = this.stage;
    const names = listed(paths.map((path) => call.workspace.roots.show(path)));
    // A diff leaves a host's files in the home folder out.
    const guide = paths.some(this.isHostFile)
      ? "filewright config HOST prints what it adds"
      : "diff shows what the steps did";
    const ways = [
      `Edit that back by hand (${guide})`,
      hasOthers && `undo the other files with ${argument(call, "path")}`,
      !this.force &&
        `add ${argument(call, "force")} to put back the older contents of all their files whole, which keeps what it replaces in the history`,
    ];
    const message = `Someone has since changed what those steps did to ${names}, and undoing would lose that work. Nothing was written. ${ways.filter(Boolean).join(", or ")}.`;
    return new ToolError("stale_revision", message, { path: paths[0], paths });
  }
}
