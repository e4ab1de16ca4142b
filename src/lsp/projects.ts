// Which project a file belongs to.
import { dirname } from "node:path";

/** The folders that hold `path`, from its own up to `root`. */
export function foldersUpTo(root: string, path: string): string[] {
  const folder = dirname(path);
  return folder === root || folder === path ? [folder] : [folder, ...foldersUpTo(root, folder)];
}
