import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import loadWabt from "wabt";
import { WASM_BASE64 } from "../../src/text/count-lf.ts";

test("the wasm in count-lf.ts is count-lf.wat, assembled", async () => {
  const source = readFileSync(new URL("../../src/text/count-lf.wat", import.meta.url), "utf8");
  const { buffer } = (await loadWabt()).parseWat("count-lf.wat", source).toBinary({});
  expect(WASM_BASE64).toBe(Buffer.from(buffer).toString("base64"));
});
