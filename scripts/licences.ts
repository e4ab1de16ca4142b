import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { project } from "./build.ts";

/** Stops at an installed package, since some keep copies of others under a node_modules of their own dist. */
const PACKAGE_FOLDER = /^.*?(\/node_modules\/(@[^/]+\/)?[^/]+)+/;
const NOTICE_FILE = /(^|\/)(licen[cs]e|copying|notice)/i;

/** What a package holds that its own licence files do not cover. */
const ALSO_HOLDS: Record<string, string> = {
  "@hyzyla/pdfium": "PDFium (BSD-3-Clause and Apache-2.0): https://pdfium.googlesource.com/pdfium/+/main/LICENSE",
  "@vscode/ripgrep": "ripgrep (MIT or Unlicense), with PCRE2 (BSD-3-Clause): https://github.com/BurntSushi/ripgrep",
  unpdf: "PDF.js (Apache-2.0), whose licence stands under pdfjs-dist",
};

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = (readdirSync(folder, { recursive: true }) as string[])
    .filter(
      (file) =>
        NOTICE_FILE.test(file) && statSync(join(folder, file)).isFile() && !/node_modules|\.(m?[jt]s|map)$/.test(file),
    )
    .sort()
    .map((file) => `[${file}]\n${readFileSync(join(folder, file), "utf8").trim()}`);
  const also = Object.entries(ALSO_HOLDS).flatMap(([prefix, what]) =>
    name.startsWith(prefix) ? `Also holds ${what}` : [],
  );
  return [`${name} ${version} (${license})`, ...also, ...texts].join("\n\n");
}

/** The licences of filewright, Bun, and every package that one of these files belongs to. */
export function licenceNotices(bundledFiles: string[]): string {
  const folders = bundledFiles.flatMap((file) => PACKAGE_FOLDER.exec(file.replaceAll("\\", "/"))?.[0] ?? []);
  const bun = readFileSync(join(project, "node_modules/bun-types/docs/project/license.mdx"), "utf8");
  const notices = [
    `filewright\n\n${readFileSync(join(project, "LICENSE"), "utf8").trim()}`,
    `Bun ${Bun.version}, the runtime\n\n${bun.replace(/^---.*?---/s, "").trim()}`,
    ...[...new Set(folders.map((folder) => realpathSync(folder)))].map(noticeOf).sort(),
  ];
  return `${notices.join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
