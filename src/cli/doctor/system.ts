// Checks that the tools work beside the root's files, and what this system and file system can promise there.
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { interruptedChangesNotice } from "../../commit/recovery-set.ts";
import { systemCode, ToolError } from "../../errors.ts";
import { exists, isTooWideForRoot, missingFoldersAbove, realPath } from "../../files/lookup.ts";
import { isWithin, temporaryIn } from "../../files/paths.ts";
import { DATABASE_FILE, Database, HistoryFailure } from "../../history/database.ts";
import { LIMITS, MIB } from "../../limits.ts";
import { hasPermission } from "../../platform/file-system.ts";
import { historyQuotaMib } from "../../platform/home.ts";
import { makeTemporaryFolder, probe } from "../../platform/probe.ts";
import { outputOf } from "../../platform/programs.ts";
import { fileSystemAt, system } from "../../platform/system.ts";
import { sizeInWords } from "../../text/wording.ts";
import type { Settings } from "../../workspace/settings.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { shownPath } from "../hosts/places.ts";
import { check, type Diagnosis, type DoctorCheck, failed, off, ok, warning } from "./check.ts";
import { runMainJob } from "./main-job.ts";

/** The name is one that the history's scans pass over, so a command that is running meanwhile records nothing of it. */
async function inTemporaryFolder<T>(
  parent: string,
  nextStep: string,
  work: (folder: string) => T,
): Promise<Awaited<T>> {
  const folder = temporaryIn(parent);
  using _ = await makeTemporaryFolder(folder).catch((error) => {
    throw new ToolError("io_error", `${parent} cannot be written (${systemCode(error)}). ${nextStep}`);
  });
  return await work(folder);
}

function promisesAt(folder: string): Diagnosis[] {
  const { locks, leases, swaps, events, ignoresCase } = probe(folder);
  const { isLocal } = fileSystemAt(folder);
  const isRemote = system.tellsFileSystemType && !isLocal;
  const writers = leases && isLocal;
  return [
    locks
      ? ok(`Locks keep filewright's processes apart${isRemote ? ", but only on this machine" : ""}.`)
      : failed("Locks do not hold here. Run one filewright at a time, or move the project to a local disk."),
    writers && swaps
      ? ok("A program that writes to a file during an edit is noticed, and loses nothing.")
      : warning("A program that writes to a file during an edit can go unnoticed. Do not edit a file that is in use."),
    events
      ? ok("Changes are watched, so searches and checkpoints read only what has changed.")
      : off("Changes cannot be watched here, so searches and checkpoints look at every file's time, which is slower."),
    ok(ignoresCase ? "Names ignore letter case: a.txt and A.txt are one file." : "a.txt and A.txt are two files."),
  ];
}

function checkFiles(settings: Settings): Promise<DoctorCheck[]> {
  const { readOnly, roots } = settings;
  const inRoot = async (folder: string): Promise<DoctorCheck[]> => [
    ...(await check("tools", async () => [await runMainJob(folder, settings)])),
    ...(await check("files", () =>
      readOnly ? [off("With --read-only, the tools were tried in the system's temporary folder.")] : promisesAt(folder),
    )),
  ];
  const nextStep = readOnly ? "Set TMPDIR to a folder that can." : "Make it writable, or use --read-only.";
  return inTemporaryFolder(readOnly ? realPath(tmpdir()) : roots[0], nextStep, inRoot).catch((error) =>
    check("tools", () => Promise.reject(error)),
  );
}

/** A new history is tried beside the real one, which is only opened. */
export async function historyOf({
  readOnly,
  keepsHistory,
  historyFolder,
  roots: [root],
}: Settings): Promise<Diagnosis> {
  if (readOnly) return off("With --read-only, there are no steps to keep.");
  if (!keepsHistory) return off("With --no-history, steps end with their process.");
  const [shown, file] = [shownPath(historyFolder), join(historyFolder, DATABASE_FILE)];
  const quota = historyQuotaMib() * MIB;
  const nextStep = "No step would outlast its process. Mend that, or name another folder with --state-dir.";
  try {
    if (exists(file) && !hasPermission("write", file)) return failed(`${file} is read-only. ${nextStep}`);
    const nearest = dirname(missingFoldersAbove(file)[0] ?? file);
    const blocking = missingFoldersAbove(file).find(exists);
    if (blocking) return failed(`${blocking} is not a folder. ${nextStep}`);
    await inTemporaryFolder(nearest, nextStep, (folder) => new Database(folder, quota).close());
    if (exists(file)) new Database(historyFolder, quota).close();
  } catch (error) {
    if (!(error instanceof HistoryFailure)) throw error;
    const aside = "The next change sets it aside and starts a new one; so does filewright checkpoint.";
    return failed(`${shown} is ${error.kind} (${error.reason}). ${error.kind === "damaged" ? aside : nextStep}`);
  }
  const kept = `Steps are kept in ${shown}, for ${LIMITS.history_days} days and within ${sizeInWords(quota)}.`;
  return isWithin(root, historyFolder) && !isTooWideForRoot(root)
    ? warning(`${kept} A command could delete that with the project. Name a folder outside it with --state-dir.`)
    : ok(kept);
}

function git(): Diagnosis {
  const version = outputOf("git", ["--version"], process.env, LIMITS.work_ms);
  return version
    ? ok(`${String(version).trim()} tells which files are tracked.`)
    : warning(
        "There is no git on the PATH, so tracked files that are ignored or look secret stay closed. Install git.",
      );
}

export async function checkSystem(workspace: Workspace): Promise<DoctorCheck[]> {
  return [
    ...(await checkFiles(workspace.settings)),
    ...(await check("history", async () => [
      await historyOf(workspace.settings),
      ...interruptedChangesNotice(workspace).map(warning),
    ])),
    ...(await check("git", () => [git()])),
  ];
}
