import { describe, expect, test } from "bun:test";
import { numberedLines, scratch } from "./support/scratch.ts";
import { run } from "./support/server.ts";

describe("call", () => {
  test("takes the first argument, flags, a JSON object or stdin", () => {
    const folder = scratch({ a: numberedLines(5) });
    const json = JSON.stringify({ file_path: "a", offset: -2, limit: 1 });
    const runs = [
      run(folder, ["call", "read_file", "a", "--offset", "-2", "--limit=1"]),
      run(folder, ["call", "read_file", json]),
      run(folder, ["call", "read_file", "-"], { input: json }),
      run(scratch(), ["call", "read_file", "--root", folder.root, "--file-path", "a:4+1"]),
    ];
    for (const { stdout } of runs) expect(stdout).toMatch(/^a \| sha256:\w+ \| lines 4-4 of 5 .*\n4\tline 4\$\n$/);
  });

  test("--json prints the direct result", () => {
    const { stdout } = run(scratch({ a: "abc" }), ["call", "md5_file", "a", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ md5: "900150983cd24fb0d6963f7d28e17f72", size: 3 });
  });

  test("raw prints the content alone, with no budget or line limit", () => {
    const content = `${numberedLines(500_000)}${"é".repeat(3e6)}\r\nend`;
    const folder = scratch({ a: content });
    expect(run(folder, ["call", "read_file", "a:raw"]).stdout === content).toBe(true);
    expect(
      run(folder, ["call", "read_file", "a", "--style", "raw", "--limit", "499999"]).stdout === numberedLines(499_999),
    ).toBe(true);
    expect(run(folder, ["call", "read_file", "a:1-499998:raw"]).stdout === numberedLines(499_998)).toBe(true);
  });

  test("a raw view prints the content alone", () => {
    expect(run(scratch({ a: "a\n" }), ["call", "edit_file", "a", "--command=view", "--style=raw"]).stdout).toBe("a\n");
  });

  test("edits without a read, and takes a value that looks like a flag", () => {
    const folder = scratch({ a: "x x\n" });
    expect(
      run(folder, ["call", "edit_file", "a", "--old_str", "x", "--new_str", "--read-only", "--replace_all"]).status,
    ).toBe(0);
    expect(folder.text("a")).toBe("--read-only --read-only\n");
  });

  test("a tool's error goes to stderr, with status 1", () => {
    expect(run(scratch(), ["call", "read_file", "a"])).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/^not_found: /),
    });
  });
});

test.each([
  [["call"], "needs a tool"],
  [["call", "nothing"], 'no tool "nothing"'],
  [["call", "read_file", "a", "b"], "too many"],
  [["call", "read_file", "--ofset", "1"], "Did you mean --offset"],
  [["call", "read_file", '{"file_path":'], "not JSON"],
  [["call", "write_file", "a", "--content", "x", "--read-only"], "--read-only"],
  [["serv"], 'no command "serv"'],
  [["./missing"], "not a folder"],
  [["--style", "fancy"], "visible, plain, raw"],
  [["--max-output-bytes"], "needs a value"],
  [["--enable", "shell", "--read-only"], "--read-only"],
  [["--mount", "memory=."], "--enable workflow"],
  [["tools", "nothing"], 'no tool "nothing"'],
])("bad usage %j has status 2", (args, cause) => {
  expect(run(scratch(), args)).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
});

test("/ and the home folder are no default root, but can be named", () => {
  const home = scratch();
  const env = { HOME: home.root };
  expect(run({ root: "/" }, [])).toMatchObject({ status: 2, stderr: expect.stringContaining("Name the folder") });
  expect(run(home, [], { env }).status).toBe(2);
  expect(run(home, ["."], { env }).status).toBe(0);
});

test("tools prints the reference from the schemas", () => {
  const { stdout } = run(scratch(), ["tools", "tail_file"]);
  expect(stdout).toStartWith("## tail_file");
  expect(stdout).toContain("| `lines` | integer | Default 20 |");
  expect(run(scratch(), ["call", "tail_file", "--help"]).stdout).toBe(stdout);
});

test("under --stateless, edit_file does not advise omitting the revision", () => {
  expect(run(scratch(), ["tools", "edit_file"]).stdout).toContain("Omit revision");
  expect(run(scratch(), ["tools", "edit_file", "--stateless"]).stdout).toContain("Always pass the revision");
});

test("--help says that the shell is not confined, and --version gives one line", () => {
  expect(run(scratch(), ["--help"]).stdout).toContain("do not confine the shell");
  expect(run(scratch(), ["--version"]).stdout).toMatch(/^filewright \d+\.\d+\.\d+\n$/);
});
