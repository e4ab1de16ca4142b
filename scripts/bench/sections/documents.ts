import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import { docx, wordParagraph } from "../../../test/support/samples/office.ts";
import { pdf, textAt } from "../../../test/support/samples/pdf.ts";
import { FILEWRIGHT, formatNumber, type Section, speedRow, timed } from "../measure.ts";

const DOCUMENTS = 100;
const [PAGES, LINES] = [5, 50];
const OTHERS = "pdftotext and pandoc";

/** Every other document is a PDF, and each has the word "walrus" once. */
function writeDocument(folder: string, number: number): string {
  const pages = Array.from({ length: PAGES }, (_, page) =>
    Array.from({ length: LINES }, (_, line) => `Report ${number} counts ${page * LINES + line} vessels in the harbour`),
  );
  pages.at(-1)?.push("and one walrus");
  const isPdf = number % 2 === 0;
  const path = join(folder, `${number}.${isPdf ? "pdf" : "docx"}`);
  const drawn = (lines: string[]): string => lines.map((text, line) => textAt(72, 740 - 12 * line, text)).join("");
  writeFileSync(
    path,
    isPdf
      ? pdf(pages.map(drawn))
      : docx(
          pages
            .flat()
            .map((text) => wordParagraph(text))
            .join(""),
        ),
  );
  return path;
}

function convertWithOthers(paths: string[]): void {
  for (const path of paths) {
    if (path.endsWith(".pdf")) execFileSync("pdftotext", [path, "-"]);
    else execFileSync("pandoc", [path, "-t", "plain"]);
  }
}

export const section: Section = async function* ({ scratch }) {
  const folder = join(scratch, "documents");
  mkdirSync(folder);
  const paths = Array.from({ length: DOCUMENTS }, (_, number) => writeDocument(folder, number));
  const areInstalled = ["pdftotext", "pandoc"].every((program) => !spawnSync(program, ["-v"]).error);
  const theirs = areInstalled ? (await timed(() => convertWithOthers(paths))).ms : undefined;
  for (const [which, minRatio] of Object.entries({ first: 1, second: 20 })) {
    // Each search has a new process, so the second gains only from the cache on the disk.
    const server = new Client([...FILEWRIGHT, folder, "--state-dir", join(scratch, "state")]);
    try {
      const { ms, value } = await timed(() => server.call("grep", { pattern: "walrus", documents: true }));
      if (value.files.length !== DOCUMENTS) throw new Error(`The ${which} search found ${value.files.length} files`);
      const work = `The ${which} search of ${DOCUMENTS} documents`;
      if (theirs) yield speedRow(work, [ms, theirs], OTHERS, minRatio);
      else yield { work, ours: `${formatNumber(ms)} ms`, baseline: `${OTHERS} are not both installed` };
    } finally {
      await server.stop();
    }
  }
};
