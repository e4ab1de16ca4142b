// Brings the copy up to date with the disk, and gives a step the changes that this finds. A scan may be killed at any moment:
// each transaction stores contents, parts and rows of the copy together, and the listings come last.
import { dirname } from "node:path";
import { systemCode } from "../errors.ts";
import { type FileEntry, fileEntry, readEntry } from "../files/entry.ts";
import { lstatIfPresent, orNothing, type Stats, tryStat } from "../files/lookup.ts";
import { readFileInto } from "../files/open-file.ts";
import { isWithin } from "../files/paths.ts";
import { isUnchanged } from "../files/revision.ts";
import {
  ABSENT_ROW,
  type CopyRow,
  type CopyState,
  DENIED,
  isLeftOut,
  isSameRow,
  partBetween,
  skipped,
  unkept,
} from "../history/copy.ts";
import { ROW_BYTES } from "../history/database.ts";
import type { Project } from "../history/project.ts";
import { dropCopy, makeRoom } from "../history/retention.ts";
import type { Head, Step } from "../history/steps.ts";
import { pack, totalSize } from "../history/stored-contents.ts";
import { LIMITS } from "../limits.ts";
import type { Pace } from "../pace.ts";
import { hasPermission } from "../platform/file-system.ts";
import { randomHex } from "../platform/hash.ts";
import { collectGarbage } from "../platform/runtime.ts";
import { sizeInWords } from "../text/wording.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { ProjectTree } from "./project-tree.ts";

const MAX_READS = 4;
const BATCHES_PER_COLLECTION = 4;
const RETRY_ABANDONED_MS = 3_600_000;

/** A file that has been read. Its bytes last only until the next is. `data` is its packed content, unless that is stored. */
interface FoundFile {
  file: FileEntry;
  stats: Stats;
  data?: Buffer[];
  isSecret?: boolean;
}

type Found = CopyRow | FoundFile;

function bytesToStore(found: Found): number {
  return ROW_BYTES + ("file" in found ? totalSize(found.data ?? []) : 0);
}

class TooLarge extends Error {}

class Scan {
  readonly #isFirst: boolean;
  /** The folders that enter the copy. Until their rows are written, what is found in them counts as entering too. */
  readonly #entering = new Map<string, CopyRow>();
  /** The values of the left-out paths that have gone. */
  readonly #vanished = new Set<CopyRow["value"]>();
  readonly #covered = new Map<string, boolean>();
  readonly #realFolders = new Map<string, boolean>();
  #buffer = Buffer.allocUnsafeSlow(0);
  #added = 0;
  #allowance: number | undefined;

  constructor(
    private readonly project: Project,
    private readonly tree: ProjectTree,
    private readonly state: CopyState,
    private readonly step: Step,
  ) {
    this.#isFirst = state.scans === 0;
  }

  /** What has gone comes first, innermost first. So each part can be taken back in the reverse order. */
  async run(suspects: Iterable<string>, finished: CopyState, pace: Pace): Promise<void> {
    const { project, tree } = this;
    const { database } = project;
    const { gone = [], present = [] } = Object.groupBy(suspects, (path) => (this.#isInTree(path) ? "present" : "gone"));
    const paths = [...gone.sort().reverse(), ...present.sort()];
    // Other steps must not make room for a copy that is then abandoned.
    if (this.#isFirst && Math.min(tree.size, database.quota / 2) > database.room) {
      for (const path of paths) {
        this.#look(path);
        await pace(0, 100);
      }
      this.#added = 0;
    }
    const batch = new Map<string, Found>();
    let [size, batches] = [0, 0];
    for (const [index, path] of paths.entries()) {
      size += bytesToStore(batch.getOrInsert(path, this.#look(path)));
      if (size > database.batchBytes) {
        this.#write(batch);
        batch.clear();
        size = 0;
        // A batch outlives the young collections, and the runtime would let hundreds of megabytes of them pile up.
        if (++batches % BATCHES_PER_COLLECTION === 0) collectGarbage();
      }
      await pace(Math.floor((100 * index) / paths.length), 100);
    }
    const listings = await tree.newListings();
    this.#write(batch, () => {
      for (const [path, row] of this.#entering) project.copy.set(path, row, finished.scans);
      tree.save(listings, finished);
    });
  }

  #isInTree(path: string): boolean {
    return path === this.project.root ? this.tree.enters(path) : this.tree.record(path) !== undefined;
  }

  /** A symlink that has taken a folder's place must not be followed to other files. */
  #isRealFolder(folder: string): boolean {
    const isReal = (): boolean =>
      (folder === this.project.root || this.#isRealFolder(dirname(folder))) && !!lstatIfPresent(folder)?.isDirectory();
    return this.tree.enters(folder) || this.#realFolders.getOrInsertComputed(folder, isReal);
  }

  /** What is replaced while it is looked at can seem unreadable, and must not be left out for that. */
  #look(path: string): Found {
    for (let looks = 1; ; looks++) {
      const first = tryStat(path);
      const found = this.#lookOnce(path);
      if ("file" in found || (found.type !== "file" && !isLeftOut(found))) return found;
      const last = tryStat(path);
      const isSteady = first?.ino === last?.ino && first?.ctimeMs === last?.ctimeMs && first?.mode === last?.mode;
      if (isSteady || looks === MAX_READS) return found;
    }
  }

  #lookOnce(path: string): Found {
    const { tree, project } = this;
    this.#spend(ROW_BYTES);
    try {
      const isReachable = path === project.root || this.#isRealFolder(dirname(path));
      const stats = isReachable ? tryStat(path) : undefined;
      const exclusion =
        path === project.root ? undefined : tree.exclusionOf(path, stats?.isDirectory() ?? this.#wasFolder(path));
      if (exclusion === "denied") return stats ? { ...skipped(stats), type: "denied" } : DENIED;
      // This throws if the path is only out of our reach.
      if (!stats) return isReachable && lstatIfPresent(path) ? DENIED : ABSENT_ROW;
      if (exclusion) return skipped(stats);
      if (stats.isFile()) return this.#lookAtFile(path, stats);
      if (stats.isDirectory() && !tree.enters(path) && !hasPermission("read", path)) return unkept(stats);
      // A folder may have come since the tree was refreshed.
      const isCopied = stats.isDirectory() ? tree.enters(path) || !tree.leavesOut(path) : stats.isSymbolicLink();
      if (!isCopied) return skipped(stats);
      const entry = readEntry(path, path);
      // A target that is not UTF-8 would come back as another.
      return entry.type === "symlink" && entry.target.includes("\ufffd") ? unkept(stats) : project.rowOf(entry);
    } catch (error) {
      if (!systemCode(error)) throw error;
      return DENIED;
    }
  }

  #wasFolder(path: string): boolean {
    const type = this.project.copy.get(path)?.type;
    return type === "folder" || type === "skipped";
  }

  /** Reads it again if it was written meanwhile. One that never rests is taken as it comes, and the next scan looks again. */
  #read(path: string, before: Stats, reads = 1): FoundFile | undefined {
    if (before.size > LIMITS.edit_bytes) return undefined;
    if (before.size > this.#buffer.length)
      this.#buffer = Buffer.allocUnsafeSlow(Math.min(2 * before.size, LIMITS.edit_bytes));
    const { bytes, stats } = orNothing(() => readFileInto(path, this.#buffer.subarray(0, before.size))) ?? {};
    if (!bytes || !stats?.isFile()) return undefined;
    const isSteady = isUnchanged(before, stats) || reads === MAX_READS;
    return isSteady ? { file: fileEntry(bytes, stats.mode & 0o7777), stats } : this.#read(path, stats, reads + 1);
  }

  #lookAtFile(path: string, stats: Stats): Found {
    const found = this.#read(path, stats);
    if (!found) return tryStat(path) ? unkept(stats) : ABSENT_ROW;
    found.isSecret = this.tree.isSecret(path, found.file);
    if (this.project.contents.idIfStored(found.file)) return found;
    const data = pack(found.file);
    return this.#spend(totalSize(data)) ? { ...found, data } : unkept(stats);
  }

  /** The copy may take half of the quota, so that steps always have room. Small additions are not worth the count. */
  #spend(bytes: number): boolean {
    const { database, copy } = this.project;
    const [half, added] = [database.quota / 2, this.#added + bytes];
    if (this.#isFirst && added > half) throw new TooLarge();
    if (!this.#isFirst && added > database.quota / 64) {
      this.#allowance ??= this.tree.size <= half ? half : half - copy.storedBytes;
      if (added > this.#allowance) return false;
    }
    this.#added = added;
    return true;
  }

  #write(batch: Map<string, Found>, finish?: () => void): void {
    const { database, contents } = this.project;
    const size = batch.values().reduce((sum, found) => sum + bytesToStore(found), 0);
    const hasRoom = makeRoom(database, size);
    if (!hasRoom && this.#isFirst) throw new TooLarge();
    const rowOf = (path: string, { file, stats, data, isSecret }: FoundFile): CopyRow => {
      const value = data && hasRoom ? contents.put(file, data) : contents.idIfStored(file);
      if (isSecret) contents.setSecret(file, true);
      if (value) return { type: "file", mode: file.mode ?? null, value, uid: stats.uid, gid: stats.gid };
      if (data) return unkept(stats);
      // Making room has swept a content that was stored when the file was read.
      const again = this.#look(path);
      return "file" in again ? rowOf(path, again) : again;
    };
    database.transaction(() => {
      for (const [path, found] of batch) {
        if ("file" in found) this.#takeIn(path, rowOf(path, found), unkept(found.stats));
        else this.#takeIn(path, found);
      }
      finish?.();
    });
  }

  /** What was left out and has been renamed only enters the copy, or an undo would delete what it never had. */
  #renamedRow(path: string): CopyRow | undefined {
    const stats = this.#vanished.size > 0 ? tryStat(path) : undefined;
    if (!stats || !this.#vanished.has(skipped(stats).value)) return undefined;
    this.project.copy.set(path, DENIED, this.state.scans + 1);
    return DENIED;
  }

  /** `asUnkept` is the row that a file would have had if it had been left out. */
  #takeIn(path: string, found: CopyRow, asUnkept: CopyRow = found): void {
    const { project, tree, state } = this;
    const { copy, steps, root } = project;
    const folder = dirname(path);
    const row = copy.get(path) ?? this.#renamedRow(path);
    // The copy stays a tree, even if the folder went after the tree was refreshed.
    if (row?.type === "folder" && found.type !== "folder" && !isLeftOut(found) && path !== root)
      for (const inner of copy.pathsUnder(path).sort().reverse()) this.#takeIn(inner, ABSENT_ROW);
    const isGone = found.type === "absent" || (found.type === "denied" && !this.#isInTree(path));
    if (isGone && isLeftOut(row)) this.#vanished.add(row.value);
    const isCovered = !this.#isFirst && this.#covered.getOrInsertComputed(folder, () => copy.covers(folder));
    const known = row ?? (isCovered || (path === root && !this.#isFirst) ? ABSENT_ROW : undefined);
    const part = known && !isSameRow(known, asUnkept) && partBetween(path, known, found);
    if (part) steps.addPart(this.step, part);
    const isListed = path === root || tree.enters(folder);
    // A part must have its row, even if its folder came after the tree was refreshed, or the next scan would add it again.
    if (isGone || (!isListed && !part)) return row && copy.delete(path);
    if (isLeftOut(row) && found.type === "folder") return void (tree.enters(path) && this.#entering.set(path, found));
    // It came after the tree was refreshed, which would therefore not notice it going.
    if (!this.#isInTree(path)) copy.set(path, found, state.scans + 2);
    else if (!row || !isSameRow(row, found)) copy.set(path, found, this.#isFirst ? 0 : state.scans + 1);
  }
}

/** A running server keeps its tree from scan to scan. */
const keptTreeOf = perWorkspace(() => ({
  tree: undefined as ProjectTree | undefined,
  close(): void {
    this.tree?.close();
    this.tree = undefined;
  },
}));

export interface ScanOptions {
  workspace: Workspace;
  head: Head | undefined;
  pace: Pace;
  /** Whether to try a first copy that has been abandoned, though nothing suggests that it would fit now. */
  insists?: boolean;
}

/** The caller holds the project's lock, and `step` is open. */
export async function scan(
  project: Project,
  step: Step,
  { workspace, head, pace, insists }: ScanOptions,
): Promise<void> {
  const { database, copy, root } = project;
  const state: CopyState = copy.state ?? { id: randomHex(16), scans: 0 };
  const kept = keptTreeOf(workspace);
  if (!kept.tree?.isOf(project, state)) kept.close();
  kept.tree ??= new ProjectTree(workspace, project, state);
  const { tree } = kept;
  const rules = tree.readRules();
  const attempt = `${rules} ${database.quota} ${Math.floor(Date.now() / RETRY_ABANDONED_MS)}`;
  const tooLarge = `This project's files would take over half of the history's ${sizeInWords(database.quota)}, so they are not copied, and what commands change cannot be undone. Put large folders in .gitignore, or raise FILEWRIGHT_HISTORY_MIB.`;
  if (state.abandoned === attempt && !insists) return workspace.history.notify(tooLarge);
  await tree.refresh(rules, pace);
  const denied = rules === state.rules ? [] : [...copy.deniedPaths, ...project.forgotten];
  const recorded = [...copy.pathsSince(tree.scans), ...denied].filter((path) => isWithin(root, path));
  try {
    const finished = { id: state.id, scans: state.scans + 1, rules, head };
    await new Scan(project, tree, state, step).run(new Set([root, ...tree.suspects, ...recorded]), finished, pace);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    kept.close();
    database.transaction(() => {
      dropCopy(database, project.id);
      copy.setState({ id: state.id, scans: 0, abandoned: attempt });
      project.contents.sweep();
    });
    database.shrink();
    workspace.history.notify(tooLarge);
  }
  if (state.scans === 0) database.shrink();
}
