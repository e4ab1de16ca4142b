// Recovery copies, in the form that docs/changes.md describes. Users may hold these, so that form only ever grows.
import { closeSync, copyFileSync, mkdirSync, openSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ToolError, toToolError } from "../errors.ts";
import { syncFile, syncFolder, writeAt } from "../platform/durability.ts";
import { randomHex } from "../platform/hash.ts";
import { isRunning } from "../platform/host.ts";
import { firstBytes } from "../text/characters.ts";
import { namesIn } from "./paths.ts";
import type { Change } from "./stage.ts";
import type { Workspace } from "./workspace.ts";

const FORMAT_VERSION = 1;
const MANIFEST = "manifest.json";
/** No write takes this long, so an older set belongs to no running process, even if its id has been reused. */
const ABANDONED_AFTER_MS = 60_000;

interface Manifest {
  version: number;
  created: string;
  /** `copy` is null where `path` did not exist before the change. */
  files: { path: string; copy: string | null }[];
}

async function save(path: string, content: Buffer | { copyOf: string }): Promise<void> {
  if ("copyOf" in content) copyFileSync(content.copyOf, path);
  const descriptor = openSync(path, "copyOf" in content ? "r+" : "wx", 0o600);
  try {
    if (!("copyOf" in content)) writeAt(descriptor, content, 0);
    await syncFile(descriptor, "copyOf" in content ? Number.POSITIVE_INFINITY : content.length);
  } finally {
    closeSync(descriptor);
  }
}

/** The copies for one commit. They are made only if asked for, and then once. */
export class Recovery {
  folder: string | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly changes: Change[],
  ) {}

  async saveCopies(): Promise<void> {
    if (this.folder) return;
    const created = new Date().toISOString();
    try {
      this.folder = join(
        this.workspace.stateFolder("recovery"),
        `${created.replace(/\W/g, "")}-${process.pid}-${randomHex(4)}`,
      );
      mkdirSync(this.folder, { mode: 0o700 });
      const manifest: Manifest = { version: FORMAT_VERSION, created, files: [] };
      for (const [index, { origin, path, before }] of this.changes.entries()) {
        if (before.type === "file") {
          const copy = `${index + 1}-${firstBytes(basename(origin), 200)}`;
          await save(join(this.folder, copy), before.bytes ?? { copyOf: origin });
          manifest.files.push({ path: origin, copy });
        }
        if (before.type === "absent" || origin !== path) manifest.files.push({ path, copy: null });
      }
      // Last, so that a set with a manifest is whole.
      await save(join(this.folder, MANIFEST), Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`));
      syncFolder(this.folder);
      syncFolder(dirname(this.folder));
    } catch (error) {
      const why = toToolError(error).message;
      throw new ToolError(
        "io_error",
        `This change needs a recovery copy first, which could not be saved in the state folder (--state-dir): ${why}`,
      );
    }
  }

  discard(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }
}

function describeSet(folder: string): string {
  const { files } = JSON.parse(readFileSync(join(folder, MANIFEST), "utf8")) as Manifest;
  const lines = files.map(
    ({ path, copy }) => `  ${path} ${copy ? `was saved as ${join(folder, copy)}` : "did not exist"}`,
  );
  return `A change was interrupted. Check these files, restore any with cp, then delete ${folder}:\n${lines.join("\n")}`;
}

/** Names the copies that dead processes have left. */
export function leftoverCopies({ settings }: Workspace): string[] {
  const parent = join(settings.stateDir, "recovery");
  return namesIn(parent).flatMap((name) => {
    const folder = join(parent, name);
    const pid = Number(/^\w+-(\d+)-\w+$/.exec(name)?.[1]);
    const stats = statSync(folder, { throwIfNoEntry: false });
    if (!pid || !stats) return [];
    if (pid !== process.pid && isRunning(pid) && Date.now() - stats.mtimeMs < ABANDONED_AFTER_MS) return [];
    try {
      return describeSet(folder);
    } catch {
      return `Recovery copies with no readable ${MANIFEST} are left in ${folder}. Without one, no file had been touched yet; delete the folder when you no longer need it.`;
    }
  });
}
