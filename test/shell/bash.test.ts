import { describe, expect, test } from "bun:test";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { pidIn, waitFor } from "./support.ts";

function shell(files = {}, options = {}) {
  const { folder, server } = serve(files, ["--enable", "shell"], options);
  return { folder, server, bash: (command, more) => server.call("bash", { command, ...more }) };
}

describe("the group", () => {
  test("is off by default, and refused under --read-only", async () => {
    const { folder, server } = serve();
    expect((await server.call("server_info")).tools).not.toContain("bash");
    expect((await server.fail("read_file", { file_path: "artifact://0123abcd" })).code).toBe("unsupported");
    expect(run(folder, ["--enable", "shell", "--read-only"]).status).toBe(2);
  });

  test("takes dangerouslyDisableSandbox without advertising it", async () => {
    const { server, bash } = shell();
    expect(JSON.stringify(await server.call("tools/list"))).not.toContain("dangerously");
    expect((await bash("echo hi", { dangerouslyDisableSandbox: true })).output).toBe("hi\n");
  });
});

describe("a command", () => {
  test("gives its exit code, and both streams in order", async () => {
    const { folder, server, bash } = shell();
    expect(await bash("echo a; echo b >&2; printf c; exit 3")).toEqual({
      exit_code: 3,
      output: "a\nb\nc",
      cwd: folder.root,
      timed_out: false,
      notes: [],
    });
    expect(await server.text("bash", { command: "echo a; false" })).toBe("exit 1 | cwd .\na\n");
  });

  test("behaves as it would under bash -c", async () => {
    const { bash } = shell();
    const cases = [
      ["echo a >/dev/stdout; echo b >/dev/stderr; echo c | tee /dev/stderr", 0, "a\nb\nc\nc\n"],
      ["cat; read -r line; echo $? $# $0", 0, "1 0 bash\n"],
      ["sleep 0.01 & wait; echo done", 0, "done\n"],
      ["set -eu; false; echo no", 1, ""],
      ["set -u; unset PWD", 0, ""],
      ["trap 'echo bye $? >&2' EXIT; (exit 4)", 4, "bye 4\n"],
      ["set -x; : a", 0, expect.stringMatching(/^\++ : a\n$/)],
      ["cat <<'E'\n$x `y` \\\nE", 0, "$x `y` \\\n"],
      ["exec echo replaced # comment", 0, "replaced\n"],
      ["\nno-such-program", 127, expect.stringMatching(/line 2: no-such-program: command not found/)],
      ["echo 'open", 2, expect.stringContaining("unexpected EOF")],
      ["yes | head -1", 0, "y\n"],
      ["kill -9 $$", 137, ""],
      ["echo a; kill 0; sleep 9", 143, expect.stringMatching(/^a\n/)],
      ["kill -9 0", 137, ""],
      ["trap -p; [ -t 0 ] || [ -t 1 ] || echo $PAGER", 0, expect.stringMatching(/^trap .* EXIT\ncat\n$/)],
    ];
    for (const [command, exit_code, output] of cases) {
      expect({ command, ...(await bash(command)) }).toMatchObject({ command, exit_code, output });
    }
  });

  test("may be larger than a command line", async () => {
    const { folder, bash } = shell();
    const text = "é line\n".repeat(100_000);
    await bash(`cat > big <<'E'\n${text}E`);
    expect(folder.text("big")).toBe(text);
  });

  test("does not run ~/.bashrc", async () => {
    const { bash } = shell({}, { env: { HOME: scratch({ ".bashrc": "echo rc" }).root, SHLVL: "0" } });
    expect((await bash("echo hi")).output).toBe("hi\n");
  });

  test("returns when the shell exits, and its child runs on and can still write", async () => {
    const { folder, bash } = shell();
    const child = `(${waitFor("go")}; seq 200000 && echo $BASHPID > wrote; sleep 600) &`;
    expect(await bash(`${child} echo ok`)).toMatchObject({ exit_code: 0, output: "ok\n" });
    folder.write("go", "");
    expect(isRunning(await pidIn(folder, "wrote"))).toBe(true);
  });

  test("sees the changes sent before it, and leaves a file stale for an edit and fresh for a search", async () => {
    const { folder, server, bash } = shell();
    const found = async () => (await server.call("grep", { pattern: "needle" })).files;
    server.call("write_file", { file_path: "a", content: "one\n" });
    expect((await bash("cat a")).output).toBe("one\n");
    expect(await found()).toEqual([]);
    await bash("echo needle >> a");
    expect(await found()).toEqual([folder.path("a")]);
    const edit = { file_path: "a", old_str: "one", new_str: "two" };
    expect((await server.fail("edit_file", edit)).code).toBe("stale_revision");
  });

  test("holds up no other call", async () => {
    const { folder, server, bash } = shell({ a: "x\n" });
    const waiting = bash(`cd . && ${waitFor("go")}`);
    expect((await server.call("read_file", { file_path: "a" })).total_lines).toBe(1);
    await bash("touch go");
    expect(await waiting).toMatchObject({ exit_code: 0, cwd: folder.root });
  });

  test("reports progress to a host that asks", async () => {
    const { folder, server } = shell();
    const params = { name: "bash", arguments: { command: waitFor("go") }, _meta: { progressToken: "t" } };
    const waiting = server.call("tools/call", params);
    await until(() => server.unsolicited.length > 0);
    folder.write("go", "");
    await waiting;
    expect(server.unsolicited[0].params).toMatchObject({ progressToken: "t", total: 120_000 });
  });

  test("is refused when it is bad, or there is no bash", async () => {
    const { server } = shell({}, { env: { PATH: scratch().root } });
    for (const args of [{}, { command: "" }, { command: "a\0b" }, { command: "true", timeout: 600_001 }]) {
      expect((await server.fail("bash", args)).code).toBe("invalid_arguments");
    }
    expect(await server.fail("bash", { command: "true" })).toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("PATH"),
    });
  });
});

describe("the working directory", () => {
  test("persists, and variables do not", async () => {
    const { folder, bash } = shell({ "a/b c\né/f": "", "d/f": "" });
    symlinkSync("d", folder.path("link"));
    expect(await bash("export V=1; cd a; exit 3")).toMatchObject({ exit_code: 3, cwd: folder.path("a") });
    expect((await bash("echo $PWD [$V]")).output).toBe(`${folder.path("a")} []\n`);
    expect((await bash("exec >/dev/null 2>&1 9>lock; cd b*")).cwd).toBe(folder.path("a/b c\né"));
    expect((await bash("trap : EXIT; cd ../../link")).cwd).toBe(folder.path("link"));
    expect((await bash("pwd")).output).toBe(`${folder.path("link")}\n`);
  });

  test("follows calls that are sent together", async () => {
    const { folder, bash } = shell({ "a/b (1)/f": "" });
    const results = await Promise.all([bash("cd a"), bash("pwd"), bash('cd "$PWD/b (1)"\n'), bash("pwd")]);
    expect([results[1].output, results[3].output]).toEqual([`${folder.path("a")}\n`, `${folder.path("a/b (1)")}\n`]);
  });

  test("makes commands wait only for a lone cd, and says where each ran", async () => {
    const { folder, bash } = shell({ "a/f": "" });
    const started = [bash("cd a && sleep 0.2"), bash(`pwd; ${waitFor("done")}`)];
    await started[0];
    for (const name of ["done", "a/done"]) folder.write(name, "");
    const notes = [expect.stringContaining(`ran in ${folder.root}.`)];
    expect(await started[1]).toMatchObject({ output: `${folder.root}\n`, cwd: folder.path("a"), notes });
  });

  test("goes back on cd -, and never to where the host has been", async () => {
    const { folder, bash } = shell({ "a/f": "" }, { env: { OLDPWD: scratch().root } });
    expect(await bash("cd -")).toMatchObject({ exit_code: 1, cwd: folder.root });
    await bash("cd a");
    expect((await bash("cd -")).cwd).toBe(folder.root);
    expect((await bash("cd -")).cwd).toBe(folder.path("a"));
  });

  test("is not put back by an earlier call that ends later, or moved by a background job", async () => {
    const { folder, bash } = shell({ "a/f": "", "b/f": "" });
    const slow = [bash(waitFor("go")), bash(`${waitFor("go")}; cd b`)];
    await bash("cd a");
    folder.write("go", "");
    await Promise.all(slow);
    await bash("cd /", { run_in_background: true });
    expect((await bash("pwd")).output).toBe(`${folder.path("a")}\n`);
  });

  test("goes back to the root once it is gone, and no command runs there unannounced", async () => {
    const { folder, server, bash } = shell({ "a/f": "", keep: "" });
    expect(await bash("mkdir t; cd t; rmdir ../t")).toMatchObject({ cwd: folder.root, notes: [expect.any(String)] });
    await bash("cd a");
    rmSync(folder.path("a"), { recursive: true });
    expect((await server.fail("bash", { command: "rm -f keep" })).code).toBe("not_found");
    expect(existsSync(folder.path("keep"))).toBe(true);
    expect((await bash("pwd")).output).toBe(`${folder.root}\n`);
  });
});
