import { expect, setDefaultTimeout, test } from "bun:test";
import { placesIn, serveProject } from "./support.ts";

setDefaultTimeout(300_000);

const PROJECT = {
  "shop/__init__.py": "from .prices import total\n",
  "shop/prices.py": "def total(count: int) -> int:\n    return count\n",
  "main.py": '\ufefffrom shop import total\r\nprint("😀", total(1))\r\nold: str = 1\r\n',
};

test("pyright names the errors that an edit added, and sees what others change", async () => {
  const { folder, server, replace } = serveProject(PROJECT);
  expect(placesIn(await replace("shop/prices.py", "count: int", "count: int, tax: int"))).toEqual(["main.py:2:12"]);
  expect(await replace("main.py", "print", "# Moves both down.\nprint")).toEqual([]);
  folder.write("shop/prices.py", PROJECT["shop/prices.py"]);
  expect((await server.call("diagnostics", { file_path: "main.py" })).diagnostics).toMatchObject([
    { path: folder.path("main.py"), line: 4, severity: "error" },
  ]);
  const { notes } = await server.call("delete_file", {
    file_path: "shop/prices.py",
    revision: (await server.call("md5_file", { file_path: "shop/prices.py" })).revision,
  });
  expect(placesIn(notes)).toEqual(["shop/__init__.py:1:6"]);
});

test("pyright renames and finds uses from a cold start, and says that it cannot mend imports", async () => {
  const { folder, server } = serveProject(PROJECT);
  const result = await server.call("rename_symbol", { file_path: "shop/prices.py", symbol: "total", new_name: "cost" });
  expect(result.notes).toEqual([]);
  for (const [name, text] of Object.entries(PROJECT)) expect(folder.text(name)).toBe(text.replaceAll("total", "cost"));
  expect(await server.call("find_symbol", { symbol: "cost" })).toMatchObject({ exact: true, uses: { length: 3 } });

  const move = { file_path: "shop/prices.py", destination: "shop/costs.py", update_imports: true };
  const { notes } = await server.call("move_file", move);
  expect(notes[0]).toStartWith("Imports were not updated.");
  expect(placesIn(notes)).toEqual(["shop/__init__.py:1:6"]);
});
