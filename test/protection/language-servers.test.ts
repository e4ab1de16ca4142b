import { expect, test } from "bun:test";
import { serveProject, TSCONFIG } from "../lsp/support.ts";

const LONG = `sk-${"a1B2c3D4".repeat(60)}`;

test.each([
  ["--deny", {}, ["--deny", ".private/"]],
  [".aiignore", { ".aiignore": ".private/" }, []],
])("an error leaves out the constants of a file that %s hides, and keeps others", async (_, rules, args) => {
  const files = {
    ...rules,
    "tsconfig.json": TSCONFIG,
    ".private/keys.ts": `export const A = "hunter2", B = 'it\\'s "pässword"\\n', C = 0xbeef_cafe, D = "${LONG}";\n`,
    "open.ts": 'export const E = "walrus";\n',
    "use.ts": 'import { A, B, C, D } from "./.private/keys";\nimport { E } from "./open";\nlet all;\n',
  };
  const { server, replace } = serveProject(files, args);
  const notes = await replace("use.ts", "let all;", 'const all: "x"[] = [A, B, C, D, E];\nconst n: number = A;');
  const { diagnostics } = await server.call("diagnostics", { file_path: "use.ts" });
  expect(diagnostics).toHaveLength(6);
  for (const text of [notes.join(), diagnostics.map(({ message }) => message).join()]) {
    expect(text).not.toMatch(/hunter2|ssword|3203386110|a1B2/);
    expect(text).toContain(`Type '"walrus"' is not assignable to type '"x"'`);
    expect(text).toContain("Type 'string' is not assignable to type 'number'");
  }
});

test("so does pyright's", async () => {
  const files = {
    "keys.py": `from typing import Final\nA: Final = "hunter2"\nB: Final = b"${LONG}"\n`,
    "use.py": "from keys import A, B\n",
  };
  const { replace } = serveProject(files, ["--deny", "keys.py"]);
  const [note] = await replace("use.py", "A, B\n", "A, B\na: int = A\nb: int = B\n");
  expect(note).toContain("added 2 errors");
  expect(note).not.toMatch(/hunter2|a1B2/);
});

test("a rename that needs a hidden file is refused, without its name", async () => {
  const files = {
    "tsconfig.json": TSCONFIG,
    ".aiignore": "till.ts",
    "cart.ts": "export const total = 1;\n",
    "till.ts": 'import { total } from "./cart";\ntotal;\n',
  };
  const { folder, server } = serveProject(files);
  const move = { file_path: "cart.ts", destination: "bag.ts", update_imports: true };
  for (const [tool, args] of [
    ["rename_symbol", { file_path: "cart.ts", symbol: "total", new_name: "sum" }],
    ["move_file", move],
  ]) {
    const error = await server.fail(tool, args);
    expect(error).toMatchObject({ code: "denied", message: expect.stringContaining(".aiignore") });
    expect(JSON.stringify(error)).not.toContain("till");
  }
  expect(JSON.stringify(await server.call("find_symbol", { symbol: "total" }))).not.toContain("till");
  expect(folder.text("cart.ts")).toBe(files["cart.ts"]);
});
