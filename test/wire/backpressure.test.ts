import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { until } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

test("while the host reads no replies, later calls wait, and then all are answered", async () => {
  const { folder, server } = serve({ a: `${"x".repeat(999)}\n`.repeat(200) });
  await server.call("ping");
  server.process.stdout.pause();
  const write = (file_path) => server.call("write_file", { file_path, content: "" });
  const read = () => server.call("read_file", { file_path: "a", max_output_bytes: 300_000 });
  const calls = [write("first"), ...Array.from({ length: 200 }, read), write("last")];
  await until(() => existsSync(folder.path("first")));
  // A slow machine can only make this pass too easily, never fail.
  await Bun.sleep(700);
  expect(existsSync(folder.path("last"))).toBe(false);
  server.process.stdout.resume();
  expect(await Promise.all(calls)).toHaveLength(202);
});

test("more requests than may wait at once are all answered", async () => {
  const { server } = serve({ a: "x" });
  const sums = await Promise.all(Array.from({ length: 6000 }, () => server.call("md5_file", { file_path: "a" })));
  expect(sums.filter(({ size }) => size === 1)).toHaveLength(6000);
});
