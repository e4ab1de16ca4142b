import { describe, expect, test } from "bun:test";
import { isRunning, until } from "../support/scratch.ts";
import { serve } from "../support/server.ts";
import { finished, pidIn, STUBBORN, waitFor } from "./support.ts";

const shell = () => serve({}, ["--enable", "shell"]);
const background = (server, command, more) => server.call("bash", { command, run_in_background: true, ...more });
const gone = (pid) => until(() => !isRunning(pid));

describe("background jobs", () => {
  test("are listed, and can be read while they run and after", async () => {
    const { folder, server } = shell();
    const started = await background(server, `echo one; ${waitFor("go")}; echo two; exit 2`, { description: "count" });
    const { job_id, artifact } = started;
    expect(started).toMatchObject({ exit_code: null, timed_out: false });
    await until(async () => (await server.call("jobs", { job_id })).output === "one\n");
    expect((await server.call("tail_file", { file_path: artifact })).content).toBe("1\tone$");
    expect((await server.call("jobs", { action: "list" })).jobs).toEqual([
      { job_id, description: "count", status: "running", exit_code: null },
    ]);
    folder.write("go", "");
    expect(await finished(server, job_id)).toMatchObject({ status: "exited", exit_code: 2, output: "one\ntwo\n" });
    expect(await server.text("jobs", {})).toBe(`1 job\n${job_id} | exit 2 | count`);
    expect(await server.call("jobs", { action: "stop", job_id })).toMatchObject({ status: "exited", exit_code: 2 });
  });

  test("are listed within the budget, the running ones before the others", async () => {
    const { server } = shell();
    const ids = [];
    for (const command of ["sleep 600", "true", "true"]) {
      ids.push((await background(server, command, { description: "x".repeat(100) })).job_id);
    }
    for (const id of ids.slice(1)) await finished(server, id);
    const { jobs, truncated } = await server.call("jobs", { max_output_bytes: 300 });
    expect([jobs.map(({ job_id }) => job_id), truncated]).toEqual([[ids[0], ids[2]], true]);
  });

  test("stop with SIGTERM first, so that a clean-up runs and is heard", async () => {
    const { folder, server } = shell();
    const { job_id } = await background(server, "trap 'echo cleaned; exit' TERM; sleep 600 & echo $$ > pid; wait");
    await pidIn(folder);
    expect(await server.call("jobs", { action: "stop", job_id })).toMatchObject({
      status: "stopped",
      exit_code: null,
      output: "cleaned\n",
    });
  });

  test("obey a timeout that is given", async () => {
    const { server } = shell();
    const { job_id } = await background(server, "sleep 600", { timeout: 50 });
    expect((await finished(server, job_id)).status).toBe("timed_out");
  });

  test("are named when an id is unknown or missing", async () => {
    const { server } = shell();
    const { job_id } = await background(server, "true");
    expect(await server.fail("jobs", { action: "stop", job_id: "job-1" })).toMatchObject({
      code: "not_found",
      message: expect.stringContaining(job_id),
    });
    expect((await server.fail("jobs", { action: "output" })).code).toBe("invalid_arguments");
  });
});

describe("every process ends, though it ignores SIGTERM,", () => {
  test("at a timeout", async () => {
    const { folder, server } = shell();
    // The shell has to get as far as its trap, however busy the machine is.
    let result = {};
    for (let timeout = 300; !result.output; timeout *= 2) {
      result = await server.call("bash", { command: `trap '' TERM; sleep 600 & echo $!; cd /; wait`, timeout });
    }
    expect(result).toMatchObject({ timed_out: true, exit_code: null, cwd: folder.root });
    await gone(Number(result.output));
  });

  test("at a cancel, one in a group of its own too", async () => {
    const { folder, server } = shell();
    const failure = server.fail("bash", { command: `set -m; ${STUBBORN}` });
    const pid = await pidIn(folder);
    server.notify("$/cancelRequest", { id: server.lastId });
    expect((await failure).code).toBe("cancelled");
    await gone(pid);
  });

  const endings = {
    "the end of input": (server) => server.process.stdin.end(),
    SIGTERM: (server) => server.process.kill("SIGTERM"),
    "kill -9": (server) => server.process.kill("SIGKILL"),
    "a closed stdout": (server) => server.process.stdout.destroy(),
  };
  test.each(Object.keys(endings))("when the server goes by %s", async (ending) => {
    const { folder, server } = shell();
    await background(server, STUBBORN);
    const { output: leftRunning } = await server.call("bash", { command: "nohup sleep 600 &>/dev/null & echo $!" });
    const pids = [await pidIn(folder), Number(leftRunning)];
    expect(pids.map(isRunning)).toEqual([true, true]);
    endings[ending](server);
    await server.exited;
    await Promise.all(pids.map(gone));
  });
});
