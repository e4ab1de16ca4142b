// Tells the files that hold credentials, by their names and at times by their contents.
import { sep } from "node:path";
import { type Entry, identityOf } from "../../files/entry.ts";
import type { Session } from "../session/session.ts";

const SSH_KEY = "id_(rsa|dsa|ecdsa|ed25519|xmss)";
const SECRET = new RegExp(
  `^(\\.(env(\\..*)?(?<!\\.(example|sample|template|dist))|netrc|npmrc|pypirc|git-credentials)|${SSH_KEY}([-_][^.]*)?)$|\\.(p12|pfx)$`,
  "is",
);
const MAY_HOLD_KEY = new RegExp(`\\.(pem|key)$|^${SSH_KEY}.*\\.(?!pub$)`, "is");
const AWS_CREDENTIALS = /(^|[/\\])\.aws[/\\]credentials$/i;
const COMPRESSED = /(\.(gz|zst|xz|bz2?))+$/i;
const KEY_MARKS = [Buffer.from("PRIVATE KEY"), Buffer.from("PRIVATE KEY", "utf16le")];

/** Quick enough for every file of a search, and true of every name that the other tests here could accept. */
export const SUSPECT: RegExp = /^(\.(env|netrc|npmrc|pypirc|git-c)|id_|credentials|config)|\.(pem|key|p12|pfx)(\.|$)/i;

/** The name that a compressed file has once it is unpacked. */
export function unpackedName(path: string): string {
  return path.replace(COMPRESSED, "");
}

/** Whether a file of this name is a secret whatever it holds, or only if it holds a private key. */
export function secrecyOf(path: string): "always" | "with a key" | undefined {
  const unpacked = unpackedName(path);
  const name = unpacked.slice(unpacked.lastIndexOf(sep) + 1);
  if (SECRET.test(name) || AWS_CREDENTIALS.test(unpacked)) return "always";
  if (!MAY_HOLD_KEY.test(name)) return undefined;
  return unpacked === path ? "with a key" : "always";
}

export function holdsKey(bytes: Buffer): boolean {
  return KEY_MARKS.some((mark) => bytes.includes(mark));
}

/** The contents that each session has itself given to files named like secrets, by path. They are no secret from it. */
const ownContents = new WeakMap<Session, Map<string, Set<string>>>();

export function markOwn(session: Session, path: string, entry: Entry): void {
  if (session.stateless) return;
  const byPath = ownContents.get(session) ?? new Map<string, Set<string>>();
  ownContents.set(session, byPath.set(path, (byPath.get(path) ?? new Set()).add(identityOf(entry))));
}

export function isOwn(session: Session | undefined, path: string, entry: () => Entry): boolean {
  return (session && ownContents.get(session)?.get(path)?.has(identityOf(entry()))) ?? false;
}
