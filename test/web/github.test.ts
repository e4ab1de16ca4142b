// The stand-in follows GitHub's REST documentation: paths, fields, Link headers and rate limits.
import { expect, test } from "bun:test";
import { certificate, html, json, redirect, site, webServer } from "./support.ts";

const user = (login) => ({ login, id: 1, type: "User" });
const day = (number) => `2024-05-0${number}T10:00:00Z`;
const ISSUE = {
  title: "Crash on start",
  state: "closed",
  state_reason: "completed",
  user: user("reporter"),
  labels: [{ name: "bug" }],
  body: "It fails.\r\nEvery time.",
  created_at: day(1),
};

const paged = (items) => (request, response, url) => {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const page = Number(url.searchParams.get("page") ?? 1);
  const link = (to, rel) => `<http://${request.headers.host}${url.pathname}?per_page=${size}&page=${to}>; rel="${rel}"`;
  const links = [page > 1 && link(page - 1, "prev"), page * size < items.length && link(page + 1, "next")];
  json(items.slice((page - 1) * size, page * size), { link: links.filter(Boolean).join(", ") })(request, response);
};

async function github(routes, token = "t0ken", args = []) {
  const api = await site(routes);
  return { api, ...webServer(args, { GITHUB_API_URL: api.origin, GITHUB_TOKEN: token }) };
}

test("an issue comes with every page of its comments, and is cached", async () => {
  const comments = Array.from({ length: 250 }, (_, n) => ({
    user: n ? user("u") : null,
    body: `c${n}`,
    created_at: day(2),
  }));
  const { api, read, text } = await github({
    "/repos/o/r.js/issues/7": json(ISSUE),
    "/repos/o/r.js/issues/7/comments": paged(comments),
  });
  const content = await text("issue://o/r.js/7");
  expect(content).toContain("- State: closed, completed\n");
  expect(content).toContain("- Labels: bug\n\nIt fails.\nEvery time.\n\n## Comments (250)\n\n### @ghost");
  expect(content.match(/^c\d+$/gm)).toEqual(comments.map(({ body }) => body));
  expect(await read("issue://o/r.js/7:1+1")).toMatchObject({ kind: "web", content: "1\t# Crash on start (o/r.js#7)" });
  expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(Array(4).fill("Bearer t0ken"));
});

test("a pull request has its reviews, comments on lines and changes, by either scheme", async () => {
  const { api, read, text } = await github({
    "/repos/o/r/issues/8": json({ ...ISSUE, pull_request: { url: "" } }),
    "/repos/o/r/pulls/8": json({ ...ISSUE, body: null, merged: true, head: { label: "o:fix" }, base: { ref: "main" } }),
    "/repos/o/r/issues/8/comments": paged([{ user: user("last"), body: "Thanks", created_at: day(5) }]),
    "/repos/o/r/pulls/8/reviews": paged([
      { user: user("first"), state: "COMMENTED", body: "", submitted_at: day(2) },
      { user: user("second"), state: "APPROVED", body: "", submitted_at: day(3) },
    ]),
    "/repos/o/r/pulls/8/comments": paged([
      {
        user: user("first"),
        body: "Why?",
        path: "a.go",
        line: null,
        original_line: 4,
        diff_hunk: "+x",
        created_at: day(2),
      },
    ]),
    "/repos/o/r/pulls/8/files": paged([
      { filename: "a.md", status: "added", additions: 1, deletions: 0, patch: "+```" },
    ]),
  });
  const content = await text("pr://o/r/8");
  expect(content).toMatch(/State: merged\n.*\n- Branch: o:fix into main/);
  expect(content.match(/^###.*/gm)).toEqual([
    `### @first | on a.go:4 | outdated | ${day(2)}`,
    `### @second | review: approved | ${day(3)}`,
    `### @last | ${day(5)}`,
    "### a.md | added | +1 -0",
  ]);
  expect(content).toEndWith("````diff\n+```\n````\n");
  api.routes["/repos/o/r/pulls/8/files"] = json({ message: "Diff too large" }, {}, 422);
  const partial = await read("issue://o/r/8");
  expect(partial.content).toContain("Why?");
  expect(partial.notes.join()).toContain("files");
});

test("a thread's page on the API's own site is read through the API", async () => {
  const { tls, env } = await certificate();
  const routes = { "/api/v3/repos/o/r/issues/7": json(ISSUE), "/api/v3/repos/o/r/issues/7/comments": json([]) };
  const { origin } = await site(routes, { tls });
  const { server } = webServer([], { ...env, GITHUB_API_URL: `${origin}/api/v3/` });
  const { content } = await server.call("web_fetch", { url: `${origin}/o/r/issues/7#issuecomment-1` });
  expect(content).toStartWith("# Crash on start");
});

test("the token follows no redirect and no link to another origin, and goes with no page", async () => {
  const other = await site({ "/issue": json(ISSUE), "/more": json([{ body: "more" }]) });
  const routes = {
    "/repos/o/r/issues/7": redirect(`${other.origin}/issue`, 301),
    "/repos/o/r/issues/7/comments": json([], { link: `<${other.origin}/more>; rel="next"` }),
    "/page": html("<p>page</p>"),
  };
  const { api, text } = await github(routes, "t0ken", ["--allow-host", "127.0.0.1"]);
  expect(await text("issue://o/r/7")).toContain("more");
  await text(`${api.origin}/page`);
  const sent = [...other.requests, api.requests.at(-1)].map(({ headers }) => headers.authorization);
  expect(sent).toEqual([undefined, undefined, undefined]);
  expect((await (await github(routes)).fail("issue://o/r/7")).code).toBe("denied");
});

test("failures name their cause, and a rate limit its reset time", async () => {
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "4102444800" };
  const routes = {
    "/repos/o/r/issues/1": json({ message: "API rate limit exceeded" }, spent, 403),
    "/repos/o/r/issues/2": json({ message: "You have exceeded a secondary rate limit" }, { "retry-after": "90" }, 429),
    "/repos/o/r/issues/3": json({ message: "Bad credentials" }, {}, 401),
    "/repos/o/r/issues/4": html("<p>Sign in</p>"),
  };
  const { api, fail } = await github(routes, "");
  expect(await fail("issue://o/r/1")).toMatchObject({ code: "network", reset: "2100-01-01T00:00:00Z" });
  expect((await fail("issue://o/r/2")).message).toMatch(/rate limit.*resets at \d{4}-.*GITHUB_TOKEN/);
  expect((await fail("issue://o/r/3")).message).toContain("Bad credentials");
  expect((await fail("issue://o/r/4")).message).toContain("GITHUB_API_URL");
  expect(await fail("pr://o/r/5")).toMatchObject({ code: "not_found", message: expect.stringContaining("private") });
  for (const bad of ["issue://o/r", "pr://o/../1", "issue://o/r?x=/1"])
    expect((await fail(bad)).code).toBe("invalid_arguments");
  expect(api.requests).toHaveLength(5);
});

test("a pull request says what GitHub left out, and which side a comment is on", async () => {
  const comment = { user: user("u"), body: "Why?", path: "a.go", created_at: day(2) };
  const { read, text } = await github({
    "/repos/o/r/pulls/9": json({ ...ISSUE, changed_files: 3500 }),
    "/repos/o/r/issues/9/comments": paged([]),
    "/repos/o/r/pulls/9/reviews": paged([]),
    "/repos/o/r/pulls/9/comments": paged([
      { ...comment, line: 4, side: "LEFT" },
      { ...comment, start_line: 2, start_side: "RIGHT", line: 6, side: "RIGHT" },
    ]),
    "/repos/o/r/pulls/9/files": paged(Array.from({ length: 3000 }, (_, n) => ({ filename: `f${n}`, additions: 1 }))),
  });
  const content = await text("pr://o/r/9");
  expect(content).toContain("## Changed files (3000 of 3500; GitHub left out 500)");
  expect(content).toContain("### f0 | +1 -0 | GitHub left out its diff");
  expect(content.match(/on a\.go.*?\)/g)).toEqual(["on a.go:4 (old side)", "on a.go:2-6 (new side)"]);
  expect((await read("pr://o/r/9:1-2")).notes.join()).toContain("3000 of the 3500");
});
