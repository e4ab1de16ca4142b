// A parse that passes the limit on memory is stopped, so one that succeeds has stayed within it.
import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";

const SLOW = 120_000;
const repeated = (count, piece) => Array.from({ length: count }, (_, n) => piece(n)).join("");
const tooLarge = (nextStep) => ({
  code: "too_large",
  message: expect.stringContaining(`needs over 500 MiB of memory. ${nextStep}`),
});

test(
  "a key among a million in JSON is read, replaced and removed",
  async () => {
    const items = Array.from({ length: 160_000 }, (_, id) => ({
      id,
      name: `user${id}`,
      tags: ["a", "b"],
      at: { x: id, y: 2 },
    }));
    const data = { version: 1, items, last: true };
    const file_path = "a.json";
    const { server, folder } = serve({ [file_path]: JSON.stringify(data, null, 2) }, ["--allow-unread"]);
    const read = (symbol) => server.call("read_file", { file_path, symbol, style: "raw" });
    expect((await read("150000.at.x")).content.trim()).toBe('"x": 150000,');
    expect((await server.call("read_file", { file_path, mode: "outline" })).content).toContain('"last": true');
    expect((await server.fail("read_file", { file_path, symbol: "verzion" })).suggestions).toEqual(["version"]);

    const edits = [
      { command: "replace_symbol", symbol: "items.150000.name", new_str: '"new"' },
      { command: "replace_symbol", symbol: "last", new_str: "" },
    ];
    await server.call("edit_file", { file_path, edits });
    items[150_000].name = "new";
    expect(folder.text(file_path) === JSON.stringify({ version: 1, items }, null, 2)).toBe(true);
  },
  SLOW,
);

test(
  "a syntax pattern is replaced in 3 MB of minified code",
  async () => {
    const code = repeated(75_000, (n) => `function f${n}(a,b){return g(a,b+${n})}`);
    const { server, folder } = serve({ "a.js": `${code}log(a,b)` }, ["--allow-unread"]);
    await server.call("replace_in_files", { match: "syntax", pattern: "log($A,$B)", replacement: "log($B,$A)" });
    expect(folder.text("a.js") === `${code}log(b,a)`).toBe(true);
  },
  SLOW,
);

test(
  "a file that needs too much memory is refused, with the limit and the next step",
  async () => {
    const code = "log(a,1);".repeat(2_000_000);
    const { server, folder } = serve({
      "a.js": code,
      "a.yml": repeated(300_000, (n) => `- id: ${n}\n  tags: [a, b]\n`),
    });
    expect(await server.fail("read_file", { file_path: "a.yml", symbol: "0.id" })).toMatchObject(tooLarge("Use grep"));
    const rename = { match: "identifier", pattern: "log", replacement: "out" };
    expect(await server.fail("replace_in_files", rename)).toMatchObject(tooLarge("Leave it out"));
    expect(folder.text("a.js") === code).toBe(true);
  },
  SLOW,
);

test(
  "a search goes on past a file that needs too much memory, and says so",
  async () => {
    const { server } = serve({ "a.js": "function log() {}\n", "b.js": `log(1);\n${"f(a,1);".repeat(2_000_000)}` });
    const found = await server.call("find_symbol", { symbol: "log" });
    expect(found.definitions).toHaveLength(1);
    expect(found.notes.join()).toContain("any whole word there is a use: b.js");
  },
  SLOW,
);
