// Finds the file, folder or remote resource that an address names, and opens it.
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, realPath } from "../files/lookup.ts";
import { openFile, requireRegularFile } from "../files/open-file.ts";
import { isWithin } from "../files/paths.ts";
import { headOf } from "../files/peek.ts";
import { detectFormat, PDF } from "../formats/registry.ts";
import { imageTypeOf } from "../formats/signatures.ts";
import { type Address, formatAddress, parseAddress, possibleSplits } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import { lookAlike, notFound } from "../workspace/paths/not-found.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Session } from "../workspace/session/session.ts";
import { type Located, schemeNamed } from "./schemes.ts";

export interface LocatedFolder {
  folder: string;
  suffix: string;
  notes: string[];
}

/** Parses a caller's path. With none, it is the last file that was used. */
export function addressToRead(input: string | undefined, { workspace, session }: Call): Address {
  const { lastFile } = session;
  const written = input ?? (lastFile && lastFile.path + lastFile.inner);
  if (written !== undefined) return parseAddress(written, workspace.roots);
  const cause = session.stateless ? "This server keeps no last file (--stateless)" : "No file has been read yet";
  throw new ToolError("no_last_file", `${cause}. Pass file_path.`);
}

/** Whether it asks for the lines that match a regex, or for a symbol's definitions in a folder. */
export function standsForSearch({ path, type, symbol, regex }: Address, { workspace, session }: Call): boolean {
  if (type !== "file") return regex !== undefined || symbol !== undefined;
  if (!regex) return false;
  const real = workspace.roots.forReading(path, session);
  // A look into a FIFO would take its bytes.
  const head = lstatIfPresent(real)?.isFile() && headOf(real);
  // Only text and PDFs are searched, since in a zip or a Word file `:/name/` is a folder inside it.
  return !head || [undefined, PDF].includes(detectFormat(head, basename(real)));
}

/** The absolute path that an address names. If that is nothing, look-alike characters are allowed in the name. */
function nameOnDisk(address: Address, roots: Roots): { path: string; suffix: string; notes: string[] } {
  const { type, symbol, suffix } = address;
  if ((type === "file" || type === "folder") && symbol === undefined)
    return { path: roots.absolute(address.path), suffix, notes: [] };
  const written = formatAddress(address);
  for (const [name, suffix] of [[written, ""] as const, ...possibleSplits(written)]) {
    const path = lookAlike(roots.absolute(name));
    if (!path || (suffix && lstatIfPresent(path)?.isDirectory())) continue;
    return { path, suffix, notes: [`No file has that exact name, so this is its look-alike ${roots.show(path)}.`] };
  }
  return { path: roots.absolute(written), suffix: "", notes: [] };
}

/** An image in the temporary folder may be read from outside the roots, because people paste paths of screenshots. */
function temporaryImage(path: string, roots: Roots): string | undefined {
  const real = realPath(path);
  if (roots.canRead(real) || !isWithin(realPath(tmpdir()), real) || !lstatIfPresent(real)?.isFile()) return undefined;
  const head = headOf(real);
  return head && imageTypeOf(head) && !roots.denies(join(roots.first, basename(real)), false) ? real : undefined;
}

interface Place {
  real: string;
  suffix: string;
  notes: string[];
}

function placeOf(roots: Roots, address: Address, session?: Session): Place {
  const { path, suffix, notes } = nameOnDisk(address, roots);
  try {
    return { real: roots.forReading(path, session), suffix, notes };
  } catch (error) {
    const real = error instanceof ToolError && error.code === "outside_roots" && temporaryImage(path, roots);
    if (real) return { real, suffix, notes };
    throw error;
  }
}

function open({ real, suffix, notes }: Place, roots: Roots): Located | LocatedFolder {
  const stats = lstatIfPresent(real);
  if (!stats) throw notFound(real, roots);
  if (stats.isDirectory()) return { folder: real, suffix, notes };
  requireRegularFile(stats, real, roots.show(real));
  const file = openFile(real);
  const resource = { path: real, name: basename(real), bytes: file.bytes, revision: file.revision, file };
  return { resource, suffix, notes };
}

/** Finds a local file or folder within `roots`. The caller closes the file. */
export function locateIn(roots: Roots, address: Address): Located | LocatedFolder {
  return open(placeOf(roots, address), roots);
}

async function locate(address: Address, call: Call): Promise<Located | LocatedFolder> {
  const { workspace, session, trace } = call;
  if (address.scheme) return schemeNamed(address.scheme, workspace).open(address.path, call);
  const place = placeOf(workspace.roots, address, session);
  await saveFirst(call, (path) => path === place.real);
  const located = open(place, workspace.roots);
  trace.reading.add(place.real);
  return located;
}

/** Opens an address, runs `use` on it, and closes it. */
export async function withLocation<T>(
  address: Address,
  call: Call,
  use: (located: Located | LocatedFolder) => Promise<T>,
): Promise<T> {
  const { workspace } = call;
  let located: Located | LocatedFolder | undefined;
  try {
    located = await locate(address, call);
    return await use(located);
  } catch (error) {
    const subject = located && "resource" in located ? located.resource.path : formatAddress(address);
    throw workspace.roots.errorAbout(subject, error);
  } finally {
    if (located && "resource" in located) located.resource.file?.close();
  }
}

/** Refuses a folder. */
export function requireFile(located: Located | LocatedFolder, { workspace }: Call): Located {
  if ("resource" in located) return located;
  const shown = workspace.roots.show(located.folder);
  throw new ToolError("unsupported", `${shown} is a folder. Name a file; list_files shows them.`);
}
