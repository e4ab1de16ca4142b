import { describe, expect, test } from "bun:test";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { download } from "../../src/web/http/download.ts";
import { commandFor } from "../support/client.ts";
import { scratch, until } from "../support/scratch.ts";
import { run, runtime } from "../support/server.ts";
import { certificate, json, proxy, redirect, reply, site, webServer } from "./support.ts";

const MIB = 1 << 20;

describe("the address rule", () => {
  test("loopback is refused in every spelling, before any request", async () => {
    const { port, requests } = await site({ "/": reply("secret") });
    const { server, fail } = webServer([]);
    for (const host of [
      "127.0.0.1",
      "localhost",
      "LOCALHOST",
      "2130706433",
      "0x7f.1",
      "[::ffff:127.0.0.1]",
      "a@127.1",
    ]) {
      const { code, message } = await fail(`http://${host}:${port}/`);
      expect([host, code]).toEqual([host, "denied"]);
      expect(message).toContain("--allow-host");
    }
    expect((await server.fail("web_fetch", { url: `https://localhost:${port}/` })).code).toBe("denied");
    expect(requests).toEqual([]);
  });

  test("each redirect is checked, and --allow-host names one host or one port", async () => {
    const inner = await site({ "/": reply("secret") });
    const outer = await site({
      "/name": redirect(`http://localhost:${inner.port}/`),
      "/port": redirect(inner.origin, 308),
      "/file": redirect(`file://${scratch({ a: "secret" }).path("a")}`),
    });
    const { fail } = webServer(["--allow-host", `127.0.0.1:${outer.port}`]);
    for (const path of ["/name", "/port"]) expect((await fail(outer.origin + path)).code).toBe("denied");
    expect((await fail(`${outer.origin}/file`)).message).toContain("no http or https URL");
    expect(inner.requests).toEqual([]);
  });

  test.each([
    ["--allow-host", "http://localhost/"],
    ["--allow-host", "*"],
    ["--search-url", "localhost:8888"],
  ])("%s %s is a usage error", (...option) => {
    const { status, stderr } = run(scratch(), ["--enable", "web", ...option]);
    expect(status).toBe(2);
    expect(stderr).toContain(option[0]);
  });
});

describe("connections", () => {
  /** Runs the transport alone, on the runtime under test, with routes that no resolver would give. */
  async function overRoutes(routes, env = {}) {
    const start = runtime === "bun" ? [process.execPath] : commandFor(runtime).slice(0, -1);
    const script = join(import.meta.dirname, "request-routes.ts");
    const child = Bun.spawn([...start, script, JSON.stringify(routes)], { env: { ...process.env, ...env } });
    return new Response(child.stdout).json();
  }
  const at = (address) => [{ address, family: 4 }];

  // Only Linux has a second loopback address by default.
  test.skipIf(process.platform !== "linux")("go to the checked address, under the URL's own name", async () => {
    const { tls, env } = await certificate();
    const secure = await site({ "/": reply("secure") }, { tls, host: "127.0.0.2" });
    const plain = await site({ "/": reply("plain") }, { host: "127.0.0.2" });
    const trap = await proxy(secure.port, 403);
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]) env[name] = `http://${trap.host}`;
    env.NODE_USE_ENV_PROXY = "1";
    const addresses = at("127.0.0.2");
    expect((await overRoutes([{ url: secure.origin, addresses }], env)).text).toBe("secure");
    expect((await overRoutes([{ url: `http://localhost:${plain.port}`, addresses }], env)).text).toBe("plain");
    expect(secure.requests[0]).toMatchObject({
      servername: "localhost",
      headers: { host: `localhost:${secure.port}` },
    });
    expect(plain.requests[0].headers.host).toBe(`localhost:${plain.port}`);
    expect(trap.asked).toEqual([]);
  });

  test("a proxy is given the checked address, and not the name", async () => {
    const { tls, env } = await certificate();
    const { origin, port } = await site({ "/": reply("secure") }, { tls });
    const { host, asked } = await proxy(port);
    const route = { url: origin, addresses: at("127.0.0.1"), proxy: `http://${host}` };
    expect((await overRoutes([route], env)).text).toBe("secure");
    expect(asked).toEqual([{ target: `127.0.0.1:${port}` }]);
  });

  test("a failed try at https falls back to http, and says so", async () => {
    const { port } = await site({ "/": reply("plain") });
    const routes = ["https", "http"].map((scheme) => ({
      url: `${scheme}://localhost:${port}`,
      addresses: at("127.0.0.1"),
    }));
    expect(await overRoutes(routes)).toEqual({ text: "plain", notes: [expect.stringContaining("plain http")] });
  });

  test("a certificate must be trusted, and for the name asked", async () => {
    const { tls, env } = await certificate();
    const { origin, port, requests } = await site({ "/": reply("secure") }, { tls });
    const hosts = ["--allow-host", "localhost", "--allow-host", "127.0.0.1"];
    const trusting = webServer(hosts, env);
    const refusal = { code: "network", message: expect.stringContaining("certificate") };
    expect(await webServer(hosts).fail(origin)).toMatchObject(refusal);
    expect((await trusting.fail(`https://127.0.0.1:${port}/`)).message).toContain("certificate");
    expect(requests).toEqual([]);
    expect(await trusting.text(origin)).toBe("secure");
  });

  test("HTTPS_PROXY is honoured, with its credentials and NO_PROXY, or refused clearly", async () => {
    const { tls, env } = await certificate();
    const { origin, port, requests } = await site({ "/": reply("secure") }, { tls });
    const { host, asked } = await proxy(port);
    const through = (HTTPS_PROXY, more) => webServer(["--allow-host", "localhost"], { ...env, HTTPS_PROXY, ...more });
    expect(await through(`http://me:p%40ss@${host}`).text(origin)).toBe("secure");
    expect(await through(host).text(origin)).toBe("secure");
    expect(await through(host, { NO_PROXY: "localhost" }).text(origin)).toBe("secure");
    const target = `localhost:${port}`;
    expect(asked).toEqual([{ target, credentials: `Basic ${btoa("me:p@ss")}` }, { target }]);
    expect((await through(`socks5://${host}`).fail(origin)).message).toContain("HTTPS_PROXY");
    const { message } = await through(`http://me:hidden@${(await proxy(port, 407)).host}`).fail(origin);
    expect(message).toContain("407");
    expect(message).not.toContain("hidden");
    expect(requests).toHaveLength(3);
  });

  test("a URL's credentials stay with its origin", async () => {
    const other = await site({ "/": reply("ok") });
    const { port, requests } = await site({ "/": redirect(other.origin) });
    await webServer().read(`http://me:pw@127.0.0.1:${port}/`);
    expect(requests[0].headers.authorization).toBe(`Basic ${btoa("me:pw")}`);
    expect(other.requests[0].headers.authorization).toBeUndefined();
  });
});

describe("bad input", () => {
  test("each failure has a code and names its cause", async () => {
    const block = Buffer.alloc(MIB, "x");
    const { origin, routes } = await site({
      "/broken": json({ message: "Disk full" }, {}, 500),
      "/busy": reply("", "", { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" }, 429),
      "/loop": redirect("/loop"),
      "/cut": (_, response) => response.writeHead(200, { "content-length": 99 }).write("a", () => response.destroy()),
      "/junk": (request) => request.socket.end("SSH-2.0-server\r\n"),
      "/damaged": reply(gzipSync(block).subarray(0, 300), "text/plain", { "content-encoding": "gzip" }),
      "/huge": (_, response) => response.writeHead(200, { "content-length": 65 * MIB }).write("a"),
      "/bomb": reply(Buffer.concat(Array(2000).fill(gzipSync(block))), "text/plain", { "content-encoding": "gzip" }),
      "/endless": (_, response) => response.on("drain", () => response.write(block)).write(block),
    });
    const { fail, text } = webServer();
    for (const [path, code, cause] of [
      ["/missing", "not_found", "404"],
      ["/broken", "network", "Disk full"],
      ["/busy", "network", "2100-01-01T00:00:00Z"],
      ["/loop", "network", "loop"],
      ["/cut", "network", "closed"],
      ["/junk", "network", "not valid HTTP"],
      ["/damaged", "network", "damaged"],
      ["/huge", "too_large", "65 MiB"],
      ["/bomb", "too_large", "unpacks to over 64 MiB"],
      ["/endless", "too_large", "64 MiB"],
      [":50-100", "invalid_arguments", "after the path"],
    ]) {
      expect(await fail(origin + path)).toMatchObject({
        path: origin + path,
        code,
        message: expect.stringContaining(cause),
      });
    }
    routes["/broken"] = reply("mended");
    expect(await text(`${origin}/broken`)).toBe("mended");
  });

  test("a refused connection", async () => {
    const listener = createServer().listen(0, "127.0.0.1");
    await once(listener, "listening");
    const { port } = listener.address();
    await once(listener.close(), "close");
    const { code, message } = await webServer().fail(`http://127.0.0.1:${port}/`);
    expect(code).toBe("network");
    expect(message).toContain("refused");
  });

  test("a silent server and a body that never ends run out of time", async () => {
    const { origin } = await site({ "/silent": () => {}, "/slow": (_, response) => response.write("a") });
    const options = { isAllowed: () => true, signal: new AbortController().signal, timeoutMs: 200 };
    for (const path of ["/silent", "/slow"]) {
      expect((await download(new URL(origin + path), options).catch((error) => error)).code).toBe("timeout");
    }
  });

  test("nothing waits for a download, and a cancel closes its connection", async () => {
    const closed = Promise.withResolvers();
    const { origin, requests } = await site({
      "/": (request, response) => {
        request.socket.on("close", closed.resolve);
        response.write("a");
      },
    });
    const { server, fail, text } = webServer();
    const hanging = fail(origin);
    const id = server.lastId;
    await until(() => requests.length > 0);
    expect(await text("local.txt")).toBe("local\n");
    server.notify("$/cancelRequest", { id });
    expect((await hanging).code).toBe("cancelled");
    await closed.promise;
  });
});
