// The paths of a project that may differ from its copy. A watched tree finds them, and what it knows of each folder is
// stored as a listing, so that a new process has only to compare file times.
import { basename, dirname, sep } from "node:path";
import type { Entry } from "../files/entry.ts";
import { namesIn, orNothing, type Stats, tryStat } from "../files/lookup.ts";
import { TEMPORARY_NAME } from "../files/paths.ts";
import type { CompactSignature } from "../files/revision.ts";
import type { FileListener, KnownFile } from "../files/tree/file-table.ts";
import { type FolderTable, folderSignature, type SignedFolder } from "../files/tree/folder-table.ts";
import { type Lister, WatchedTree } from "../files/tree/watched-tree.ts";
import type { Copy, CopyState } from "../history/copy.ts";
import type { Project } from "../history/project.ts";
import type { Pace } from "../pace.ts";
import { hasPermission } from "../platform/file-system.ts";
import { hashOfJson } from "../platform/hash.ts";
import { numberFromEnv } from "../platform/runtime.ts";
import { compress, decompress } from "../platform/zstd.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { IgnoreRules } from "./ignore-rules.ts";

/** Rules that change while they are read cause another listing, but not for ever. */
const MAX_REFRESHES = 4;
const NOT_UTF8 = "Some paths here have names that are not UTF-8. They are not copied, so no undo brings them back.";
const [HEADER_NUMBERS, SIGNATURE_NUMBERS] = [2, 4];

type Listing = [folder: SignedFolder, names: string[], files: KnownFile[]];

function numbersOf({ ino, size, mtimeMs, ctimeMs }: CompactSignature): number[] {
  return [ino, size, mtimeMs, ctimeMs];
}

/** As doubles: the count of entries, the folder's mode, its signature and theirs. Then their names, between slashes. */
function encodeListing([[, signature], names, files]: Listing): Buffer | undefined {
  if (!signature) return undefined;
  const numbers = Float64Array.from([files.length, signature.mode, ...[signature, ...files].flatMap(numbersOf)]);
  return compress(Buffer.concat([new Uint8Array(numbers.buffer), Buffer.from(names.join("/"))]));
}

function decodeListing(folder: string, data: Uint8Array): Listing {
  const bytes = decompress(data);
  const count = bytes.readDoubleLE(0);
  const end = 8 * (HEADER_NUMBERS + SIGNATURE_NUMBERS * (count + 1));
  const view = new DataView(bytes.buffer, bytes.byteOffset, end);
  const recordAt = (path: string, index: number): KnownFile => {
    const at = 8 * (HEADER_NUMBERS + SIGNATURE_NUMBERS * index);
    const [ino, size] = [view.getFloat64(at, true), view.getFloat64(at + 8, true)];
    return { path, ino, size, mtimeMs: view.getFloat64(at + 16, true), ctimeMs: view.getFloat64(at + 24, true) };
  };
  const names = count > 0 ? bytes.toString("utf8", end).split("/") : [];
  const files = names.map((name, index) => recordAt(folder + sep + name, index + 1));
  return [[folder, { ...recordAt(folder, 0), mode: bytes.readDoubleLE(8) }], names, files];
}

export class ProjectTree implements Lister, FileListener<KnownFile> {
  /** The paths that have appeared, changed or gone since `save`. */
  readonly suspects = new Set<string>();
  /** The copy's state as of when this last agreed with it. */
  #state: CopyState;
  readonly #tree: WatchedTree<KnownFile>;
  readonly #rules: IgnoreRules;
  /** The folders whose own rules may have changed. */
  readonly #toReread = new Set<string>();
  /** Paths that may have become folders, or ceased to be. They keep their names, so their parents do not tell of that. */
  readonly #retyped = new Set<string>();
  /** The folders that the current refresh has listed, and those that have a stored listing. */
  readonly #listed = new Set<string>();
  readonly #stored = new Set<string>();
  #isOutdated = false;
  #isRestored = false;
  #isForgotten: (path: string) => boolean = () => false;
  #pace: Pace = () => undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly project: Project,
    state: CopyState,
  ) {
    const maxWatches = workspace.settings.singleCall
      ? 0
      : numberFromEnv("FILEWRIGHT_INDEX_WATCHES", Number.POSITIVE_INFINITY);
    const includes = (path: string): boolean => !path.endsWith(".tmp") || !TEMPORARY_NAME.test(basename(path));
    const pace: Pace = (done, total) => this.#pace(done, total);
    const options = {
      includes,
      lister: this,
      listener: this,
      holdsEveryKind: true,
      listsCheaply: true,
      maxWatches,
      pace,
    };
    this.#state = state;
    this.#tree = new WatchedTree(project.root, options);
    this.#rules = new IgnoreRules(project.root);
  }

  /** How many scans the copy had had when this last agreed with it. */
  get scans(): number {
    return this.#state.scans;
  }

  /** The sizes of all the entries, added up. */
  get size(): number {
    return this.#tree.files.under().reduce((sum, { size }) => sum + size, 0);
  }

  /** A process with other rules may have taken paths out of the copy that this one has. */
  isOf(project: Project, { id, rules }: CopyState): boolean {
    return project === this.project && id === this.#state.id && rules === this.#state.rules;
  }

  record(path: string): KnownFile | undefined {
    return this.#tree.files.get(path);
  }

  /** Whether what is in a folder is copied. */
  enters(folder: string): boolean {
    return this.#tree.folders.has(folder);
  }

  /** Whether what is in a folder is not to be copied. */
  leavesOut(folder: string): boolean {
    if (!hasPermission("read", folder)) return true;
    return folder !== this.project.root && (!!this.exclusionOf(folder, true) || this.#rules.ignores(folder));
  }

  /** Why a path is left out whatever the ignore files say, if it is. */
  exclusionOf(path: string, isFolder: boolean): "denied" | "skipped" | undefined {
    return this.#isForgotten(path) ? "denied" : this.workspace.roots.policy.exclusionFromCopy(path, isFolder);
  }

  isSecret(path: string, entry: Entry): boolean {
    return this.workspace.roots.policy.isSecret(path, { entry, ignoresAllowPath: true });
  }

  /** A hash of the rules that no change within the tree would tell of. */
  readRules(): string {
    const { roots, settings } = this.workspace;
    const own = settings.deny.length > 0 ? [settings.deny, roots.policy.fingerprint] : [];
    return hashOfJson([this.#rules.readTop(), this.project.forgotten, own]);
  }

  /** Adds to `suspects` all that has happened so far. */
  async refresh(rules: string, pace: Pace): Promise<void> {
    this.#pace = pace;
    this.#listed.clear();
    this.#isForgotten = this.project.forgottenTest();
    if (!this.#isRestored && this.#state.scans > 0) await this.#restore(this.project.copy);
    this.#isOutdated = this.#isRestored && rules !== this.#state.rules;
    this.#isRestored = true;
    for (let round = 0; round < MAX_REFRESHES && !(await this.#tree.refresh()); round++);
  }

  /** The new listings of the folders that have changed. */
  async newListings(): Promise<Map<string, Buffer | undefined>> {
    const folders = new Set<string>();
    for (const path of this.suspects)
      for (const each of [path, dirname(path)]) if (this.enters(each)) folders.add(each);
    const listings = new Map<string, Buffer | undefined>();
    for (const folder of [...folders].sort()) {
      listings.set(folder, encodeListing(this.#listingOf(folder)));
      await this.#pace(0, 1);
    }
    return listings;
  }

  /** Call it once the copy has taken in all of `suspects`. */
  save(listings: Map<string, Buffer | undefined>, state: CopyState): void {
    const { copy } = this.project;
    for (const [folder, data] of listings) {
      copy.setListing(folder, data);
      this.#stored.add(folder);
    }
    for (const folder of this.#stored)
      if (!this.enters(folder) && this.#stored.delete(folder)) copy.setListing(folder, undefined);
    copy.setState(state);
    this.#state = state;
    this.suspects.clear();
  }

  close(): void {
    this.#tree.close();
  }

  async list(tops: ReadonlySet<string>, folders: FolderTable): Promise<string[]> {
    const { root } = this.project;
    const enters = (folder: string): boolean => {
      // A folder can enter or leave the copy with no change to its own times.
      this.suspects.add(folder);
      return !!tryStat(folder)?.isDirectory() && !this.leavesOut(folder);
    };
    const reachable = [...tops].filter((path) => path === root || folders.has(dirname(path)));
    const listed = reachable.filter((path) => path !== root);
    for (const top of reachable) {
      for (const [folder, entries] of folders.walk(top, enters)) {
        this.#listed.add(folder);
        this.#rules.reread(folder);
        for (const { name } of entries) {
          listed.push(folder + sep + name);
          if (name.includes("\ufffd") && !tryStat(folder + sep + name)) this.workspace.history.notify(NOT_UTF8);
        }
        await this.#pace(0, 1);
      }
    }
    return listed;
  }

  noticeChange(path: string): boolean {
    return !TEMPORARY_NAME.test(basename(path));
  }

  outdatedFolders(): string[] {
    const { root } = this.project;
    const isOutdated = (folder: string): boolean => this.#rules.reread(folder) || !this.#listed.has(folder);
    const folders = [...this.#toReread].filter(
      (folder) => folder !== root && this.enters(folder) && isOutdated(folder),
    );
    for (const path of this.#retyped)
      if (this.enters(path) ? !tryStat(path)?.isDirectory() : !this.leavesOut(path)) folders.push(path);
    if (this.#isOutdated) folders.push(root);
    this.#retyped.clear();
    this.#isOutdated = false;
    this.#toReread.clear();
    return folders;
  }

  extraFiles(): Map<string, Stats> {
    return new Map();
  }

  created(file: KnownFile): KnownFile {
    if (file.path.endsWith(`${sep}.git`)) this.#toReread.add(dirname(file.path));
    return file;
  }

  changed({ path }: KnownFile, stats?: Stats): void {
    if (stats && stats.isDirectory() !== this.enters(path)) this.#retyped.add(path);
    this.suspects.add(path);
    if (path.endsWith(`${sep}.gitignore`)) this.#toReread.add(dirname(path));
  }

  removed(file: KnownFile): void {
    this.changed(this.created(file));
  }

  async #restore(copy: Copy): Promise<void> {
    const listings = orNothing(() => copy.listings.map(([folder, data]) => decodeListing(folder, data)));
    // They only save time. Without them, every path is looked at.
    if (!listings?.some(([[folder]]) => folder === this.project.root)) {
      this.#state = { ...this.#state, scans: 0 };
      return;
    }
    await this.#tree.restoreFolders(listings.map(([folder]) => folder));
    for (const [[folder], names, files] of listings) {
      this.#tree.files.restore(folder, names, files);
      this.#stored.add(folder);
      await this.#pace(0, 1);
    }
    this.#isRestored = true;
  }

  /** A folder's signature vouches for its list of names, so it counts only if the tree has every name that is there now. */
  #listingOf(folder: string): Listing {
    const [signature, files] = [folderSignature(folder), this.#tree.files.in(folder)];
    const names = files.map(({ path }) => path.slice(folder.length + 1));
    if (signature && !new Set(namesIn(folder)).isSubsetOf(new Set(names))) signature.ctimeMs = Number.NaN;
    return [[folder, signature], names, files];
  }
}
