import { expect, test } from "bun:test";
import { eml, msg } from "../support/samples/legacy.ts";
import { docx, wordParagraph, zip } from "../support/samples/office.ts";
import { bytes } from "../support/scratch.ts";
import { lines, reader } from "./support.ts";

const DOCUMENT = { mode: "document" };
const ATTACHED = { "report.docx": docx(wordParagraph("figures")), "key.pem": "secret" };

test("an email is text until mode: document decodes it, and its attachments are members", async () => {
  const source = eml("Grüße", "Roses are red", ATTACHED);
  const { read, text, fail } = reader({ "a.eml": source, "a.zip": zip({ cur: source }) }, ["--deny", "*.pem"]);
  expect(await read("a.eml")).toMatchObject({ kind: "text", notes: [expect.stringContaining("mode: document")] });
  expect(await read("a.eml:raw")).toMatchObject({ content: source, notes: [] });
  const decoded = await text("a.eml", DOCUMENT);
  expect(decoded).toStartWith(
    lines("From: Sales <sales@example.com>", "To: office@example.com", "Subject: Grüße", "", "Roses are red"),
  );
  expect([decoded.includes("[Attachment: report.docx"), decoded.includes("key.pem")]).toEqual([true, false]);
  expect(await text("a.zip:cur", DOCUMENT)).toBe(decoded);
  expect(await text("a.eml:report.docx")).toBe("figures\n");
  expect((await fail("a.eml:key.pem")).code).toBe("denied");
  expect((await fail("a.eml:other")).code).toBe("not_found");
});

test("an mbox gives each message, and attachments of one name stay apart", async () => {
  const from = "From sales@example.com Mon Jan  1 10:00:00 2024\n";
  const plain = "Subject: Third\n\n>From here on\n";
  const layout = "<table><tr><td><table><tr><td><p>Hi <b>you</b></table></table>";
  const messages = [eml("First", "one", { "a.txt": "1" }), eml("Second", layout, { "a.txt": "2" }, "text/html"), plain];
  const { text } = reader({ inbox: messages.map((message) => `${from}${message}\n`).join("") });
  const content = await text("inbox", DOCUMENT);
  expect(content).toContain("Subject: Second\n\nHi **you**\n\n[Attachment: 2/a.txt, 1 B]");
  expect(content).toEndWith(lines("## Message 3 of 3", "Subject: Third", "", "From here on"));
  expect([await text("inbox:a.txt"), await text("inbox:2/a.txt")]).toEqual(["1", "2"]);
});

test("an Outlook message needs no mode", async () => {
  const { text } = reader({ "a.msg": msg("Grüße", "Roses", ATTACHED), "empty.msg": msg("Empty", " ") });
  expect(await text("a.msg")).toStartWith(
    "From: sales@example.com\nSubject: Grüße\n\nRoses\n\n[Attachment: report.docx",
  );
  expect(await text("a.msg:report.docx")).toBe("figures\n");
  expect(await text("empty.msg")).toContain("has no text");
});

test("an HTML page's title is shown, though its head has no tags", async () => {
  const { text } = reader({ "a.html": "<title>Shop</title><p>Open<svg><title>Logo</title></svg>" });
  expect(await text("a.html", DOCUMENT)).toStartWith("Title: Shop\n\nOpen");
});

test("HTML converts in its own charset, pages on in the mode, and stays editable as text", async () => {
  const page = bytes('<meta charset="windows-1252"><script>x()</script><h1>Caf\xe9</h1><p>Open');
  const { server, read, text } = reader({ "a.html": page, "b.html": "<p>old</p>\n", "a.txt": "a\n" });
  expect(await text("a.html", { ...DOCUMENT, limit: 1 })).toBe("# Café\n");
  expect(await text(undefined, { offset: 3 })).toBe("Open\n");
  expect((await read("a.txt", DOCUMENT)).notes.join()).toContain("only for email");

  const edit = { file_path: "b.html", old_string: "old", new_string: "new" };
  await read("b.html", DOCUMENT);
  expect((await server.fail("edit_file", edit)).code).toBe("not_read");
  await read("b.html");
  await server.call("edit_file", edit);
  expect(await text("b.html", DOCUMENT)).toBe("new\n");
});

test("a local page keeps its link targets and its code's languages", async () => {
  const { text } = reader({
    "a.html": `<h2><a href="#use">Use</a></h2><p>See <a href="../api.html#take" title="Reference">take</a>,
      <a href="https://example.com/"><img src="logo.png" alt="Home"></a> and <a href="javascript:go()">more</a>.</p>
      <pre><code class="language-python">take(q)</code></pre>
      <div class="highlight-sh"><div class="highlight"><pre>echo \`\`\`</pre></div></div>`,
  });
  expect(await text("a.html", DOCUMENT)).toBe(
    lines(
      ...[
        "## Use",
        "",
        'See [take](../api.html#take "Reference"), [![Home](logo.png)](https://example.com/) and more.',
      ],
      ...["", "```python", "take(q)", "```", "", "````sh", "echo ```", "````"],
    ),
  );
});

test("code in a list keeps its blank lines, and a list may start at zero", async () => {
  const { text } = reader({ "a.html": "<ol start=0><li>Write<pre>- a\n\n- b</pre></ol>" });
  expect(await text("a.html", DOCUMENT)).toBe(lines("0. Write", "", "    ```", "    - a", "", "    - b", "    ```"));
});

test("a link around a heading or a list is kept, and so is a list beside its item", async () => {
  const { text } = reader({
    "a.html": '<a href="b"><h2>B</h2><ul><li>c</ul></a><hr><ul><li>d</li><ul><li>e</ul></ul>',
  });
  expect(await text("a.html", DOCUMENT)).toBe(lines("## [B](b)", "", "- [c](b)", "", "---", "", "- d", "    - e"));
});
