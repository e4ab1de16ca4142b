// Says which folders git would ignore, with or without a repository. `.ignore` files are not read, because they hide
// tracked files from searches, and those must be copied.
import { dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { pathFrom } from "../files/paths.ts";
import { excludesOf, userExcludesFile } from "../search/repositories.ts";
import { textIfFile, type WorkTree, workTreeAt, workTreeOf } from "../workspace/paths/git.ts";

/** The texts of the ignore files that stand in a folder. Those of the folders above a repository do not apply in it. */
interface Level {
  folder: string;
  text: string;
  isTop: boolean;
}

function excludesText(tree: WorkTree | undefined): string {
  const files = [
    excludesOf(tree).file ?? userExcludesFile(),
    ...(tree ? [join(tree.commonFolder, "info/exclude")] : []),
  ];
  return files.map(textIfFile).join("\n");
}

function levelAt(folder: string, isTop = false): Level {
  const tree = workTreeAt(folder);
  const own = textIfFile(join(folder, ".gitignore")).replace(/^\ufeff/, "");
  return { folder, text: tree || isTop ? `${excludesText(tree)}\n${own}` : own, isTop: isTop || !!tree };
}

export class IgnoreRules {
  readonly #levels = new Map<string, Level>();
  readonly #matchers = new WeakMap<Level, Ignore>();

  constructor(private readonly root: string) {}

  /** Reads the rules that stand in the root and above it again. The result differs whenever they do. */
  readTop(): string {
    const { root } = this;
    const top = workTreeOf(root)?.top ?? root;
    const levels: Level[] = [];
    for (let folder = root; !levels.at(-1)?.isTop; folder = dirname(folder))
      levels.push(levelAt(folder, folder === top));
    for (const level of levels) this.#levels.set(level.folder, level);
    // A repository that ignores the root, as one of dotfiles may, has no say in it.
    if (root !== top && this.ignores(root)) {
      levels.splice(0, levels.length, levelAt(root, true));
      this.#levels.set(root, levels[0] as Level);
    }
    return JSON.stringify(levels);
  }

  /** Reads a folder's own rules again, and returns whether they may be others than those last used. */
  reread(folder: string): boolean {
    if (folder === this.root) return false;
    const [known, level] = [this.#levels.get(folder), levelAt(folder)];
    if (known?.text === level.text && known.isTop === level.isTop) return false;
    this.#levels.set(folder, level);
    return true;
  }

  /** For a folder below the root, or below the top of its repository. */
  ignores(path: string): boolean {
    for (let folder = dirname(path); ; folder = dirname(folder)) {
      const level = this.#levels.getOrInsertComputed(folder, () => levelAt(folder));
      const verdict = level.text.trim() ? this.#matcherOf(level).test(`${pathFrom(folder, path)}/`) : undefined;
      if (verdict?.ignored || verdict?.unignored || level.isTop) return !!verdict?.ignored;
    }
  }

  #matcherOf(level: Level): Ignore {
    return this.#matchers.getOrInsertComputed(level, ({ text }) =>
      ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
    );
  }
}
