import { isDeno } from "./runtime.ts";

export interface Hasher {
  update(bytes: Uint8Array): Hasher;
  digest(encoding: "hex"): string;
}

/** Bun's own hasher saves loading `node:crypto` at start-up. */
export function createHasher(algorithm: "sha256" | "md5"): Hasher {
  return isDeno ? process.getBuiltinModule("node:crypto").createHash(algorithm) : new Bun.CryptoHasher(algorithm);
}

export function sha256(bytes: Uint8Array): string {
  return createHasher("sha256").update(bytes).digest("hex");
}

export function randomHex(digits: number): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(digits / 2))).toString("hex");
}
