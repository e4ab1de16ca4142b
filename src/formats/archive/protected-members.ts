// An archive can be used whole, by moving it or by searching its raw bytes. Neither may get round a member's rule.
import { basename } from "node:path";
import { toToolError } from "../../errors.ts";
import { HEAD_BYTES } from "../../text/encoding.ts";
import type { Call } from "../../workspace/call.ts";
import { openFile } from "../../workspace/files/open-file.ts";
import type { Rule } from "../../workspace/paths/policy.ts";
import { refusal } from "../../workspace/paths/refusal.ts";
import type { Resource } from "../format.ts";
import { runJob } from "../run-job.ts";
import { compressionOf, is7zOrRar, isTar, isZip } from "../signatures.ts";
import { contentName, listTar } from "./archive.ts";

/** For each member, the name that it has if the archive is at a given path. Only a compressed file's depends on that. */
type Names = (path: string) => string[];

async function namesIn(archive: Resource, call: Call): Promise<Names> {
  const head = archive.bytes.read(0, HEAD_BYTES);
  const job = isZip(head) ? "zipEntries" : is7zOrRar(head) && "libarchiveEntries";
  const isTarLike = isTar(head) || compressionOf(head);
  const entries = isTarLike ? await listTar(archive, "", call) : job ? await runJob(job, archive, undefined, call) : [];
  if (entries instanceof Uint8Array) return (path) => [contentName(basename(path))];
  return () => entries.filter(({ type }) => type !== "folder").map(({ name }) => name);
}

/** The rule against each member of the file at `path`, if that stood at each of `places`. Most files have no members. */
async function rulesIn(path: string, places: string[], call: Call): Promise<(Rule | undefined)[][]> {
  const { policy } = call.workspace.roots;
  const file = openFile(path);
  try {
    const archive = { path, name: basename(path), bytes: file.bytes, revision: file.revision, file };
    const names = await namesIn(archive, call).catch((error): Names => {
      if (["cancelled", "timeout"].includes(toToolError(error).code)) throw error;
      // What cannot be listed cannot be read by a member's name either.
      return () => [];
    });
    return places.map((place) => names(place).map((name) => policy.ruleAgainstOpening(place, name)));
  } finally {
    file.close();
  }
}

/** The rule that protects some member of the archive at `path`. */
export async function ruleWithin(path: string, call: Call): Promise<Rule | undefined> {
  return (await rulesIn(path, [path], call)).flat().find(Boolean);
}

/** Refuses to move or copy an archive to where a member that is now protected could be read. */
export async function checkMembersStayProtected(from: string, to: string, call: Call): Promise<void> {
  const { roots } = call.workspace;
  if (!roots.policy.mayOpenMembers(from, to)) return;
  const [before = [], after = []] = await rulesIn(from, [from, to], call);
  const rule = before.find((each, index) => each && !after[index]);
  if (rule)
    throw refusal(`${roots.show(from)} cannot go to ${roots.show(to)}: it has a member which`, rule).about(from);
}
