import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { cpSync, readFileSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { CLIENT_FOLDER, declareClient } from "../scripts/build-client.ts";
import { connect, FilewrightError } from "../src/client/index.ts";
import { afterTest } from "./support/cleanup.ts";
import { scratch } from "./support/scratch.ts";
import { command } from "./support/server.ts";

const project = join(import.meta.dir, "..");
const failure = (promise) => promise.then(expect.unreachable, (error) => error);

async function open(files = {}, args = [], options = {}) {
  const folder = scratch(files);
  const client = await connect({
    command,
    roots: [folder.root],
    args: ["--state-dir", scratch().root, ...args],
    ...options,
  });
  afterTest(() => client.close());
  return { folder, client };
}

/** A project that has the package in its node_modules, with none of the package's development dependencies. */
function consumer(files) {
  const folder = scratch({ "package.json": '{ "type": "module" }', ...files });
  cpSync(join(project, "package.json"), folder.path("node_modules/filewright/package.json"));
  cpSync(CLIENT_FOLDER, folder.path("node_modules/filewright/dist/client"), { recursive: true });
  return folder;
}

function runIn(folder, program, ...args) {
  const env = { ...process.env, XDG_CACHE_HOME: scratch().root };
  return spawnSync(program, args, { cwd: folder.root, env, encoding: "utf8" });
}

test("each tool is a method, calls keep their order, and close waits for them", async () => {
  const { folder, client } = await open();
  expect(Object.keys(client)).toEqual([
    ...(await client.server_info()).tools,
    "server_info",
    "tool_definitions",
    "run_tool",
    "editor_state",
    "close",
  ]);
  const content = "é\u2028😀\n".repeat(50_000);
  client.write_file({ file_path: "a", content });
  const reading = client.read_file({ file_path: "a:raw", limit: 50_000, max_output_bytes: 1e6 });
  await client.close();
  expect([(await reading).content === content, folder.text("a") === content]).toEqual([true, true]);
  expect(await failure(client.read_file())).toMatchObject({ code: "disconnected" });
});

test("a failure has the server's code and details", async () => {
  const { folder, client } = await open({}, ["--read-only"]);
  const error = await failure(client.read_file({ file_path: "missing" }));
  expect(error).toBeInstanceOf(FilewrightError);
  expect(error).toMatchObject({ code: "not_found", details: { path: folder.path("missing") } });
  expect(await failure(client.read_file({ ofset: 1 }))).toMatchObject({ code: "invalid_arguments" });
  expect(await failure(client.write_file({ file_path: "a", content: "" }))).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("--read-only"),
  });
});

test("an AbortSignal cancels a running call, a waiting one and one not yet sent", async () => {
  const { folder, client } = await open({ endless: "" });
  truncateSync(folder.path("endless"), 2 ** 40);
  const controller = new AbortController();
  const { signal } = controller;
  const write = () => failure(client.write_file({ file_path: "new", content: "x" }, { signal }));
  const hashing = new AbortController();
  const running = failure(client.md5_file({ file_path: "endless" }, { signal: hashing.signal }));
  const waiting = write();
  controller.abort();
  expect([(await waiting).code, (await write()).code]).toEqual(["cancelled", "cancelled"]);
  hashing.abort();
  expect((await running).code).toBe("cancelled");
  expect((await failure(client.read_file({ file_path: "new" }))).code).toBe("not_found");
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("approve turns approval on, and close waits for its answers", async () => {
  const answers = [false, { approved: false, reason: "Not there" }, new Error("No screen"), "y", true];
  const approve = async ({ files }) => {
    await Bun.sleep(150);
    const answer = answers[Number(files[0].after)];
    if (answer instanceof Error) throw answer;
    return answer;
  };
  const { folder, client } = await open({}, [], { approve });
  const calls = answers.map((_, index) => client.write_file({ file_path: "a", content: `${index}` }).catch((e) => e));
  await client.close();
  expect(await Promise.all(calls)).toMatchObject([
    { code: "rejected" },
    { code: "rejected", details: { reason: "Not there" } },
    { code: "rejected", message: expect.stringContaining("No screen") },
    { code: "rejected" },
    { step: 1 },
  ]);
  expect(folder.text("a")).toBe("4");
});

test("cancelling a call fires the signal of its approval", async () => {
  const [controller, withdrawn] = [new AbortController(), Promise.withResolvers()];
  const approve = (_, { signal }) => {
    signal.addEventListener("abort", withdrawn.resolve);
    controller.abort();
    return withdrawn.promise.then(() => true);
  };
  const { client } = await open({}, [], { approve });
  const error = await failure(client.write_file({ file_path: "a", content: "x" }, { signal: controller.signal }));
  await withdrawn.promise;
  expect([error.code, (await failure(client.read_file({ file_path: "a" }))).code]).toEqual(["cancelled", "not_found"]);
});

test("save and onChange serve an editor", async () => {
  const steps = [];
  const save = ({ paths }) => {
    folder.write("a", "typed\n");
    return { saved: paths };
  };
  const { folder, client } = await open({ a: "old\n" }, [], { save, onChange: (step) => steps.push(step) });
  await client.write_file({ file_path: "b", content: "" });
  expect(steps).toEqual([{ step: 1, paths: [folder.path("b")] }]);
  client.editor_state({ unsaved: ["a"] });
  expect(await client.read_file({ file_path: "a:raw" })).toMatchObject({ content: "typed\n", notes: [] });
});

test.each([
  ["a wrong option", { command, args: ["--read-onyl"] }, "Did you mean --read-only?"],
  ["a missing command", { command: ["/no/such/filewright"] }, "did not start"],
  ["another program", { command: ["echo"] }, "not JSON-RPC"],
])("connect says why it failed with %s", async (_, options, cause) => {
  expect(await failure(connect(options))).toMatchObject({
    code: "disconnected",
    message: expect.stringContaining(cause),
  });
});

test("a server that dies fails the call under way", async () => {
  const script = 'echo $$ >pid; exec "$@"';
  const folder = scratch({ endless: "" });
  truncateSync(folder.path("endless"), 2 ** 40);
  const args = ["--state-dir", scratch().root];
  const doomed = await connect({ command: ["sh", "-c", script, "sh", ...command], cwd: folder.root, args });
  const hashing = failure(doomed.md5_file({ file_path: "endless" }));
  process.kill(Number(folder.text("pid")), "SIGKILL");
  expect(await hashing).toMatchObject({ code: "disconnected", message: expect.stringContaining("SIGKILL") });
});

test.each([
  ["Node", ["node"]],
  ["Bun", [process.execPath]],
  ["Deno", [join(project, "node_modules/deno/deno"), "run", "-A"]],
])("the built client finds its binary and works on %s", (_, runtime) => {
  const folder = consumer({
    "a.txt": "hello\n",
    "main.js": `import { connect } from "filewright/client";
      const files = await connect({ roots: ["."] });
      const { content } = await files.read_file({ file_path: "a.txt:raw" });
      console.log(content + (await files.read_file({ file_path: "b.txt" }).catch((error) => error.code)));
      await files.close();`,
  });
  expect(runIn(folder, ...runtime, "main.js").stderr).toContain("which holds the binary, is not installed");
  symlinkSync(join(project, "dist/filewright"), folder.path("node_modules/filewright/dist/filewright"));
  expect(runIn(folder, ...runtime, "main.js")).toMatchObject({ status: 0, stdout: "hello\nnot_found\n", stderr: "" });
});

test("the shipped types know every tool, and stand alone", () => {
  declareClient();
  const names = readFileSync(join(project, "docs/tools.md"), "utf8").match(/(?<=^#+ )[a-z][a-z\d_]+$/gm);
  expect(names).toEqual(expect.arrayContaining(["read_file", "bash", "web_search", "agent"]));
  const folder = consumer({
    "tsconfig.json": '{ "compilerOptions": { "strict": true, "module": "nodenext", "noEmit": true, "types": [] } }',
    "main.ts": `import { connect, FilewrightError, type ToolName } from "filewright/client";
      const names: Record<ToolName, true> = ${JSON.stringify(Object.fromEntries(names.map((name) => [name, true])))};
      const files = await connect({ roots: ["."] });
      const line: number = (await files.read_file({ style: "raw" }, { signal: AbortSignal.timeout(1) })).end_line;
      await files.list_files();
      // @ts-expect-error
      await files.write_file();
      // @ts-expect-error
      await files.read_file({ style: "bold" });
      // @ts-expect-error
      await files.grep({ pattern: "a", patern: "a" });
      // @ts-expect-error
      const wrong: number = (await files.md5_file()).md5;
      // @ts-expect-error
      new FilewrightError("stale", "");
      await connect({
        approve: async ({ files }, { signal }) => ({ approved: !signal.aborted && files[0]?.action !== "deleted" }),
        save: ({ paths }) => ({ saved: paths }),
        onChange: ({ step, paths }) => step + paths.length,
      });
      const strict: true | undefined = (await files.tool_definitions({ format: "openai" })).tools[0]?.strict;
      const shown: string = (await files.run_tool({ name: "grep", arguments: {} })).text;
      const kind: "image/png" | "image/jpeg" | "image/gif" | "image/webp" | undefined = (await files.run_tool({ name: "" })).images[0]?.mime_type;
      files.editor_state({ unsaved: [] });
      // @ts-expect-error
      await files.tool_definitions({ format: "other" });
      // @ts-expect-error
      await connect({ approve: () => "yes" });`,
  });
  expect(runIn(folder, "node", join(project, "node_modules/typescript/bin/tsc"))).toMatchObject({
    stdout: "",
    status: 0,
  });
});
