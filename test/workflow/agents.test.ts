import { describe, expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { finished, pidIn, STUBBORN, waitFor } from "../shell/support.ts";
import { isRunning, numberedLines, scratch, until } from "../support/scratch.ts";
import { connect } from "../support/server.ts";

/** `echo` answers with its prompt, and `script` does what the last line of its prompt says. */
const AGENTS = ["--agent", "echo=cat /dev/stdin", "--agent", 'script=eval "$(tail -n 1)"'];

function withAgents(folder = scratch(), args = [], options = {}) {
  const server = connect(folder, ["--enable", "workflow", ...AGENTS, ...args], options);
  return {
    folder,
    server,
    script: (prompt, more) => server.call("agent", { subagent_type: "script", prompt, ...more }),
    read: async (file_path) => (await server.call("read_file", { file_path, style: "raw" })).content,
  };
}

describe("an agent", () => {
  test("gets its prompt as data on stdin, and answers with its stdout", async () => {
    const { folder, server, read } = withAgents();
    const prompt = "$(touch a) `touch b`; ' \" --help\nline two";
    const { agent_id, ...result } = await server.call("agent", { prompt });
    expect(result).toEqual({ status: "exited", exit_code: 0, output: prompt, notes: [] });
    expect(readdirSync(folder.root)).toEqual([]);
    expect(await read(`agent://${agent_id}:2`)).toBe("line two");
  });

  test("runs in the first root, with its own mode only", async () => {
    const { folder, script } = withAgents(scratch(), [], { env: { FILEWRIGHT_AGENT_MODE: "outer" } });
    const prompt = "echo noise >&2; echo $PWD; printenv FILEWRIGHT_AGENT_MODE || echo unset";
    expect((await script(prompt, { mode: "a; b" })).output).toBe(`${folder.root}\na; b\n`);
    expect((await script(prompt)).output).toBe(`${folder.root}\nunset\n`);
  });

  test("that fails gives its exit code and the end of its stderr, read its prompt or not", async () => {
    const { server } = withAgents(scratch(), ["--agent", "deaf=echo part; seq 50000 >&2; exit 7"]);
    const request = { subagent_type: "deaf", prompt: "x".repeat(2_000_000) };
    const { exit_code, output, stderr } = await server.call("agent", request);
    expect([exit_code, output, stderr.slice(-12)]).toEqual([7, "part\n", "49999\n50000\n"]);
    expect(stderr.length).toBeLessThanOrEqual(4000);
    expect(await server.text("agent", request)).toMatch(/^agent-\w+ \| exit 7\npart\n.*stderr.*50000\n$/s);
  });

  test("has a long answer cut in the result and whole at agent://", async () => {
    const { server, read } = withAgents();
    const { agent_id, output, artifact } = await server.call("agent", { prompt: numberedLines(20_000) });
    expect(output.length).toBeLessThanOrEqual(60_000);
    for (const address of [`agent://${agent_id}`, artifact])
      expect(await read(`${address}:9999+1`)).toBe("line 9999\n");
  });

  test("resumes, by id or name, after its transcript so far", async () => {
    const { server, read, script } = withAgents();
    const { agent_id } = await script("echo one", { name: "ada", mode: "plan", description: "count" });
    const again = await server.call("agent", { resume: agent_id, prompt: "echo $FILEWRIGHT_AGENT_MODE" });
    expect(again).toMatchObject({ agent_id, output: "plan\n" });
    const transcript =
      "## User\n\necho one\n\n## Agent\n\none\n\n## User\n\necho $FILEWRIGHT_AGENT_MODE\n\n## Agent\n\nplan\n";
    expect([await read("history://ada"), await read("agent://ada")]).toEqual([transcript, "plan\n"]);
    expect(await read(`history://${agent_id}:7+1`)).toBe("one\n");
    expect(await read("history://:1")).toBe(`history://${agent_id} | ada | script | exit 0 | count\n`);
    const echoed = await server.call("agent", { resume: "ada", subagent_type: "echo", prompt: "more" });
    expect(echoed.output).toBe(`${transcript}\n## User\n\nmore`);
  });

  test("can be read and stopped in the background, without the shell", async () => {
    const { folder, server, read, script } = withAgents();
    const slow = await script(`echo so far; ${waitFor("go")}; echo done`, { run_in_background: true });
    expect(slow).toMatchObject({ status: "running", job_id: slow.agent_id });
    await until(async () => (await read(`agent://${slow.agent_id}`)) === "so far\n");
    expect(await server.text("read_file", { file_path: `agent://${slow.agent_id}` })).toContain("still running");
    expect((await server.fail("agent", { resume: slow.agent_id, prompt: "x" })).code).toBe("invalid_arguments");
    folder.write("go", "");
    expect((await finished(server, slow.agent_id)).output).toBe("so far\ndone\n");

    const { agent_id } = await script(STUBBORN, { run_in_background: true });
    const pid = await pidIn(folder);
    expect((await server.call("jobs", { action: "stop", job_id: agent_id })).status).toBe("stopped");
    await until(() => !isRunning(pid));
    expect(await read(`history://${agent_id}`)).toContain("## Agent (stopped)");
  });

  test("ends when its call is cancelled", async () => {
    const { folder, server } = withAgents();
    const failure = server.fail("agent", { subagent_type: "script", prompt: "echo $$ > pid; sleep 600" });
    const pid = await pidIn(folder);
    server.notify("$/cancelRequest", { id: server.lastId });
    expect([(await failure).code, isRunning(pid)]).toEqual(["cancelled", false]);
  });

  test("of an unknown type or id is refused, with those that there are", async () => {
    const { server } = withAgents();
    const { agent_id } = await server.call("agent", { prompt: "x" });
    expect((await server.fail("agent", { subagent_type: "other", prompt: "x" })).message).toMatch(/echo.*script/);
    const unknown = { code: "not_found", message: expect.stringContaining(agent_id) };
    expect(await server.fail("agent", { resume: "nobody", prompt: "x" })).toMatchObject(unknown);
    expect(await server.fail("read_file", { file_path: "history://nobody" })).toMatchObject(unknown);
  });
});

describe("a worktree", () => {
  const GIT = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
  const isolation = "worktree";

  function repository(args = []) {
    const folder = scratch({ "a.txt": "old\n", "sub/b.txt": "", ".gitignore": "out\n" });
    const git = (line) => execFileSync("bash", ["-c", `${GIT} ${line}`], { cwd: folder.root, encoding: "utf8" });
    for (const line of ["init -q", "add .", "commit -qm first"]) git(line);
    const left = () => [
      git("worktree list").split("\n").length - 2,
      git("branch --list 'filewright/*'").split("\n").length - 1,
    ];
    return { ...withAgents(folder, args), git, left };
  }

  test("is removed, with its branch, if nothing changed", async () => {
    const { folder, script, left } = repository(["./sub"]);
    const results = await Promise.all([1, 2, 3].map(() => script("ls; touch b.txt; pwd", { isolation })));
    for (const { output, worktree } of results) {
      const [listing, cwd] = output.split("\n");
      expect([listing, worktree, cwd.startsWith(folder.root), existsSync(cwd)]).toEqual([
        "b.txt",
        undefined,
        false,
        false,
      ]);
    }
    expect(left()).toEqual([0, 0]);
  });

  test("is kept and named after any kind of change, and the root is untouched", async () => {
    const { folder, script, git, left } = repository();
    const changes = ["echo new > a.txt", "touch new", "touch out", `${GIT} commit -q --allow-empty -m work`];
    const results = await Promise.all(changes.map((change) => script(change, { isolation })));
    for (const { worktree, branch, notes } of results) {
      expect(notes[0]).toContain(`${worktree}, on the branch ${branch}`);
    }
    expect(readFileSync(join(results[0].worktree, "a.txt"), "utf8")).toBe("new\n");
    expect(git(`log -1 --format=%s ${results[3].branch}`)).toBe("work\n");
    expect([folder.text("a.txt"), git("status --porcelain"), left()]).toEqual(["old\n", "", [4, 4]]);
    const resumed = await script("cat a.txt", { resume: results[0].agent_id });
    expect(resumed).toMatchObject({ output: "new\n", worktree: results[0].worktree });
  });

  test("is made anew on resume, and tidied when the server exits", async () => {
    const { server, script, left } = repository();
    const { agent_id } = await script("true", { isolation });
    const { worktree } = await script("sleep 600", { resume: agent_id, run_in_background: true });
    expect(existsSync(worktree)).toBe(true);
    server.process.stdin.end();
    expect([await server.exited, left()]).toEqual([0, [0, 0]]);
  });

  test("needs a repository, and nothing runs without one", async () => {
    const { folder, server, read } = withAgents();
    const failure = await server.fail("agent", { subagent_type: "script", prompt: "touch ran", isolation });
    expect([failure.code, readdirSync(folder.root), await read("history://")]).toEqual(["unsupported", [], ""]);
    const { agent_id: resume } = await server.call("agent", { prompt: "x" });
    expect((await server.fail("agent", { resume, prompt: "y", isolation })).code).toBe("unsupported");
    expect((await server.call("agent", { resume, prompt: "y" })).exit_code).toBe(0);
  });
});
