import { expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { serve } from "../support/server.ts";

/** A sparse file that takes far longer to hash than any test waits. */
function endless() {
  const served = serve({ endless: "", a: "one\n", b: "two\n" });
  truncateSync(served.folder.path("endless"), 500e9);
  return served;
}

test("calls sent at once give the results that they would give one by one", async () => {
  const { server } = serve({ a: "0\n", b: "other\n" });
  const calls = [server.call("read_file", { file_path: "a", style: "raw" })];
  for (let count = 0; count < 20; count++) {
    calls.push(
      server.call("edit_file", { file_path: "a", old_str: `${count}\n`, new_str: `${count + 1}\n` }),
      server.call("read_file", { style: "raw" }),
      server.call("read_file", { file_path: "b", style: "raw" }),
      server.call("tail_file", { style: "raw" }),
    );
  }
  const contents = (await Promise.all(calls)).flatMap(({ content }) => content ?? []);
  expect(contents).toEqual([
    "0\n",
    ...Array.from({ length: 20 }, (_, count) => [`${count + 1}\n`, "other\n", "other\n"]).flat(),
  ]);
});

test("the last file is the last asked for, not the last to finish", async () => {
  const { server } = serve({ slow: "x\n".repeat(20e6), quick: "quick\n" });
  const calls = [
    server.call("read_file", { file_path: "slow", offset: 19e6, limit: 1 }),
    server.call("read_file", { file_path: "quick" }),
    server.call("read_file"),
  ];
  expect((await Promise.all(calls))[2].content).toBe("1\tquick$");
});

test("a long read holds up neither ping nor other reads, and a change waits until it is cancelled", async () => {
  const { folder, server } = endless();
  const hashing = server.request("md5_file", { file_path: "endless" });
  const id = server.lastId;
  expect((await server.call("read_file", { file_path: "a" })).content).toBe("1\tone$");
  const editing = server.call("edit_file", { file_path: "a", old_str: "one", new_str: "1" });
  await server.call("ping");
  expect(folder.text("a")).toBe("one\n");
  server.notify("$/cancelRequest", { id });
  expect((await hashing).error).toMatchObject({ code: -32800, data: { code: "cancelled" } });
  await editing;
  expect(folder.text("a")).toBe("1\n");
});

test("a change cancelled while it waits is never made", async () => {
  const { folder, server } = endless();
  const hashing = server.fail("md5_file", { file_path: "endless" });
  const writing = server.fail("write_file", { file_path: "new", content: "x" });
  server.notify("$/cancelRequest", { id: server.lastId });
  expect((await writing).code).toBe("cancelled");
  server.notify("$/cancelRequest", { id: server.lastId - 1 });
  await hashing;
  expect((await server.fail("read_file", { file_path: folder.path("new") })).code).toBe("not_found");
});

test("an MCP request that is cancelled gets no reply", async () => {
  const { server } = endless();
  const params = { name: "md5_file", arguments: { file_path: "endless" } };
  server.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: "slow", method: "tools/call", params })}\n`);
  server.notify("notifications/cancelled", { requestId: "slow" });
  await server.call("write_file", { file_path: "new", content: "x" });
  expect(server.unsolicited).toEqual([]);
});

test("a cancel that arrives while an edit is planned stops it", async () => {
  const content = "0123456789abcdefghi\n".repeat(1_000_000);
  const { folder, server } = serve({ a: content }, ["--allow-unread"]);
  await server.call("ping");
  const editing = server.fail("edit_file", { file_path: "a", old_str: "abc", new_str: "X\nY", replace_all: true });
  await Bun.sleep(100);
  server.notify("$/cancelRequest", { id: server.lastId });
  expect((await editing).code).toBe("cancelled");
  expect(folder.text("a") === content).toBe(true);
});
