// Collects the licence notices of everything that a release binary bundles.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { project } from "./build.ts";

/** Matches a file's installed package, and not a copy of another package that it bundles under its own dist folder. */
const PACKAGE_FOLDER = /^.*?(\/node_modules\/(@[^/]+\/)?[^/]+)+/;
const NOTICE_FILE = /(^|\/)(licen[cs]e|copying|notice)/i;

/** Third-party code in a package that the package's own licence files do not cover. */
const ALSO_HOLDS: Record<string, string> = {
  "@hyzyla/pdfium": "PDFium (BSD-3-Clause and Apache-2.0): https://pdfium.googlesource.com/pdfium/+/main/LICENSE",
  "@repomix/tree-sitter-wasms":
    "the Swift and Dart grammars (MIT): https://github.com/alex-pinkus/tree-sitter-swift, https://github.com/UserNobody14/tree-sitter-dart",
  "@ruby/prism": "Prism (MIT): https://github.com/ruby/prism",
  "@wasm-fmt/dart_fmt": "dart_style (BSD-3-Clause): https://github.com/dart-lang/dart_style",
  "@wasm-fmt/gofmt":
    "Go's go/format (BSD-3-Clause): https://go.dev/LICENSE, with TinyGo's runtime: https://github.com/tinygo-org/tinygo",
  "@wasm-fmt/lua_fmt":
    "StyLua and full-moon (MPL-2.0), whose source is at https://github.com/JohnnyMorganz/StyLua and https://github.com/Kampfkarren/full-moon",
  "@wasm-fmt/mago_fmt": "Mago (MIT or Apache-2.0): https://github.com/carthage-software/mago",
  "@wasm-fmt/ruff_fmt": "Ruff (MIT): https://github.com/astral-sh/ruff",
  "@wasm-fmt/shfmt":
    "mvdan/sh (BSD-3-Clause): https://github.com/mvdan/sh, with TinyGo's runtime: https://github.com/tinygo-org/tinygo",
  "@vscode/ripgrep": "ripgrep (MIT or Unlicense), with PCRE2 (BSD-3-Clause): https://github.com/BurntSushi/ripgrep",
  "libarchive-wasm":
    "libarchive (BSD-2-Clause): https://github.com/libarchive/libarchive/blob/master/COPYING, with zlib (Zlib), bzip2 (bzip2-1.0.6), liblzma (0BSD) and OpenSSL (Apache-2.0)",
  "xz-decompress":
    "xzwasm (MIT), XZ Embedded (public domain) and walloc (MIT): https://github.com/httptoolkit/xz-decompress",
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
