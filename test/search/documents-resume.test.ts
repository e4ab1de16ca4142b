import { expect, test } from "bun:test";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { parseCommandLine } from "../../src/cli/options.ts";
import { settingsFrom } from "../../src/cli/startup.ts";
import { convertDocuments } from "../../src/search/documents/convert.ts";
import { TextCache } from "../../src/search/documents/text-cache.ts";
import { Search } from "../../src/search/search.ts";
import { backgroundCall } from "../../src/workspace/call.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { scratch } from "../support/scratch.ts";

const workspaceOn = (folder) =>
  new Workspace(settingsFrom(parseCommandLine(["--state-dir", "state"]), ["."], folder.root));

test("a search that has no time left says so, and the next goes on from the same page", async () => {
  const folder = scratch({ "a.pdf": pdf(["one", "two", "three"].map((text) => textAt(72, 700, text))) });
  const call = backgroundCall("grep", workspaceOn(folder));
  const searches = [];
  do {
    searches.push(new Search({ path: "a.pdf" }, call, call.signal));
    await convertDocuments(searches.at(-1), 0);
  } while (searches.at(-1).notes.join().includes("1 document left"));
  expect(searches.length).toBeGreaterThanOrEqual(3);
  const { path, pageStarts } = searches.at(-1).documents.get(folder.path("a.pdf"));
  expect(pageStarts).toEqual([1, 3, 5]);
  expect(readFileSync(path, "utf8")).toEndWith("## Page 1 of 3\none\n## Page 2 of 3\ntwo\n## Page 3 of 3\nthree\n");
});

test("the cache drops what was used least recently", () => {
  const folder = scratch();
  const cache = new TextCache(workspaceOn(folder));
  for (const key of ["used", "unused"]) cache.set(key, {}, Buffer.alloc(10_000));
  const stored = folder.path("state/cache/documents");
  for (const name of readdirSync(stored)) utimesSync(`${stored}/${name}`, 0, 0);
  cache.get("used");
  cache.trim(20_000);
  expect([cache.get("used")?.size, cache.get("unused")]).toEqual([10_000, undefined]);
});
