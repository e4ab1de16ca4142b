import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { Framing } from "../../src/rpc/framing.ts";
import { scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const ping = (id) => JSON.stringify({ jsonrpc: "2.0", id, method: "ping" });
const framed = (json) => `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`;

function replies(input, files = {}) {
  const { status, stdout } = run(scratch(files), [], { input });
  expect(status).toBe(0);
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

describe("one message a line", () => {
  test("gives the documented reply, whole", () => {
    const folder = scratch({ "a.go": "func f() {\n\treturn nil\n}\n" });
    const params = { file_path: "a.go", offset: 2, limit: 1 };
    const { stdout } = run(folder, [], {
      input: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "read_file", params }),
    });
    const digest = new Bun.CryptoHasher("sha256").update(folder.bytes("a.go")).digest("hex");
    expect(JSON.parse(stdout)).toEqual({
      jsonrpc: "2.0",
      id: 1,
      result: {
        path: folder.path("a.go"),
        kind: "text",
        revision: `sha256:${digest.slice(0, 16)}`,
        start_line: 2,
        end_line: 2,
        total_lines: 3,
        next_offset: 3,
        content: "2\t^Ireturn nil$",
        notes: [],
      },
    });
  });

  test("takes a BOM, CRLF, blank lines and no final newline", () => {
    expect(replies(`\ufeff${ping(1)}\r\n\r\n  \n${ping(2)}`).map(({ id }) => id)).toEqual([1, 2]);
  });

  test.each([
    ["{", -32700],
    [Buffer.from('{"jsonrpc":"2.0","id":1,"method":"\xff"}', "latin1"), -32700],
    ["[]", -32600],
    ["5", -32600],
    ['{"id":1,"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":1}', -32600],
    ['{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600],
    ['{"jsonrpc":"2.0","id":1,"method":"ping","params":3}', -32600],
    ['{"jsonrpc":"2.0","id":1,"method":"constructor"}', -32601],
    ['{"jsonrpc":"2.0","id":1,"method":"read_file","params":["a"]}', -32602],
  ])("answers %s with %d and carries on", (message, code) => {
    const [failure, next] = replies(Buffer.concat([Buffer.from(message), Buffer.from(`\n${ping(9)}\n`)]));
    expect(failure.error.code).toBe(code);
    expect(next).toEqual({ jsonrpc: "2.0", id: 9, result: {} });
  });

  test("tells the ids 1, '1' and null apart, and answers a repeated id twice", () => {
    expect(replies([1, "1", null, 1].map(ping).join("\n")).map(({ id }) => id)).toEqual([1, "1", null, 1]);
  });

  test("answers a batch in one array, without its notifications", () => {
    const notification = JSON.stringify({ jsonrpc: "2.0", method: "ping" });
    const all = replies(`[${ping(1)},${notification},7,${ping(2)}]\n[${notification}]\n`);
    expect(all).toHaveLength(1);
    expect(all[0].map((reply) => reply.id ?? reply.error.code)).toEqual([1, -32600, 2]);
  });

  test("runs a tool sent as a notification, and says nothing", () => {
    const folder = scratch();
    const input = JSON.stringify({ jsonrpc: "2.0", method: "write_file", params: { file_path: "a", content: "x" } });
    expect(run(folder, [], { input }).stdout).toBe("");
    expect(folder.text("a")).toBe("x");
  });

  test("refuses a request over 64 MiB under its own id, and touches nothing", async () => {
    const { folder, server } = serve();
    const error = await server.fail("write_file", { file_path: "a", content: "x".repeat(64 * 1024 * 1024) });
    expect(error.code).toBe("too_large");
    expect(await server.call("ping")).toEqual({});
    expect(await Bun.file(folder.path("a")).exists()).toBe(false);
  });
});

describe("Content-Length framing", () => {
  test("is answered in kind, counting bytes", () => {
    const { stdout } = run(scratch(), [], { input: `${framed(ping("é"))}content-type: x\r\n${framed(ping(2))}` });
    expect(stdout).toBe(["é", 2].map((id) => framed(JSON.stringify({ jsonrpc: "2.0", id, result: {} }))).join(""));
  });

  test("a body over 64 MiB is refused under its id, even one that comes last, as the MCP clients put it", () => {
    const huge = JSON.stringify({
      method: "ping",
      params: { id: 1, text: "x".repeat(64 * 1024 * 1024) },
      jsonrpc: "2.0",
      id: 7,
    });
    const { stdout } = run(scratch(), [], { input: framed(huge) + framed(ping(8)) });
    expect(stdout).toMatch(/"id":7,"error".*too_large.*"id":8,"result"/s);
  });

  test("input that ends inside a body is an error, not a hang", () => {
    const { status, stdout } = run(scratch(), [], { input: `${framed(ping(1))}Content-Length: 99\r\n\r\n{` });
    expect(status).toBe(0);
    expect(stdout).toContain('"id":1,"result"');
    expect(stdout).toContain("-32700");
  });

  test("recovers from a length that was understated", () => {
    const { stdout } = run(scratch(), [], { input: `Content-Length: 5\r\n\r\n${ping(1)}${framed(ping(2))}` });
    expect(stdout).toContain("-32700");
    expect(stdout).toContain('"id":2,"result"');
  });
});

test("messages are the same wherever the chunks are cut", () => {
  const property = fc.property(
    fc.array(fc.string({ unit: "binary" })),
    fc.boolean(),
    fc.integer({ min: 1, max: 40 }),
    (ids, headers, size) => {
      const messages = ids.map(ping);
      const input = Buffer.from(messages.map((json) => (headers ? framed(json) : `${json}\n`)).join(""));
      const received = [];
      const framing = new Framing((frame) => received.push(frame.toString()));
      for (let at = 0; at < input.length; at += size) framing.push(input.subarray(at, at + size));
      framing.end();
      expect(received).toEqual(messages);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("an id that a double cannot hold comes back exactly", () => {
  const ids = ["9007199254740993", "-9007199254740993", "123456789012345678901234567890", "1e400"];
  const requests = ids.map((id) => `{"jsonrpc":"2.0","id":${id},"method":"ping"}`);
  const { stdout } = run(scratch(), [], { input: `${requests.join("\n")}\n[${requests}]\n` });
  expect(stdout.match(/(?<="id":)[^,}]+/g)).toEqual([...ids, ...ids]);
});
