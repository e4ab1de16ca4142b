import { expect, test } from "bun:test";
import { Matches } from "../../src/workspace/session/matches.ts";

function heapUsed() {
  Bun.gc(true);
  return process.memoryUsage().heapUsed;
}

test("a remembered match does not keep the text that its line was cut from", () => {
  const matches = new Matches();
  const before = heapUsed();
  const ids = Array.from({ length: 1000 }, (_, line) => {
    const text = Buffer.alloc(100_000, `line ${line} é `).toString().slice(0, 100);
    return matches.add({ path: "/a.txt", revision: "r", line, text });
  });
  expect(heapUsed() - before).toBeLessThan(20_000_000);
  expect(matches.get(ids[7]).text).toStartWith("line 7 é line 7 é ");
});
