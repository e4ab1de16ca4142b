// Every server here listens on loopback, and every name in a request is localhost.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { generate } from "selfsigned";
import { afterTest } from "../support/cleanup.ts";
import { scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

// Neither the tests nor the servers that they start may use this machine's proxies, authorities or token.
for (const name of Object.keys(process.env)) {
  if (/proxy|^GITHUB_(TOKEN|API_URL)$|^SSL_CERT_|^NODE_EXTRA_CA_CERTS$|^DENO_(CERT|TLS)/i.test(name)) {
    delete process.env[name];
  }
}
// Deno itself would otherwise ask its makers' site for a newer version.
process.env.DENO_NO_UPDATE_CHECK = "1";

async function listen(server, host = "127.0.0.1") {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, host), "listening");
  afterTest(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

/** A route's reply. */
export const reply =
  (body, type = "text/plain", headers = {}, status = 200) =>
  (_request, response) =>
    response.writeHead(status, { ...(type && { "content-type": type }), ...headers }).end(body);
export const html = (body) => reply(body, "text/html");
export const json = (value, headers, status) => reply(JSON.stringify(value), "application/json", headers, status);
export const redirect = (location, status = 302) => reply("", "", { location }, status);

/** Serves `routes`, which are handlers by path, and records each request. */
export async function site(routes, { tls, host = "127.0.0.1" } = {}) {
  const requests = [];
  const handle = (request, response) => {
    const url = new URL(request.url, "http://localhost");
    requests.push({ url, headers: request.headers, servername: request.socket.servername });
    (routes[url.pathname] ?? reply("", "", {}, 404))(request, response, url);
  };
  const port = await listen(tls ? createTlsServer(tls, handle) : createServer(handle), host);
  return { port, origin: tls ? `https://localhost:${port}` : `http://${host}:${port}`, requests, routes };
}

/** A proxy that tunnels only to `port` on loopback, and records all that it is asked. */
export async function proxy(port, status = 200) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push({ target: request.url });
    response.writeHead(502).end();
  });
  server.on("connect", (request, socket) => {
    asked.push({ target: request.url, credentials: request.headers["proxy-authorization"] });
    if (status !== 200) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    const onward = connect(port, "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      onward.pipe(socket).pipe(onward);
    });
    onward.on("error", () => socket.destroy());
  });
  return { host: `127.0.0.1:${await listen(server)}`, asked };
}

/** A key and certificate for localhost, and the environment that trusts their authority. */
export async function certificate() {
  const options = { keyType: "ec", algorithm: "sha256", notBeforeDate: new Date(Date.now() - 3_600_000) };
  const authority = await generate([{ name: "commonName", value: "Test authority" }], {
    ...options,
    extensions: [{ name: "basicConstraints", cA: true, critical: true }],
  });
  const leaf = await generate([{ name: "commonName", value: "localhost" }], {
    ...options,
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: "subjectAltName", altNames: [{ type: 2, value: "localhost" }] }],
  });
  const env = { NODE_EXTRA_CA_CERTS: scratch({ "ca.pem": authority.cert }).path("ca.pem") };
  return { tls: { key: leaf.private, cert: leaf.cert }, env };
}

/** A filewright with the web group on, and shorthands for reading through it. */
export function webServer(args = ["--allow-host", "127.0.0.1"], env = {}) {
  const { server } = serve({ "local.txt": "local\n" }, ["--enable", "web", ...args], { env });
  const read = (file_path, more) => server.call("read_file", { file_path, ...more });
  return {
    server,
    read,
    text: async (file_path) => (await read(file_path, { style: "raw" })).content,
    fail: (file_path) => server.fail("read_file", { file_path }),
  };
}

export const PROSE =
  "A queue keeps its jobs in arrival order, and hands each to the first worker that is free to take it. ";
