import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { bytes, numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";
import { html, PROSE, redirect, reply, site, webServer } from "./support.ts";

const ARTICLE = `<!doctype html><html><head><title>Queues</title><script>track("visit")</script></head><body>
<nav><a href="/">Home</a> <a href="/pricing">Pricing</a></nav>
<article><h1>Queues</h1><p>${PROSE.repeat(4)} See <a href="../workers">workers</a>.</p>
<h2>Use</h2><pre><code class="language-python">def take(q):\n    return q.pop(0) &lt; 3</code></pre>
<table><tr><th>Name<th>Limit<tr><td>depth<td>64</table>
<img alt="chart" width="600" height="400" src="data:image/png;base64,${"QUJD".repeat(500)}"><p>${PROSE}</p></article>
<footer>Cookie settings</footer></body></html>`;

test("an article becomes Markdown with its code and tables, and without its menus", async () => {
  const { origin } = await site({ "/old": redirect("/docs/a/queues"), "/docs/a/queues": html(ARTICLE) });
  const result = await webServer().read(`${origin}/old`, { style: "raw" });
  const revision = `sha256:${createHash("sha256").update(ARTICLE).digest("hex").slice(0, 16)}`;
  expect(result).toMatchObject({ kind: "web", path: `${origin}/old`, revision });
  expect(result.notes).toEqual([`This came from ${origin}/docs/a/queues.`]);
  expect(result.content).toStartWith("# Queues\n");
  expect(result.content).toContain("```python\ndef take(q):\n    return q.pop(0) < 3\n```");
  expect(result.content).toMatch(/\| Name \| Limit \|\n.*\n\| depth \| 64 \|/);
  expect(result.content).toContain(`[workers](${origin}/docs/workers)`);
  expect(result.content).not.toMatch(/Pricing|Cookie|track|QUJD/);
});

test("highlighted code keeps the numbers that start its lines", async () => {
  const blocks = [
    '<span class="line"><span style="color:#05c">  11</span><span style="color:#222">,</span></span>',
    '<span class="token-line"><span class="token number">22</span><span class="token punctuation">,</span></span>',
    '<span class="hljs-params">(<span class="hljs-number">33</span>, <span class="hljs-number">4</span>)</span>',
  ].map((code) => `<p>${PROSE}</p><pre><code>${code}</code></pre>`);
  const { origin } = await site({ "/": html(`<article>${blocks.join("")}</article>`) });
  expect(await webServer().text(origin)).toMatch(/11,.*22,.*\(33, 4\)/s);
});

test("a page that never closes its tags is converted whole", async () => {
  const posts = Array.from({ length: 1000 }, (_, n) => `<div>Post ${n}`);
  const { origin } = await site({ "/": html(`<base href="/forum/"><a href="next">Next</a>${posts.join("")}`) });
  const { content, notes } = await webServer().read(origin, { style: "raw", limit: 5000 });
  expect(content).toStartWith(`[Next](${origin}/forum/next)`);
  expect([content.match(/Post \d+/g).length, notes]).toEqual([1000, [expect.stringContaining("all of its text")]]);
});

test("a reply may have large headers, and a long signed address stays out of the budget", async () => {
  const { origin } = await site({
    "/asset": redirect(`/signed?key=${"k".repeat(5000)}`),
    "/signed": reply("found\n", "text/plain", { "content-security-policy": "a".repeat(40_000) }),
  });
  const forModel = await webServer().server.text("web_fetch", { url: `${origin}/asset`, max_output_bytes: 2000 });
  expect(forModel).toEndWith("\nfound\n");
  expect(Buffer.byteLength(forModel)).toBeLessThanOrEqual(2000);
});

test("selectors, :raw, the last file and calls sent together are served from one download", async () => {
  const { origin, requests } = await site({ "/": html(ARTICLE) });
  const { server, read, text } = webServer();
  const [first, raw] = await Promise.all([read(`${origin}/:1+1`), text(`${origin}/:raw`), read(origin)]);
  expect(first.content).toBe("1\t# Queues");
  expect(raw).toBe(ARTICLE);
  expect((await read(`${origin}/#use:2-2:raw`)).content).toStartWith("<nav>");
  expect((await server.call("read_file", { limit: 1 })).content).toBe("1\t# Queues");
  expect((await read(origin, { if_changed: first.revision })).unchanged).toBe(true);
  expect(requests).toHaveLength(1);
});

test("text is read like a local file, whatever its compression", async () => {
  const lines = numberedLines(100);
  const packed = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync, identity: Buffer.from };
  const routes = Object.entries(packed).map(([name, pack]) => [
    `/${name}`,
    reply(pack(lines), "text/plain", { "content-encoding": name }),
  ]);
  const { origin } = await site({ ...Object.fromEntries(routes), "/a.py": reply("def f():\n  a = 1\n  return a\n") });
  const { server, read } = webServer();
  for (const name of Object.keys(packed)) expect((await read(`${origin}/${name}:50+1`)).content).toBe("50\tline 50$");
  expect((await server.call("tail_file", { file_path: `${origin}/br`, lines: 1 })).content).toBe("100\tline 100$");
  expect((await read(`${origin}/a.py:outline`)).kind).toBe("outline");
});

test("the declared charset is honoured", async () => {
  const page = (head) => bytes(`<html><head>${head}</head><body><p>\xd6\xd0\xce\xc4</p></body></html>`);
  const routes = {
    "/header": reply(page('<meta charset="utf-8">'), 'text/html; charset="GBK"'),
    "/meta": html(page("<meta charset=gbk>")),
    "/equiv": html(page('<meta http-equiv="Content-Type" content="text/html; charset=gb2312">')),
    "/late": html(page(`<style>${" ".repeat(3000)}</style><meta charset=gbk>`)),
    "/unknown-header": reply(page("<meta charset=gbk>"), "text/html; charset=none"),
    "/bom": reply(Buffer.from("\ufeff<p>中文</p>", "utf16le"), "text/html; charset=gbk"),
    "/text": reply(bytes("\xd6\xd0\xce\xc4"), "text/plain; charset=gbk"),
    "/feed": reply(
      bytes(
        '<?xml version="1.0" encoding="GBK"?><rss version="2.0"><channel><title>\xd6\xd0\xce\xc4</title></channel></rss>',
      ),
      "application/xml",
    ),
  };
  const { origin } = await site({ ...routes, "/undeclared": html(page("")) });
  const { read, text } = webServer();
  for (const path of [...Object.keys(routes), "/meta:raw"])
    expect(`${path} ${await text(origin + path)}`).toContain("中文");
  expect((await read(`${origin}/undeclared`)).notes.join()).toContain("encoding");
  expect((await read(`${origin}/undeclared:raw`, { encoding: "gbk" })).content).toContain("中文");
});

test("feeds list their entries, whatever type they are served as", async () => {
  const body = "&lt;p&gt;Now &lt;b&gt;faster&lt;/b&gt;&lt;/p&gt;";
  const item = `<title>Release 2</title><link>/r2</link><description>${body}</description>`;
  const routes = {
    "/rss": html(
      `<?xml version="1.0"?><rss version="2.0"><channel><title>News</title><item>${item}</item></channel></rss>`,
    ),
    "/rdf": reply(`<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
      <channel><title>News</title></channel><item>${item}</item></rdf:RDF>`),
    "/atom": reply(
      `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><id>2</id><title>Release 2</title>
      <link href="/r2"/><content type="html">${body}</content></entry></feed>`,
      "application/atom+xml",
    ),
    "/json": reply(
      JSON.stringify({
        version: "https://jsonfeed.org/version/1.1",
        title: "News",
        items: [{ id: "2", title: "Release 2", url: "/r2", content_html: "<p>Now <b>faster</b></p>" }],
      }),
      "application/feed+json",
    ),
  };
  const { origin } = await site({ ...routes, "/other": reply("<list><a/></list>", "application/xml") });
  const { text } = webServer();
  for (const path of Object.keys(routes)) {
    expect(await text(origin + path)).toBe(`# News\n\n## Release 2\n\n${origin}/r2\n\nNow **faster**\n`);
  }
  expect(await text(`${origin}/other`)).toBe("<list><a/></list>");
});

test("JSON is spread over lines, with its digits and order as they were", async () => {
  const { origin } = await site({
    "/a": reply('{"9":12345678901234567890,"1":[1.50],"s":"a,{"}', "application/json"),
    "/cut": reply('{"a":', "application/json"),
  });
  const { read, text } = webServer();
  expect(await text(`${origin}/a`)).toBe(
    '{\n  "9": 12345678901234567890,\n  "1": [\n    1.50\n  ],\n  "s": "a,{"\n}\n',
  );
  expect(await read(`${origin}/cut`)).toMatchObject({
    content: '1\t{"a":',
    notes: [expect.stringContaining("not valid")],
  });
});

test("odd pages give their text, or say why there is none", async () => {
  const { origin } = await site({
    "/fragment": html("Hello <b>there</b>"),
    "/untyped": reply("<!DOCTYPE html><html><p>Hello <b>there</b>", ""),
    "/app": html('<div id="root"></div><script src="/app.js"></script>'),
    "/moved": html('<meta http-equiv="Refresh" content="0; URL=/new">'),
    "/empty": html(""),
    "/binary": html(bytes("\0\x01\x02")),
  });
  const { read, text, fail } = webServer();
  for (const path of ["/fragment", "/untyped"]) expect(await text(origin + path)).toBe("Hello **there**\n");
  expect((await read(`${origin}/app`)).notes.join()).toContain("JavaScript");
  expect((await read(`${origin}/moved`)).notes.join()).toContain(`${origin}/new`);
  expect((await read(`${origin}/empty`)).content).toBe("");
  expect((await fail(`${origin}/binary`)).code).toBe("unsupported");
});

test("the group is off by default, and web_search is listed only with an instance", async () => {
  const toolsOf = async (server) => (await server.call("tools/list")).tools.map(({ name }) => name);
  const { server } = serve();
  expect(await toolsOf(server)).not.toContain("web_fetch");
  expect((await server.fail("read_file", { file_path: "issue://a/b/1" })).message).toContain("--enable web");
  const tools = await toolsOf(webServer(["--read-only"]).server);
  expect(tools.filter((name) => name.startsWith("web_"))).toEqual(["web_fetch"]);
});

test("documentation keeps sections, callouts and tabs that look like navigation", async () => {
  const parts = [
    '<section id="file-menu"><h2>File menu</h2><p>Opens a window for editing.</p></section>',
    '<section id="comments"><h2>Comments</h2><p>They start with a hash.</p></section>',
    '<aside class="warning"><p>This deletes data.</p></aside>',
    '<div role="tabpanel" hidden><pre><code>yarn add x</code></pre></div>',
    '<aside class="sidebar"><p>Subscribe now</p></aside>',
  ];
  const prose = `<p>${PROSE.repeat(20)}</p>`;
  const { origin } = await site({ "/": html(`<main><h1>Guide</h1>${prose}${parts.join("")}${prose}</main>`) });
  const text = await webServer().text(`${origin}/`);
  for (const kept of ["Opens a window", "with a hash", "> This deletes data", "yarn add x"])
    expect(text).toContain(kept);
  expect(text).not.toContain("Subscribe");
});

test("a page with no main element keeps its warnings, sections, ticks and struck text", async () => {
  const parts = `<aside class="warning"><p>Never run it as root.</p></aside>
    <section id="comments"><h2>Comments</h2><p>They start with a hash.</p></section>
    <ul><li><input type="checkbox" checked> Build it</li><li><input type="checkbox"> Ship it</li></ul>
    <p>It costs <span style="text-decoration: line-through">50</span> 30. ${PROSE}</p>`;
  const { origin } = await site({ "/": html(`<article><p>${PROSE.repeat(4)}</p>${parts}</article>`) });
  expect(await webServer().text(origin)).toMatch(/as root.*with a hash.*☒ Build it.*☐ Ship it.*~~50~~ 30/s);
});

test("a cached copy says that it is one, however new", async () => {
  const { origin } = await site({ "/": reply("text") });
  const server = webServer();
  expect((await server.read(origin)).notes).toEqual([]);
  await Bun.sleep(5);
  expect((await server.read(origin)).notes).toEqual([expect.stringMatching(/cached copy, fetched \d+ seconds? ago/)]);
});
