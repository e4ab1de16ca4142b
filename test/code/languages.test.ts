import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";
import { FILES, SAMPLES, splitOutline } from "./samples.ts";

const SAVED_AS = {
  "UTF-8": (text) => text,
  "CRLF, with a BOM and no final newline": (text) => `\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
};

for (const [form, save] of Object.entries(SAVED_AS)) {
  test(`every language has its outline and its symbols, saved as ${form}`, async () => {
    const { server } = serve(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)])));
    const found = {};
    for (const [file_path, { text, symbols }] of Object.entries(SAMPLES)) {
      const outline = splitOutline(await server.call("read_file", { file_path, mode: "outline" })).rows;
      found[file_path] = { text, outline, symbols: {} };
      for (const symbol of Object.keys(symbols)) {
        const { result, error } = await server.request("read_file", { file_path, symbol });
        found[file_path].symbols[symbol] = error?.message ?? [result.start_line, result.end_line];
      }
    }
    expect(found).toEqual(SAMPLES);
  });
}

test("an outline and its closing selector leave out no line between them", async () => {
  const { server } = serve(FILES);
  for (const [name, text] of Object.entries(FILES)) {
    const { rows, selector } = splitOutline(await server.call("read_file", { file_path: `${name}:outline` }));
    const folded = await server.call("read_file", { file_path: selector, style: "plain" });
    const seen = new Set(`${rows.replaceAll(" …", "")}\n${folded.content.replace(/^(\d+)\t/gm, "$1 ")}`.split("\n"));
    const numbered = text.split("\n").map((line, index) => `${index + 1} ${line}`);
    expect(numbered.filter((line) => /^\d+ .*\S/.test(line) && !seen.has(line))).toEqual([]);
  }
});
