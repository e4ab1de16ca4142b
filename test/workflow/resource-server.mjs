// A small MCP server with what the reference server lacks: pages, odd URIs, ways to fail, and a stateless-only mode.
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const mode = process.argv[2];
const CONTENTS = {
  "urn:note:7": () => [{ text: "one\ntwo\n" }],
  "file:///a.png": () => [{ blob: readFileSync("a.png", "base64") }],
  "file:///a.zip": () => [{ blob: readFileSync("a.zip", "base64") }],
  "test://both": () => [{ text: "first" }, { uri: "file:///a.png", blob: "" }],
  "test://key": () => [{ text: `key=${process.env.FILEWRIGHT_VISION_KEY}` }],
  "test://dies": () => {
    console.error("out of memory");
    process.exit(3);
  },
};
const capabilities = mode === "tools-only" ? { tools: {} } : { resources: {} };
const serverInfo = { name: "stand-in", version: "1" };

function answer(method, { cursor = "0", uri, protocolVersion } = {}) {
  if (method === "initialize" && mode !== "stateless") return { protocolVersion, capabilities, serverInfo };
  if (method === "server/discover") return { supportedVersions: ["2026-07-28"], capabilities };
  if (method === "resources/list") {
    const uris = [...Object.keys(CONTENTS), ...Array.from({ length: 100 }, (_, n) => `test://page/${n}`)];
    const nextCursor = Number(cursor) + 1 < uris.length ? String(Number(cursor) + 1) : undefined;
    return { resources: [{ uri: uris[cursor], name: "Name", description: "two\nlines" }], nextCursor };
  }
  if (method !== "resources/read") throw { code: -32601, message: "Method not found" };
  if (!CONTENTS[uri]) throw { code: -32002, message: "Resource not found" };
  return { contents: CONTENTS[uri]().map((part) => ({ uri, ...part })) };
}

writeFileSync("pid", `${process.pid}\n`);
console.log('Starting up\n{"level":"info"}');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (params?.uri === "test://hangs") writeFileSync("hanging", "");
  if (id === undefined || params?.uri === "test://hangs") continue;
  const stateless = mode === "stateless" && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  try {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { ...answer(method, params), ...stateless } }));
  } catch (error) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, error }));
  }
}
