import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";
import { splitOutline } from "./samples.ts";

const ROUTER = `export const app = router({
  listBoxes: procedure.query(() => []),
  admin: router({
    add: procedure
      .input(z.object({ id: z.string().refine((id) => id) }))
      .mutation(async ({ input }) => {
        return { ids: input.map((each) => { return each; }), rows: db.query("a") };
      }),
  }),
  plain: { byName: t.procedure.query(byName) },
  save: debounce(() => 1),
  limits: { size: max(1, 2) },
});
`;

const MACROS = `#[allow(unused)]
cfg_net! {
    /// Dials.
    pub fn dial() {}

    cfg_unix! {
        impl Socket {
            cfg_io! { fn send(&self) { dial() } }
        }
    }
}
cfg_if::cfg_if! {
    if #[cfg(unix)] {
        fn open() {}
    } else {
        fn open() {}
    }
}
thread_local!(static DEPTH: u8 = 0);
lazy_static! {
    static ref NAMES: Vec<u8> = vec![];
}
bitflags! {
    pub struct Mode: u8 {
        const READ = 1;
    }
}
mock! { pub File { fn hidden(); } }
fn make() {
    quote! { fn generated() {} }
}
`;

async function outlinedLines(server, name) {
  const { rows } = splitOutline(await server.call("read_file", { file_path: `${name}:outline` }));
  return rows.split("\n").map((row) => Number.parseInt(row, 10));
}

async function linesOf(server, file_path, symbol) {
  const { start_line, end_line } = await server.call("read_file", { file_path, symbol });
  return [start_line, end_line];
}

async function replaced(server, file_path, symbol, new_str) {
  await server.call("read_file", { file_path });
  await server.call("edit_file", { file_path, command: "replace_symbol", symbol, new_str });
  return (await server.call("read_file", { file_path, style: "raw" })).content;
}

test("a router's routes are declarations, and other keys are not", async () => {
  const { server } = serve({ "a.ts": ROUTER });
  expect(await outlinedLines(server, "a.ts")).toEqual([1, 2, 3, 4, 10, 11]);
  expect(await linesOf(server, "a.ts", "app.admin.add")).toEqual([4, 8]);
  expect(await linesOf(server, "a.ts", "plain.byName")).toEqual([10, 10]);
  const { definitions } = await server.call("find_symbol", { symbol: "listBoxes" });
  expect(definitions.map(({ symbol }) => symbol)).toEqual(["app.listBoxes"]);
  expect(await replaced(server, "a.ts", "listBoxes", "  listBoxes: procedure.query(() => [1]),")).toBe(
    ROUTER.replace("[]", "[1]"),
  );
});

test("the items in a Rust macro call are declarations, if they are Rust and outside a function", async () => {
  const { server } = serve({ "a.rs": MACROS });
  expect(await outlinedLines(server, "a.rs")).toEqual([4, 7, 8, 14, 16, 19, 21, 24, 29]);
  for (const [symbol, line] of Object.entries({ dial: 4, "Socket.send": 8, "open#2": 16, DEPTH: 19, "Mode.READ": 25 }))
    expect(await linesOf(server, "a.rs", symbol)).toEqual([line, line]);
  const { definitions, uses } = await server.call("find_symbol", { symbol: "dial" });
  expect([definitions.length, uses.map(({ symbol }) => symbol)]).toEqual([1, ["Socket.send"]]);
  expect((await server.call("find_symbol", { symbol: "cfg_unix" })).uses).toHaveLength(1);
});

test.each([
  ["dial", "    pub fn dial(a: u8) {}", "dial() {}", "dial(a: u8) {}"],
  ["send", "fn send() {}", "send(&self) { dial() }", "send() {}"],
  ["DEPTH", "static DEPTH: u8 = 1", "u8 = 0", "u8 = 1"],
  ["READ", "        const READ = 2;", "READ = 1", "READ = 2"],
])("replacing %s leaves the macro around it", async (symbol, text, old, fresh) => {
  const { server } = serve({ "a.rs": MACROS });
  expect(await replaced(server, "a.rs", symbol, text)).toBe(MACROS.replace(old, fresh));
});
