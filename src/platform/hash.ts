import { isDeno } from "./runtime.ts";

export interface Hasher {
  update(bytes: Uint8Array): Hasher;
  digest(encoding: "hex"): string;
}

/** On Bun this uses the built-in hasher, which avoids loading `node:crypto` at start-up. */
export function createHasher(algorithm: "sha256" | "md5"): Hasher {
  return isDeno ? process.getBuiltinModule("node:crypto").createHash(algorithm) : new Bun.CryptoHasher(algorithm);
}

export function sha256(bytes: Uint8Array): string {
  return createHasher("sha256").update(bytes).digest("hex");
}

export function hashOfJson(value: unknown): string {
  return sha256(Buffer.from(JSON.stringify(value)));
}

/** Pass the checksum of the bytes before these as `previous`. */
export function crc32(bytes: Uint8Array, previous = 0): number {
  if (bytes.length === 0) return previous;
  return (isDeno ? process.getBuiltinModule("node:zlib") : Bun.hash).crc32(bytes, previous);
}

export function randomHex(digits: number): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(digits / 2))).toString("hex");
}
