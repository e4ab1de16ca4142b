import { describe, expect, test } from "bun:test";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { png } from "./formats/support.ts";
import { afterTest } from "./support/cleanup.ts";
import { contents, scratch } from "./support/scratch.ts";
import { command } from "./support/server.ts";

const example = (name) => join(import.meta.dir, "../docs/examples", name);

/** Runs a program in `folder`, with the filewright under test on the PATH, and returns what it printed. */
async function runIn(folder, commandLine, { input = "", env = {} } = {}) {
  const bin = scratch({ filewright: `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")} "$@"\n` });
  chmodSync(bin.path("filewright"), 0o755);
  // The user's own keys and settings for a provider stay out.
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("ANTHROPIC_")));
  const own = {
    PATH: `${bin.root}:${process.env.PATH}`,
    XDG_CACHE_HOME: scratch().root,
    XDG_STATE_HOME: scratch().root,
  };
  const child = Bun.spawn(commandLine, {
    cwd: folder.root,
    env: { ...inherited, ...own, ...env },
    stdin: Buffer.from(input),
    stderr: "pipe",
  });
  afterTest(() => child.kill());
  const [stdout, stderr, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

/** Anthropic's Messages API on loopback. Each of `replies` is a list of calls, as a name and its input. */
function scriptedModel(replies) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (
        !request.url.endsWith("/v1/messages") ||
        !/^(Bearer )?key$/.test(request.headers.get("x-api-key") ?? request.headers.get("authorization"))
      )
        return new Response("", { status: 400 });
      const turn = requests.push(await request.json()) - 1;
      const uses = replies[turn].map(([name, input], index) => ({
        type: "tool_use",
        id: `${turn}-${index}`,
        name,
        input,
      }));
      return Response.json({ role: "assistant", content: uses.length > 0 ? uses : [{ type: "text", text: "Done." }] });
    },
  });
  afterTest(() => server.stop(true));
  return { requests, env: { ANTHROPIC_BASE_URL: server.url.origin, ANTHROPIC_API_KEY: "key", no_proxy: "127.0.0.1" } };
}

describe.each([
  ["node", "agent.mjs"],
  ["python3", "agent.py"],
])("the agent for %s", (program, name) => {
  test.skipIf(!Bun.which(program))("asks before each change, and rewinds a turn with its commands", async () => {
    const picture = png({ width: 1, height: 1, data: Buffer.of(1, 2, 3) });
    const folder = scratch({ a: "é one\n", "d/b": "b\n", "p.png": picture });
    const before = contents(folder);
    const edit = (old_str, new_str) => ["edit_file", { file_path: "a", old_str, new_str }];
    const { requests, env } = scriptedModel([
      [
        ["read_file", { file_path: "a" }],
        ["read_file", { file_path: "p.png" }],
      ],
      [edit("one", "\x1b[2J")],
      [edit("one", "two")],
      [],
      [edit("two", "three"), ["bash", { command: "rm -r d" }]],
      [],
      [["write_file", { file_path: "a", content: "" }]],
      [],
    ]);
    const typed = ["First", "Use a word", "y", "Second", "y", "y", "", "/rewind", "y", "Third"];
    const printed = await runIn(folder, [program, example(name)], { input: `${typed.join("\n")}\n`, env });

    expect(contents(folder)).toEqual({ ...before, a: "é two\n" });
    for (const shown of ["+é ?[2J", "rm -r d\nType y", folder.path("d/b")]) expect(printed).toContain(shown);
    expect(requests[0]).toMatchObject({
      system: expect.stringContaining(folder.root),
      tools: expect.arrayContaining([expect.objectContaining({ name: "bash" })]),
    });
    const lastSent = (turn) => requests[turn].messages.at(-1).content;
    expect(lastSent(1)).toMatchObject([
      { tool_use_id: "0-0", is_error: false, content: [{ text: expect.stringContaining("1\té one") }] },
      { content: [{ type: "text" }, { source: { media_type: "image/png", data: picture.toString("base64") } }] },
    ]);
    expect(lastSent(2)).toMatchObject([
      { is_error: true, content: [{ text: expect.stringMatching(/^rejected.*Use a word/) }] },
    ]);
    expect(requests[6].messages).toEqual([...requests[4].messages.slice(0, -1), { role: "user", content: "Third" }]);
    expect(lastSent(7)[0].content[0].text).toStartWith("not_read");
  });
});

test("the agent is under 60 lines", () => {
  expect(readFileSync(example("agent.mjs"), "utf8").match(/\n/g).length).toBeLessThan(60);
});

test("the editor example loses neither the user's line nor the agent's", async () => {
  const folder = scratch({ "a.txt": "body\n" });
  const printed = await runIn(folder, ["node", example("editor-client.mjs"), "a.txt"]);
  const text = "Added by the agent.\nbody\nTyped by the user.\n";
  expect(printed).toMatch(/^Note: The editor has unsaved.*^unsaved: .*^Reloaded after step 1/ms);
  expect([printed.split("The buffer has:\n")[1], folder.text("a.txt")]).toEqual([`${text}\n`, text]);
});

const hasNeovim =
  Bun.which("nvim") && /^NVIM v(?!0\.(\d|10)\.)/.test(Bun.spawnSync(["nvim", "--version"]).stdout.toString());

test.skipIf(!hasNeovim)("Neovim 0.11 or later saves a modified buffer, and reloads it after an edit", async () => {
  const folder = scratch({ a: "body\n", kept: "old\n" });
  const script = scratch({
    "try.lua": `local filewright = dofile(${JSON.stringify(example("neovim.lua"))})
      local function agent(name, arguments)
        local text
        filewright.request("run_tool", { name = name, arguments = arguments }, function(_, run) text = run.text end)
        vim.wait(30000, function() return text end)
        io.write(text, "\\n")
      end
      vim.cmd("edit kept | call append(1, 'typed') | new a | call append(1, 'typed')")
      vim.fn.writefile({ "newer" }, "kept")
      vim.uv.fs_utime("kept", 1, 1)
      agent("read_file", { file_path = "a" })
      agent("edit_file", { file_path = "a", old_str = "typed", new_str = "edited" })
      agent("delete_file", { file_path = "kept" })
      io.write(table.concat(vim.fn.getline(1, "$"), "|"))`,
  });
  const printed = await runIn(folder, [
    "nvim",
    "--headless",
    "--clean",
    "-n",
    "--cmd",
    "set shortmess+=F",
    "-l",
    script.path("try.lua"),
  ]);
  expect(printed).toMatch(/^2\ttyped.*^unsaved: .*^body\|edited$/ms);
  expect(contents(folder)).toEqual({ a: "body\nedited\n", kept: "newer\n" });
});

test("the shell example renames in every file", async () => {
  const folder = scratch({ "a b.txt": "old.name\r\nold.name\r\n", "d/c": "x old.name", other: "old-name" });
  await runIn(folder, ["sh", example("rename.sh"), "old.name", "new"]);
  expect(["a b.txt", "d/c", "other"].map(folder.text)).toEqual(["new\r\nnew\r\n", "x new", "old-name"]);
});
