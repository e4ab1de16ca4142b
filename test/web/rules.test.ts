// Pure logic: nothing here resolves a name or opens a connection.
import "./support.ts";
import { expect, setSystemTime, test } from "bun:test";
import fc from "fast-check";
import { Cache } from "../../src/web/cache.ts";
import { threadAtUrl } from "../../src/web/github/thread-address.ts";
import { isExempt, isPublicAddress, requirePublic, routesTo } from "../../src/web/http/route.ts";
import { bestSections, LABEL_BYTES, splitSections } from "../../src/web/sections.ts";
import { addressOf, alternativeUrl, splitUrl } from "../../src/web/url-reader.ts";
import { parseAllowlist } from "../../src/web/urls.ts";
import { afterTest } from "../support/cleanup.ts";

const seeded = { seed: 7, numRuns: 200 };
const at = (...addresses) => addresses.map((address) => ({ address, family: 4 }));

test("only public addresses are public", () => {
  const closed = `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.9.9.9 169.254.1.1 172.31.255.255 192.0.0.1 192.0.2.1 192.168.0.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::a00:1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 2001::1
    2001:db8::1 2002:a00:1:: 64:ff9b:1::1 junk`;
  expect(closed.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  expect(["11.0.0.1", "172.32.0.1", "100.128.0.1", "2a00:1::1"].every(isPublicAddress)).toBe(true);
});

test("an IPv4 address inside an IPv6 one is checked as IPv4", () => {
  const same = (address, prefix) => isPublicAddress(prefix + address) === isPublicAddress(address);
  fc.assert(fc.property(fc.ipV4(), fc.constantFrom("::ffff:", "64:ff9b::"), same), seeded);
});

test("one private address among a name's is enough to refuse it", () => {
  const url = new URL("http://a.test/");
  expect(() => requirePublic(url, at("11.0.0.1", "10.0.0.1"))).toThrow("10.0.0.1");
  expect(() => requirePublic(url, at("11.0.0.1"))).not.toThrow();
});

test("public http is tried as https first, and nothing else is", () => {
  const tries = (url, address, mayUpgrade = true) =>
    routesTo(new URL(url), at(address), mayUpgrade).map(({ url }) => url.href);
  expect(tries("http://a.test/p?q", "11.0.0.1")).toEqual(["https://a.test/p?q", "http://a.test/p?q"]);
  expect(tries("http://a.test/", "11.0.0.1", false)).toEqual(["http://a.test/"]);
  expect(tries("http://a.test/", "10.0.0.1")).toEqual(["http://a.test/"]);
  expect(tries("https://a.test/", "11.0.0.1")).toEqual(["https://a.test/"]);
});

test("--allow-host matches one host, in any spelling", () => {
  const isAllowed = parseAllowlist(["Dev.Test", "::1", "db.test:80"]);
  const urls = ["http://dev.test.:9/", "http://[0::1]:9/", "http://db.test/", "https://db.test/", "http://a.dev.test/"];
  expect(urls.map((url) => isAllowed(new URL(url)))).toEqual([true, true, true, false, false]);
});

test.each([
  ["http://h:8080", "http://h:8080/", ""],
  ["http://h:8080/:50-100", "http://h:8080/", ":50-100"],
  ["http://[::1]:80/a?b=c#d:2-4:raw", "http://[::1]/a?b=c", ":2-4:raw"],
  ["https://h/wiki/Help:Links#:~:text=a", "https://h/wiki/Help:Links", ""],
  ["https://h.zip:8443/a.zip:in.tgz:d/f #1.ts:5", "https://h.zip:8443/a.zip", ":in.tgz:d/f #1.ts:5"],
  ["https://h/a.tar.gz?key=1:f.ts", "https://h/a.tar.gz?key=1", ":f.ts"],
  ["https://h/f.db?q=SELECT 1", "https://h/f.db", "?q=SELECT 1"],
  ["https://h/known:f.ts:1-2", "https://h/known", ":f.ts:1-2"],
])("%s is %s and %j", (address, href, suffix) => {
  const split = splitUrl(address, (url) => url.pathname === "/known");
  expect([split.url.href, split.suffix]).toEqual([href, suffix]);
});

test("a URL's address splits back into it, with any selector", () => {
  const path = fc
    .array(fc.constantFrom("a", "/", ":", "1", "-", "raw", "?", ".zip", ".db", "?q="))
    .map((parts) => parts.join(""));
  const roundTrips = (path, selector) => {
    const url = new URL(`http://h/${path}`);
    const split = splitUrl(addressOf(url) + selector);
    expect([split.url.href, split.suffix]).toEqual([url.href, selector]);
  };
  fc.assert(fc.property(path, fc.constantFrom("", ":5-6", ":raw"), roundTrips), seeded);
});

test("GitHub's pages map to threads, and script-built pages to alternative URLs", () => {
  const threadAt = (url, api = "https://api.github.com") => threadAtUrl(new URL(url), new URL(api));
  expect(threadAt("https://github.com/o/r/pull/8/files?w=1")).toEqual({ scheme: "pr", repository: "o/r", number: "8" });
  expect(threadAt("https://www.github.com/o/r/issues/7").scheme).toBe("issue");
  expect(threadAt("https://github.com.evil.test/o/r/issues/7")).toBeUndefined();
  expect(threadAt("https://github.com/o/r/issues/7", "https://git.test/api/v3")).toBeUndefined();
  const sourceOf = (url) => alternativeUrl(new URL(url))?.href;
  expect(sourceOf("https://old.reddit.com/r/q/comments/abc/t/?x=1")).toBe(
    "https://www.reddit.com/r/q/comments/abc/t/.rss",
  );
  expect(sourceOf("https://github.com/o/r/blob/main/a.go")).toBe("https://raw.githubusercontent.com/o/r/main/a.go");
  expect(sourceOf("https://notreddit.com/r/q/comments/abc/")).toBeUndefined();
});

test("the cache keeps a value for 15 minutes, and drops the least recently used for room", async () => {
  const cache = new Cache(250_000);
  const load = (key) => cache.load(key, new AbortController().signal, async () => ({ bytes: new Uint8Array(100_000) }));
  const held = () => ["a", "b", "c"].filter((key) => cache.get(key));
  const start = Date.now();
  afterTest(() => setSystemTime());
  setSystemTime(start);
  for (const key of ["a", "b", "a", "c"]) await load(key);
  setSystemTime(start + 14.9 * 60_000);
  expect(held()).toEqual(["a", "c"]);
  setSystemTime(start + 15.1 * 60_000);
  expect(held()).toEqual([]);
});

test("the cache holds nothing once it is closed", async () => {
  const cache = new Cache();
  await cache.load("a", new AbortController().signal, async () => ({ bytes: new Uint8Array(1) }));
  expect(cache.get("a")).toBeDefined();
  cache.close();
  expect(cache.get("a")).toBeUndefined();
});

const markdown = fc
  .array(fc.constantFrom("# h\n", "```\n", "word ", "日本語", "😀", "\n"), { maxLength: 60, size: "max" })
  .map((parts) => parts.join(""));

test("sections lose no text, and the chosen ones fit the budget", () => {
  const holds = (text, budget) => {
    expect(
      splitSections(text, budget)
        .map((section) => section.text)
        .join(""),
    ).toBe(text);
    const chosen = bestSections({ text, prompt: "words", budget });
    expect(chosen.reduce((sum, section) => sum + Buffer.byteLength(section.text) + LABEL_BYTES, 0)).toBeLessThanOrEqual(
      budget,
    );
  };
  fc.assert(fc.property(markdown, fc.integer({ min: 4, max: 200 }), holds), seeded);
});

test("a comment in code starts no section, and a prompt needs no spaces", () => {
  const text = "# A\n```\n# comment\n```\n# B\n超时设置为十秒\n";
  expect(splitSections(text, 100).map(({ start }) => start)).toEqual([1, 5]);
  expect(bestSections({ text, prompt: "如何修改超时设置", budget: 100 }).map(({ start }) => start)).toEqual([5]);
});

test.each([
  ["/x?since=2024-01-01T10:00:00", ""],
  ["/x?since=2024-01-01T10:00:00+01:00", ""],
  ["/x?t=12:30", ""],
  ["/x?t=12:30", ":5-9"],
  ["/x?t=12:30&a=b", ":5"],
  ["/x?page=12", ":30-40"],
  ["/x?page=2", ":50"],
])("a time of day in a query is no selector: %s%s", (path, suffix) => {
  const split = splitUrl(`https://example.org${path}${suffix}`);
  expect([split.url.href, split.suffix]).toEqual([`https://example.org${path}`, suffix]);
});

test.each([
  ["corp.example", "git.corp.example", true],
  ["other, CORP.example.", "corp.example", true],
  [".corp.example", "corp.example", true],
  ["*.corp.example", "a.b.corp.example", true],
  ["corp.example", "notcorp.example", false],
  ["corp.example:8443", "git.corp.example", false],
  ["corp.example:8443", "git.corp.example:8443", true],
  ["*", "192.0.2.7", true],
  ["192.0.2.0/24", "192.0.2.7", true],
  ["2.7, 192.0.3.0/24, ::1, 192.0.2.0/99", "192.0.2.7", false],
  ["::1", "[::1]", true],
  ["[::1]:443", "[::1]", true],
  ["", "corp.example", false],
])("NO_PROXY=%s and %s", (noProxy, host, expected) => {
  expect(isExempt(new URL(`https://${host}/`), noProxy)).toBe(expected);
});
