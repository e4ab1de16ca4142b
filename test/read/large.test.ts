import { expect, test } from "bun:test";
import { appendFileSync, utimesSync } from "node:fs";
import { serve } from "../support/server.ts";

const LINES = 400_000;
const lineAt = (number) => `entry ${number} `.padEnd(99, ".");
const content = Array.from({ length: LINES }, (_, index) => `${lineAt(index + 1)}\n`).join("");

test("a file over 32 MiB is read by window, tailed and hashed", async () => {
  const { server } = serve({ log: content }, ["--style", "plain"]);
  const first = await server.call("read_file", { file_path: "log:300000+1" });
  expect(first).toMatchObject({ content: `300000\t${lineAt(300_000)}`, total_lines: null, next_offset: 300_001 });
  expect(first.revision).toMatch(/^stat:[0-9a-f]{16}$/);
  expect(await server.call("read_file", { offset: LINES })).toMatchObject({ total_lines: LINES, next_offset: null });
  expect((await server.call("tail_file", { lines: 2 })).content).toBe(`-2\t${lineAt(LINES - 1)}\n-1\t${lineAt(LINES)}`);
  expect(await server.call("read_file", { offset: -5, limit: 2 })).toMatchObject({ start_line: -5, next_offset: -3 });
  const md5 = new Bun.CryptoHasher("md5").update(content).digest("hex");
  expect(await server.call("md5_file")).toMatchObject({ md5, size: content.length, revision: first.revision });
});

test("its line index does not outlive a change", async () => {
  const { folder, server } = serve({ log: content }, ["--style", "plain"]);
  // An index is kept only once the file's times can no longer hide a change.
  await Bun.sleep(2100);
  await server.call("read_file", { file_path: "log", offset: LINES });
  folder.write("log", `\n\n${content.slice(2)}`);
  appendFileSync(folder.path("log"), "more\n");
  expect((await server.call("read_file", { offset: LINES + 2 })).content).toBe(
    `${LINES + 2}\t${lineAt(LINES)}\n${LINES + 3}\tmore`,
  );
});

test("it is too large to edit, but can be overwritten or deleted by its revision, which a touch changes", async () => {
  const { folder, server } = serve({ log: content });
  await server.call("tail_file", { file_path: "log" });
  expect((await server.fail("edit_file", { file_path: "log", old_str: "entry 7 ", new_str: "" })).code).toBe(
    "too_large",
  );
  utimesSync(folder.path("log"), 5, 5);
  const stale = await server.fail("delete_file", { file_path: "log" });
  expect(stale.code).toBe("stale_revision");
  const written = await server.call("write_file", {
    file_path: "log",
    content: `${content}x`,
    revision: stale.current,
  });
  expect(written).toMatchObject({
    revision: expect.stringMatching(/^stat:/),
    diff_truncated: true,
    notes: [],
  });
  expect((await server.call("delete_file", { file_path: "log", revision: written.revision })).revision).toBeNull();
});
