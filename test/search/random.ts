// Seeded changes to a small tree, and seeded searches of it.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";

export function seeded(seed) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const pick = (items) => items[below(items.length)];
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
  return { below, pick, some, chance: (percent) => below(100) < percent };
}

const WORDS = "alpha Alpha beta gamma_ray kelvin \u212aelvin ma\u017ft mast über ÜBER 日本語 a.b f(x) delta9 def".split(
  " ",
);
const QUERY_WORDS = ["masts", "gammaRay", "rays", "gen", "x.ts", "a/b", "the", "alpah", "本語", "u\u0308ber"];
const FOLDERS = ["", "", "a", "a", "a/b", "a/b/c", "gen", "a/gen", ".hid", "sp ace"];
const NAMES = ["x.ts", "y.ts", "z.go", "n.log", "Makefile", ".dot", "gen", "alpha.md", "[id].ts", "d.pdf", "\ufffd.ts"];
const RULES = ["gen/", "gen", "*.log", "/a/b", "b/", "!n.log", "!gen", "x.*", "a/*.ts", "/root/a/y.ts", ".hid"];
const GLOBS = [
  "*.ts",
  "**/*.ts",
  "a/**",
  "*.{go,md}",
  "**/x.*",
  "**",
  "*",
  "a/*/*.ts",
  "**/gen/*",
  "Makefile",
  "**/[id].ts",
  "a/[xy].ts",
];

function regex(random, depth = 2) {
  const word = () => random.pick(WORDS).replace(/[.()]/g, "\\$&");
  const inner = () => (depth > 0 ? regex(random, depth - 1) : word());
  const forms = [
    word,
    word,
    () => `${inner()}|${inner()}`,
    () => `(${inner()})${random.pick(["?", "*", "+", "{0,2}", "{1,2}", ""])} ${word()}`,
    () => `${word()}${random.pick(["?", "*", "+", "{0}", "+?", "+*"])}`,
    () =>
      `${inner()}${random.pick([".*", "\\s+", "\\W", "[ \\]x]", "[] |]", "[[:space:]]", "\\x20", "\\p{Zs}", "\\n"])}${inner()}`,
    () => random.pick([`(?i)${word().toUpperCase()}`, `(?i:${inner()})`, `(?x) ${[..."alpha"].join(" ")}`]),
    () => random.pick([`^${word()}`, `${word()}$`, `\\b${word()}\\b`, `\\<${word()}\\>`, `\\b{start}${word()}`]),
    () => random.pick([".", "", "absent", "absent(", "absent\\x00", "[a[b]]eta", "alpha)|(beta"]),
  ];
  return random.pick(forms)();
}

export function randomSearch(random) {
  const maybe = (percent, value) => (random.chance(percent) ? value : undefined);
  const where = { path: maybe(25, random.pick(FOLDERS)), include_ignored: maybe(3, true) };
  const page = { head_limit: maybe(30, random.below(4)), offset: maybe(15, random.below(3)) };
  const glob = maybe(25, random.pick([...GLOBS, "!*.ts", "!a"]));
  if (random.chance(20)) return ["glob", { pattern: random.pick(GLOBS), ...where, ...page }];
  if (random.chance(35)) {
    const query = random.some(4, () => random.pick([...WORDS, ...QUERY_WORDS])).join(" ");
    return ["search_local", { query, ...where, glob, limit: maybe(30, 2) }];
  }
  const literal = maybe(20, true);
  const flags = {
    literal,
    ignore_case: maybe(30, true),
    multiline: maybe(15, true),
    context: maybe(20, 1),
    word: maybe(10, true),
  };
  const output_mode = random.pick(["files_with_matches", "content", "count"]);
  const pattern = literal ? random.pick(WORDS) : regex(random);
  return [
    "grep",
    { pattern, output_mode, ...flags, ...where, ...page, glob, type: maybe(10, random.pick(["ts", "make", "dot"])) },
  ];
}

function content(random) {
  const line = () => random.some(3, () => random.pick(WORDS)).join(" ");
  const text = random.some(3, line).join(random.pick(["\n", "\n", "\r\n"])) + random.pick(["", "\n"]);
  const rare = [
    () => Buffer.from(`\ufeff${text}`, "utf16le"),
    () => `\ufeff${text}`,
    () => `${text}\0${text}`,
    () => `a\n\0${text}`,
    () => `${text}\n${"-\n".repeat(random.pick([6000, 50_000]))}\0${line()}`,
    () => `${"-\n".repeat(131_070)}${text}`,
    () => "",
    () => Buffer.from(text, "latin1"),
    () => Buffer.from(`${"-\n".repeat(131_070)}${text}`, "latin1"),
    () => Buffer.from(text, "utf16le"),
    () => Buffer.from(`${"-\n".repeat(65_535)}${text}`, "utf16le").swap16(),
  ];
  return random.chance(25) ? random.pick(rare)() : text;
}

/** Returns a function that makes one change under `top`, which holds the folders `root` and `home`. */
export function changer(random, top) {
  const root = join(top, "root");
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd: root,
      env,
      stdio: "ignore",
    });
  const folder = () => join(root, random.pick(FOLDERS.filter(Boolean)));
  const file = () => join(root, random.pick(FOLDERS), random.pick(NAMES));
  const write = (path, bytes = content(random)) => {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytes);
    return path;
  };
  const ruleFile = () =>
    random.chance(70)
      ? join(root, random.pick(FOLDERS), random.pick([".gitignore", ".gitignore", ".ignore", ".rgignore"]))
      : join(top, random.pick([".ignore", "root/.git/info/exclude", "home/.config/git/ignore", "own-rules"]));
  const changes = [
    ...Array(6).fill(() => write(file())),
    () => fs.appendFileSync(file(), ` ${random.pick(WORDS)}`),
    () => fs.renameSync(write(`${file()}.tmp`), file()),
    () => fs.renameSync(file(), file()),
    () => fs.renameSync(folder(), folder()),
    () => fs.renameSync(folder(), join(top, "away")),
    () => fs.renameSync(join(top, "away"), folder()),
    () => fs.rmSync(file(), { recursive: true }),
    () => random.chance(30) && fs.rmSync(folder(), { recursive: true }),
    () => fs.mkdirSync(folder(), { recursive: true }),
    () => fs.utimesSync(file(), 1, random.below(5)),
    () => fs.linkSync(file(), file()),
    () => {
      fs.linkSync(file(), join(root, "link"));
      fs.rmSync(write(join(root, "link")));
    },
    () => fs.symlinkSync(random.pick(["nowhere/at-all", file(), folder()]), file()),
    () => {
      const path = file();
      const { atime, mtime } = fs.statSync(path);
      fs.utimesSync(write(path, fs.readFileSync(path, "latin1").replaceAll("beta", "mast")), atime, mtime);
    },
    () => write(ruleFile(), random.some(2, () => random.pick(RULES)).join("\n")),
    () => fs.rmSync(ruleFile()),
    () => fs.rmSync(ruleFile()),
    () =>
      random.chance(30) ? fs.mkdirSync(join(root, "a/.git")) : fs.rmSync(join(root, "a/.git"), { recursive: true }),
    () => git("-C", random.pick([".", "a"]), "add", "--force", random.pick([file(), folder()])),
    () => git("rm", "-r", "--force", "--cached", random.pick([file(), folder()])),
    () => random.chance(30) && git("init", "a"),
    () =>
      git(
        "-C",
        random.pick([".", "a"]),
        "config",
        ...random.pick([
          ["core.excludesFile", join(top, "own-rules")],
          ["--unset", "core.excludesFile"],
        ]),
      ),
    () => random.chance(50) && git("worktree", "add", "--force", "--detach", join(folder(), "tree")),
    () => fs.rmSync(join(folder(), random.pick(["tree", "tree/.git"])), { recursive: true }),
    () => random.chance(50) && git("checkout", "--force", random.pick(["one", "two"])),
  ];
  fs.mkdirSync(root);
  git("init");
  for (const branch of ["one", "two"]) {
    git("checkout", "-b", branch);
    for (let count = 0; count < 12; count++) write(file().replace(/gen$/, "made"));
    git("add", "--all");
    git("commit", "--message", branch);
  }
  return () => {
    try {
      random.pick(changes)();
    } catch (error) {
      // Many changes pick a path that is missing, or of the wrong type.
      if (!error.code && !error.status) throw error;
    }
  };
}
