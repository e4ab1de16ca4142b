import { expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { connect, runtime } from "../support/server.ts";
import { finding } from "./support.ts";

const onLinux = test.skipIf(process.platform !== "linux");
const compiled = test.skipIf(runtime !== "bun");

/** A server with a sparse file that takes ripgrep minutes, under a name that no other command line holds. */
function slow() {
  const path = `huge-${crypto.randomUUID()}`;
  const found = finding({ [path]: "", small: "hit" });
  truncateSync(found.folder.path(path), 2 ** 38);
  return { ...found, search: { pattern: "hit", path } };
}

function searchesOf(path) {
  const names = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(path);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && names(pid) && isRunning(pid));
}

onLinux("a long search sends progress, holds up nothing, and ends on a cancel", async () => {
  const { server, grep, search } = slow();
  const reply = server.request("tools/call", { name: "grep", arguments: search, _meta: { progressToken: "p" } });
  const requestId = server.lastId;
  reply.catch(() => {});
  await until(() => server.unsolicited.length > 0 && searchesOf(search.path).length > 0);
  expect(server.unsolicited[0]).toMatchObject({ method: "notifications/progress", params: { progressToken: "p" } });
  expect(await grep("hit", { path: "small" })).toEqual(["small"]);
  server.notify("notifications/cancelled", { requestId });
  await until(() => searchesOf(search.path).length === 0);
});

onLinux("only a few ripgreps run at once, and none outlives the server", async () => {
  const { server, search } = slow();
  for (let count = 0; count < 10; count++) server.request("grep", search).catch(() => {});
  await until(() => searchesOf(search.path).length >= 4);
  await server.call("ping");
  expect(searchesOf(search.path)).toHaveLength(4);
  await server.stop();
  await until(() => searchesOf(search.path).length === 0);
});

compiled("servers that race to unpack ripgrep all search, and a damaged or deleted copy is replaced", async () => {
  const [folder, state] = [scratch({ f: "hit" }), scratch()];
  const start = () => connect(folder, ["--state-dir", state.root, "--no-index"]);
  const expectHit = async (server) => expect((await server.call("grep", { pattern: "hit" })).files).toHaveLength(1);
  const servers = [start(), start(), start()];
  await Promise.all(servers.map(expectHit));
  const copies = readdirSync(state.path("bin"));
  expect(copies).toHaveLength(1);
  rmSync(state.path("bin"), { recursive: true });
  await expectHit(servers[0]);
  writeFileSync(state.path(`bin/${copies[0]}`), "damaged");
  await expectHit(start());
});

compiled("searches work when the state folder cannot be written", async () => {
  const { grep } = finding({ f: "hit" }, ["--state-dir", scratch({ bin: "in the way" }).root]);
  expect(await grep("hit")).toEqual(["f"]);
});
