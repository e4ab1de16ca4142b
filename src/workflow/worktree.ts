import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { systemCode, ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** A checkout runs the repository's hooks, which may hang. */
const GIT_TIMEOUT_MS = 600_000;
/** Git fails, and does not wait, when another git holds one of its locks. */
const oneAtATime = pLimit(1);

async function git(cwd: string, ...args: string[]): Promise<string> {
  const options = { cwd, timeout: GIT_TIMEOUT_MS, windowsHide: true };
  const { stdout } = await oneAtATime(() => promisify(execFile)("git", args, options));
  return stdout.replace(/\n$/, "");
}

function gitErrorMessage(error: unknown): string {
  if (systemCode(error) === "ENOENT") return "git is not on the PATH";
  const { stderr, message } = error as Error & { stderr?: string };
  return clip((stderr || message).trim(), 300);
}

/** A status that changes after a commit, a checkout, or a change to any file, including an ignored one. */
function gitStatus(path: string): Promise<string> {
  return git(path, "status", "--porcelain=v2", "--branch", "--untracked-files=normal", "--ignored");
}

/** A checkout of the first root's HEAD, on a branch of its own, in the state folder. */
export class Worktree {
  private constructor(
    readonly path: string,
    readonly branch: string,
    /** The worktree's counterpart of the first root, which may be a sub-folder of its repository. */
    readonly cwd: string,
    private readonly root: string,
    private readonly initialStatus: string,
  ) {}

  static async create(name: string, workspace: Workspace): Promise<Worktree> {
    const root = workspace.roots.first;
    const prefix = await git(root, "rev-parse", "--verify", "HEAD")
      .then(() => git(root, "rev-parse", "--show-prefix"))
      .catch((error) => {
        const message = `A worktree needs the first root to be in a git repository with a commit (${gitErrorMessage(error)}). Omit isolation.`;
        throw new ToolError("unsupported", message);
      });
    const path = join(workspace.stateFolder("worktrees"), name);
    const branch = `filewright/${name}`;
    try {
      await git(root, "worktree", "add", "--quiet", "--no-track", "-b", branch, path, "HEAD");
      const cwd = resolve(path, prefix);
      mkdirSync(cwd, { recursive: true });
      return new Worktree(path, branch, cwd, root, await gitStatus(path));
    } catch (error) {
      await git(root, "worktree", "remove", "--force", path).catch(() => {});
      await git(root, "branch", "-D", branch).catch(() => {});
      const message = `git could not make a worktree (${gitErrorMessage(error)}). Mend that, or omit isolation.`;
      throw new ToolError("io_error", message);
    }
  }

  /** Removes the worktree and its branch if nothing changed, and returns whether it did. If git fails, both stay. */
  async removeIfUnchanged(): Promise<boolean> {
    try {
      if ((await gitStatus(this.path)) !== this.initialStatus) return false;
      await git(this.root, "worktree", "remove", this.path);
    } catch {
      return false;
    }
    await git(this.root, "branch", "-D", this.branch).catch(() => {});
    return true;
  }
}
