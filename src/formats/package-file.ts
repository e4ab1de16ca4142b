import { readFileSync } from "node:fs";
import { assetPath } from "../platform/runtime.ts";

/** A library's wasm or data file, which assets.json must list. */
export function packageFile(path: string): Uint8Array<ArrayBuffer> {
  return new Uint8Array(readFileSync(assetPath(`node_modules/${path}`)));
}
