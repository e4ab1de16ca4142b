import { describe, expect, test } from "bun:test";
import { html, json, PROSE, reply, site, webServer } from "./support.ts";

describe("web_fetch", () => {
  const chapter = (title, text = "") => `<h2>${title}</h2><p>${PROSE.repeat(5)}${text}</p>`;
  const chapters = Array.from({ length: 40 }, (_, n) => chapter(`Part ${n}`));
  chapters.splice(30, 0, chapter("Retries", "A failed job is retried with exponential backoff."));
  const routes = { "/manual": html(`<title>Manual</title><article>${chapters.join("")}</article>`) };

  test("gives the whole page if it fits, and else the sections that match", async () => {
    const url = `${(await site(routes)).origin}/manual`;
    const { server, text } = webServer();
    const prompt = "How do I configure retry backoff?";
    expect((await server.call("web_fetch", { url, prompt })).content).toBe(await text(url));
    const { content, sections } = await server.call("web_fetch", { url, prompt, max_output_bytes: 2000 });
    expect(content).toContain("exponential backoff");
    expect(content).not.toContain("Part");
    expect(await text(`${url}:${sections[0].start_line}+1`)).toBe("## Retries\n");
    const forModel = await server.text("web_fetch", { url, prompt: "queue", max_output_bytes: 3000 });
    expect(forModel.split("\n")[0]).toContain("read_file");
    expect(Buffer.byteLength(forModel)).toBeLessThanOrEqual(3000);
  });

  test("gives the start, and how to continue, if nothing matches", async () => {
    const url = `${(await site(routes)).origin}/manual`;
    const forModel = await webServer().server.text("web_fetch", { url, prompt: "zebra(", max_output_bytes: 2000 });
    expect(forModel).toMatch(/continue with read_file offset=\d+\nNote: .*no part.*\n# Manual/);
  });

  test("takes the selectors that read_file does", async () => {
    const url = `${(await site(routes)).origin}/manual`;
    const { server } = webServer();
    expect((await server.call("web_fetch", { url: `${url}:1-1` })).content).toBe("# Manual\n");
    const { kind, content } = await server.call("web_fetch", { url: `${url}:outline` });
    expect([kind, content.includes("## Retries"), content.includes("backoff")]).toEqual(["outline", true, false]);
  });

  test("takes a URL as it was pasted, and no file", async () => {
    const { origin } = await site({ "/John_3:16": reply("verse\n") });
    const { server } = webServer();
    expect((await server.call("web_fetch", { url: ` ${origin}/John_3:16 ` })).content).toBe("verse\n");
    expect((await server.call("read_file", { style: "raw" })).content).toBe("verse\n");
    for (const url of ["./local.txt", "file:///local.txt"]) {
      expect((await server.fail("web_fetch", { url })).code).toBe("invalid_arguments");
    }
  });
});

// The stand-in follows SearXNG's Search API page and the JSON that its webutils.py writes.
describe("web_search", () => {
  const hit = (host) => ({ url: `https://${host}/a`, title: `On\n${host}`, content: "Text", engine: "wiki", score: 1 });
  const PAGES = [
    ["python.test", "notpython.test", "python.test.evil.test"],
    ["DOCS.python.test.", "python.test"],
  ];

  async function instance() {
    const searx = await site({
      "/searx/search": (request, response, { searchParams }) => {
        if (searchParams.get("format") !== "json") return html("<p>Results</p>")(request, response);
        const hosts = PAGES[Number(searchParams.get("pageno") ?? 1) - 1] ?? [];
        const results = [...hosts.map(hit), { url: null, title: "No link" }];
        json({ query: searchParams.get("q"), results, unresponsive_engines: [["brave", "timeout"]] })(
          request,
          response,
        );
      },
    });
    return { searx, ...webServer(["--search-url", `${searx.origin}/searx/`]) };
  }

  test("asks a private instance, which stays closed to read_file", async () => {
    const { searx, server, fail } = await instance();
    const query = "a&format=html #é !!g :has";
    const { results, notes } = await server.call("web_search", { query });
    expect(results).toHaveLength(3);
    expect(results[0]).toEqual({ title: "On python.test", url: "https://python.test/a", snippet: "Text" });
    expect(notes.join()).toContain("brave (timeout)");
    expect(searx.requests.map(({ url }) => url.searchParams.get("q"))).toEqual(['a&format=html #é "!!g" ":has"']);
    expect(await server.text("web_search", { query })).toContain("1. On python.test\nhttps://python.test/a\nText");
    expect(await server.call("web_search", { query, max_output_bytes: 60 })).toMatchObject({ truncated: true });
    expect((await fail(`${searx.origin}/searx/search`)).code).toBe("denied");
  });

  test("filters by whole labels, and reads on when few are left", async () => {
    const { server } = await instance();
    const hosts = async (filters) =>
      (await server.call("web_search", { query: "q", ...filters })).results.map(({ url }) => new URL(url).host);
    expect(await hosts({ allowed_domains: ["Python.test"] })).toEqual(["python.test", "docs.python.test."]);
    expect(await hosts({ blocked_domains: ["https://python.test/"] })).toEqual([
      "notpython.test",
      "python.test.evil.test",
    ]);
    expect(await hosts({ allowed_domains: ["*.python.test"], blocked_domains: ["docs.python.test"] })).toEqual([
      "python.test",
    ]);
    expect((await server.fail("web_search", { query: "q", allowed_domains: ["a.test/b"] })).code).toBe(
      "invalid_arguments",
    );
  });

  test("sends the headers that the limiter asks for, and shows answers", async () => {
    const { searx, server } = await instance();
    const answers = [
      "42",
      { answer: "A snake", url: "https://a.test/" },
      { translations: [{ text: "chat" }] },
      { new: 1 },
    ];
    searx.routes["/searx/search"] = (request, response) => {
      const { accept, "accept-language": language, "accept-encoding": encoding } = request.headers;
      const passes = accept.includes("text/html") && language && encoding.includes("gzip");
      (passes ? json({ results: [], answers }) : reply("", "", {}, 429))(request, response);
    };
    expect((await server.call("web_search", { query: "q" })).answers).toEqual([
      "42",
      "A snake (https://a.test/)",
      "chat",
    ]);
    expect(await server.text("web_search", { query: "q", allowed_domains: "a.test" })).toContain("Answer: 42");
  });

  test("says what is wrong with the instance", async () => {
    const { searx, server } = await instance();
    for (const [route, cause] of [
      [reply("", "", {}, 403), "search.formats"],
      [reply("", "", {}, 429), "server.limiter"],
      [reply("", "", {}, 404), "--search-url"],
      [html("<p>Hello</p>"), "--search-url"],
    ]) {
      searx.routes["/searx/search"] = route;
      expect(await server.fail("web_search", { query: "q" })).toMatchObject({
        code: "network",
        message: expect.stringContaining(cause),
      });
    }
  });
});
