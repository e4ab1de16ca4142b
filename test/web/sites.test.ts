// The fixtures copy each site's markup, with text of our own. They are converted as functions, with no request.
import { afterAll, afterEach, expect, spyOn, test } from "bun:test";
import { articleText } from "../../src/web/pages/article.ts";
import { PROSE } from "./support.ts";

const requests = spyOn(globalThis, "fetch");
requests.mockImplementation(() => Promise.reject(new Error("The extractor made a request")));
afterEach(() => expect(requests).not.toHaveBeenCalled());
afterAll(() => requests.mockRestore());

const page = (head, body) => `<!DOCTYPE html><html><head>${head}</head><body>
<header><nav><a href="/login">Log in</a></nav></header>${body}<footer>Privacy policy</footer></body></html>`;

async function textOf(url, head, body) {
  const { text } = await articleText(page(head, body), url);
  expect(text).not.toMatch(/Log in|Privacy policy|CHROME/);
  return text;
}

test("Stack Overflow: the question and every answer, with scores and comments", async () => {
  const post = (attributes, score, body) => `<div ${attributes} data-score="${score}"><div class="post-layout">
    <div class="votecell"><button>CHROME vote</button><div class="js-vote-count">${score}</div></div>
    <div class="postcell"><div class="s-prose js-post-body" itemprop="text">${body}</div>
    <div class="js-post-menu"><a href="/a/1">CHROME share</a></div><a class="post-tag">python</a>
    <div class="user-details" itemprop="author"><span class="d-none" itemprop="name">user${score}</span></div></div>
    <ul class="comments-list"><li class="comment"><span class="comment-copy">Try <code>n${score}</code></span>
    <a class="comment-user">user0</a></li></ul></div></div>`;
  const text = await textOf(
    "https://stackoverflow.com/questions/1/reverse",
    "<title>python - Reverse a list - Stack Overflow</title>",
    `<div id="question-header"><h1><a href="/questions/1">Reverse a list</a></h1></div><div id="mainbar">
    ${post('class="question js-question" id="question"', 12, "<p>How?</p>")}<div id="answers">
    ${post('class="answer accepted-answer"', 40, '<pre class="lang-py s-code-block"><code>if a:\n    a[::-1]\n</code></pre>')}
    ${post('class="answer"', -1, "<p>Do not.</p>")}</div></div><div id="sidebar">CHROME hot questions</div>`,
  );
  expect(text.match(/^#.*/gm)).toEqual([
    "# Reverse a list",
    "## Question | score 12 | user12",
    "## Accepted answer | score 40 | user40",
    "## Answer | score -1 | user-1",
  ]);
  for (const part of ["Tags: python", "```py\nif a:\n    a[::-1]\n```", "Do not.", "- user0: Try `n40`"])
    expect(text).toContain(part);
});

test("Wikipedia: the article, without edit links and navigation boxes", async () => {
  const text = await textOf(
    "https://en.wikipedia.org/wiki/Queue",
    '<title>Queue - Wikipedia</title><meta property="og:title" content="Queue - Wikipedia">',
    `<main><h1 id="firstHeading">Queue</h1><div id="p-lang-btn">CHROME languages</div><div id="mw-content-text">
    <div class="mw-parser-output"><p>${PROSE.repeat(3)}<sup id="cite_ref-1" class="reference"><a href="#cite_note-1">[1]</a></sup></p>
    <div class="mw-heading mw-heading2"><h2 id="Use">Use</h2><span class="mw-editsection">[<a href="/w/index.php?action=edit">CHROME edit</a>]</span></div>
    <p>${PROSE}</p><table class="wikitable"><tr><th>Step</th><th>Cost</th></tr><tr><td>Insert</td><td>O(1)</td></tr></table>
    <ol class="references"><li id="cite_note-1"><span class="reference-text">A book on queues.</span></li></ol>
    <div role="navigation" class="navbox"><a href="/wiki/Stack">CHROME structures</a></div></div></div></main>`,
  );
  for (const part of ["# Queue\n", "## Use\n", "| Insert | O(1) |", "[^1]: A book on queues."])
    expect(text).toContain(part);
});

test("Reddit: the post and the comments that the page holds", async () => {
  const text = await textOf(
    "https://www.reddit.com/r/queues/comments/abc/best/",
    "<title>Best queue? : r/queues</title>",
    `<shreddit-post author="user1"><h1>Best queue?</h1><div slot="text-body"><p>Mine is slow.</p></div></shreddit-post>
    <shreddit-comment author="user2" depth="0" score="5"><div slot="comment"><p>Use a ring.</p></div></shreddit-comment>
    <aside>CHROME related</aside>`,
  );
  expect(text).toMatch(/^# Best queue\?.*Mine is slow\..*user2.*Use a ring\./s);
});

test("npm: the README, with the version and licence", async () => {
  const text = await textOf(
    "https://packages.test/package/tiny-queue",
    "<title>tiny-queue - npm</title>",
    `<main><div id="top"><ul role="tablist"><li><a id="package-tab-readme">CHROME Readme</a></li></ul>
    <section id="tabpanel-readme" role="tabpanel"><article><div id="readme"><p>${PROSE}</p><h3>License</h3><p>See the file.</p>
    <div class="highlight highlight-source-js"><pre>queue.<span class="pl-en">push</span>(1)</pre></div></div></article></section>
    <div><h3>Repository</h3><p><a href="https://code.test/q">code.test/q</a></p><div><h3>Weekly Downloads</h3><p>CHROME</p></div>
    <div><h3>Version</h3><p>2.0.3</p></div><div><h3>License</h3><p>ISC</p></div></div></div></main>`,
  );
  expect(text).toStartWith(
    "# tiny-queue - npm\n\n- Repository: https://code.test/q\n- Version: 2.0.3\n- License: ISC\n\nA queue",
  );
  expect(text).toContain("```js\nqueue.push(1)\n```");
});

test("arXiv: the title, authors, abstract and link to the paper", async () => {
  const text = await textOf(
    "https://arxiv.org/abs/0000.00000",
    '<title>[0000.00000] On Queues</title><meta name="citation_pdf_url" content="https://arxiv.org/pdf/0000.00000">',
    `<main><div id="abs"><div class="dateline">[Submitted on 2 Mar 2024]</div>
    <h1 class="title mathjax"><span class="descriptor">Title:</span>On Queues</h1>
    <div class="authors"><span class="descriptor">Authors:</span><a href="/a/1">Author One</a>, <a href="/a/2">Author Two</a></div>
    <blockquote class="abstract mathjax"><span class="descriptor">Abstract:</span>We bound $q_i \\le n$.</blockquote>
    <div class="metatable"><table><tr><td>Subjects:</td><td>Algorithms (cs.DS)</td></tr></table></div></div>
    <div class="extra-services"><a href="/pdf/0000.00000">View PDF</a></div><div id="labstabs"><p>CHROME ${PROSE.repeat(3)}</p></div></main>`,
  );
  expect(text).toBe(`# On Queues\n
Author One, Author Two | [Submitted on 2 Mar 2024]\n
- Subjects: Algorithms (cs.DS)
- PDF: https://arxiv.org/pdf/0000.00000\n
## Abstract\n
We bound $q_i \\le n$.\n`);
});

test("a page too large for the extractor keeps its text, code and links", async () => {
  const body = `<h1>All</h1><pre>a<br>  b</pre><p><a href="x">link</a></p><script>CHROME</script><h2>End</h2>`;
  const { text, notes } = await articleText(
    page("<title>Manual</title>", `<nav>${"<i></i>".repeat(40_000)}</nav>${body}`),
    "http://a.test/",
  );
  expect(text).toStartWith("# Manual\n\n## All\n\n```\na\n  b\n```\n\n[link](http://a.test/x)\n\n## End\n");
  expect(notes.join()).toContain("too large");
});

test("a reference keeps the entries that are mostly links", async () => {
  const entry = `<section><a href="/src">Source</a> <h3>impl <a href="/send">Send</a> for <a href="/barrier">Barrier</a></h3></section>`;
  const prose = `<section><p>${PROSE.repeat(15)}</p></section>`;
  expect(await textOf("http://a.test/", "", `<main>${prose}${entry}${prose}</main>`)).toContain("Barrier");
});

test("a table with merged cells is Markdown too, and one that lays out the page is taken apart", async () => {
  const data = `<table><tr><th rowspan=2>Kind<th colspan=2>Cost<th>Note<tr><td>Put<td>Take<td>Size</table>`;
  const layout = `<table><tr><td colspan=2><h2>Use</h2><tr><td>Q.<td><pre>a\n  b</pre></table>`;
  const text = await textOf("http://a.test/", "", `<article><p>${PROSE}</p>${data}${layout}<p>${PROSE}</p></article>`);
  expect(text).toContain("| Kind | Cost |  | Note |\n| --- | --- | --- | --- |\n|  | Put | Take | Size |");
  expect(text).toMatch(/^## Use\n\nQ\.\n\n```\na\n {2}b\n```/m);
});

test("variants of an example stay on lines of their own", async () => {
  expect(
    await textOf("http://a.test/", "", `<p>${PROSE}</p><pre><code>import a;</code><code>require(a);</code></pre>`),
  ).toMatch(/import a;\n+require/);
});

test("formulas, callouts, marks and embedded media are kept", async () => {
  const body = `<p>${PROSE} So <math><semantics><mi>x</mi><annotation encoding="application/x-tex">\\frac{a}{b}</annotation>
    </semantics></math> is a<sub>max</sub>, <mark>at most</mark> 10<sup>2</sup>, or <code>a\`b</code>.</p>
    <div class="markdown-alert markdown-alert-warning"><p class="markdown-alert-title">Warning</p><p>It deletes.</p></div>
    <video src="/tour.mp4" width="640" height="480" controls></video><p>${PROSE}</p>`;
  const text = await textOf("http://a.test/", "", `<article>${body}</article>`);
  expect(text).toContain("So $\\frac{a}{b}$ is a<sub>max</sub>, ==at most== 10², or `` a`b ``.");
  expect(text).toMatch(/^> \[!warning] Warning\n[> \n]*It deletes\./m);
  expect(text).toContain("[video](http://a.test/tour.mp4)");
});
