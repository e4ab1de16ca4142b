// An archive can be used whole, by moving it or by searching its raw bytes. Neither may get round a member's rule.
import { basename } from "node:path";
import { ToolError, toToolError } from "../../errors.ts";
import { openFile } from "../../files/open-file.ts";
import { isTar } from "../../text/binary.ts";
import { HEAD_BYTES } from "../../text/encoding.ts";
import type { Call } from "../../workspace/call.ts";
import { type Rule, refusal } from "../../workspace/paths/policy.ts";
import type { Resource } from "../format.ts";
import { runJob } from "../run-job.ts";
import { ARCHIVE_NAME, compressionOf, is7zOrRar, isZip } from "../signatures.ts";
import { contentName, listTar } from "./archive.ts";

/** For each member, the name that it has if the archive is at a given path. Only a compressed file's depends on that. */
type MemberNames = (path: string) => string[];

async function memberNames(archive: Resource, call: Call): Promise<MemberNames> {
  const head = archive.bytes.read(0, HEAD_BYTES);
  const job = isZip(head) ? "zipEntries" : is7zOrRar(head) && "libarchiveEntries";
  const isTarLike = isTar(head) || compressionOf(head);
  const entries = isTarLike ? await listTar(archive, "", call) : job ? await runJob(job, archive, undefined, call) : [];
  if (entries instanceof Uint8Array) return (path) => [contentName(basename(path))];
  return () => entries.filter(({ type }) => type !== "folder").map(({ name }) => name);
}

/** The names of a file's members. One that is no archive has none. */
async function namesInFile(path: string, call: Call): Promise<MemberNames> {
  const file = openFile(path);
  try {
    return await memberNames({ path, name: basename(path), bytes: file.bytes, revision: file.revision, file }, call);
  } catch (error) {
    if (["cancelled", "timeout"].includes(toToolError(error).code)) throw error;
    // What cannot be listed cannot be read by a member's name either.
    return () => [];
  } finally {
    file.close();
  }
}

/** The rule against each member, if the archive stood at `place`. */
function rulesAt(place: string, names: MemberNames, call: Call): (Rule | undefined)[] {
  return names(place).map((name) => call.workspace.roots.policy.ruleAgainstOpening(place, name));
}

/** Refuses a search of an archive's raw bytes, if those might hold a protected member as it is. */
export async function checkRawSearch(path: string, call: Call): Promise<void> {
  const { roots } = call.workspace;
  const names = await namesInFile(path, call);
  const subject = `Read the members of ${roots.show(path)} one by one, as one of them`;
  const rule = rulesAt(path, names, call).find(Boolean);
  if (rule) throw roots.refusal(rule, path, subject);
  if (names(path).some((name) => ARCHIVE_NAME.test(name)))
    throw new ToolError("denied", `${subject} is an archive, which may hold a protected file.`);
}

/** Refuses to move or copy an archive to where a member that is now protected could be read. */
export async function checkMembersStayProtected(from: string, to: string, call: Call): Promise<void> {
  const { roots } = call.workspace;
  if (!roots.policy.mayOpenMembers(from, to)) return;
  const names = await namesInFile(from, call);
  const after = rulesAt(to, names, call);
  const rule = rulesAt(from, names, call).find((each, index) => each && !after[index]);
  if (rule)
    throw refusal(`${roots.show(from)} cannot go to ${roots.show(to)}: it has a member which`, rule).about(from);
}
