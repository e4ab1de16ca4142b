import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { numberedLines } from "./support/scratch.ts";
import { serve } from "./support/server.ts";

test("search, jump, read, edit and undo in a real tree", async () => {
  const { folder, server } = serve();
  cpSync(join(import.meta.dir, "../src"), folder.path("src"), { recursive: true });
  const original = folder.bytes("src/files/revision.ts");

  const [hit] = (await server.call("search_local", { query: "parseRevision" })).results;
  expect(hit.path).toBe(folder.path("src/files/revision.ts"));
  const around = await server.call("read_file", { match_id: hit.match_id, context_before: 0, context_after: 2 });
  expect(around.content).toStartWith(`${hit.line}\texport function parseRevision(`);
  expect(await server.call("read_file", { offset: 3 })).toMatchObject({ path: hit.path, start_line: 3 });

  const edit = {
    file_path: hit.path,
    revision: hit.revision,
    old_str: "function parseRevision",
    new_str: "function readRevision",
  };
  const edited = await server.call("edit_file", edit);
  expect(await server.fail("edit_file", edit)).toMatchObject({
    code: "stale_revision",
    expected: hit.revision,
    current: edited.revision,
  });
  expect(await server.call("tail_file", { lines: 1 })).toMatchObject({
    revision: edited.revision,
    content: expect.stringMatching(/\t}\$$/),
  });
  expect((await server.call("md5_file")).md5).toBe(
    new Bun.CryptoHasher("md5").update(folder.bytes("src/files/revision.ts")).digest("hex"),
  );

  expect((await server.call("edit_file", { file_path: hit.path, command: "undo_edit" })).revision).toBe(hit.revision);
  expect(folder.bytes("src/files/revision.ts")).toEqual(original);
});

test("a match id follows its line, until that is gone or cannot be told from others", async () => {
  const { folder, server } = serve({ a: "one\nneedle\nthree\nfour\nneedle\nsix\n", b: "other" });
  const { match_id, line } = (await server.call("search_local", { query: "needle" })).results[0];
  const read = { match_id, context_before: 0, context_after: 0 };
  expect(line).toBe(2);
  folder.write("a", numberedLines(3) + folder.text("a"));
  expect(await server.call("read_file", read)).toMatchObject({
    content: "5\tneedle$",
    notes: [expect.stringContaining("now on line 5")],
  });
  folder.write("a", "one\nthree\nfour\nneedle\nsix\n");
  expect((await server.fail("read_file", read)).code).toBe("stale_revision");
  expect((await server.call("read_file", { ...read, file_path: "b" })).content).toBe("1\tother$");
  expect(await server.fail("read_file", { match_id: "match-00000000" })).toMatchObject({
    code: "unknown_match",
    message: expect.stringContaining("match-00000000"),
  });
});
