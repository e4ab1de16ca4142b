// Seeded comparisons with `git apply` and `git am`.
import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { git } from "../support/git.ts";
import { contents, scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const ROUNDS = Number(process.env.FILEWRIGHT_TEST_ROUNDS ?? 1);
const TIMEOUT_MS = 60_000 * ROUNDS;
const check = (property, numRuns) => fc.assert(property, { seed: 7, numRuns: numRuns * ROUNDS });

const line = fc.constantFrom("a\n", "b\n", "c\n", "d\n", "\n", "-- \n");
const text = fc.array(line, { minLength: 1, maxLength: 16, size: "max" }).map((lines) => lines.join(""));
const change = fc.tuple(fc.nat(16), fc.nat(2), fc.array(line, { maxLength: 2 }));
const changed = (before, [at, count, added]) =>
  before
    .split(/(?<=\n)/)
    .toSpliced(at, count, ...added)
    .join("");
const name = fc.constantFrom("f", "g", "sub/h", "sp ace");
const tree = fc.dictionary(name, text, { minKeys: 1, noNullPrototype: true });

/** Makes the folder, or one inside it, hold just these files. */
function fill(folder, files, inside = "") {
  for (const each of ["f", "g", "sub", "sp ace"]) rmSync(folder.path(inside + each), { recursive: true, force: true });
  mkdirSync(folder.path(`${inside}sub`), { recursive: true });
  for (const [each, content] of Object.entries(files)) folder.write(inside + each, content);
}

function gitApplies(folder, patch) {
  folder.write(".git.diff", patch);
  try {
    git(folder, "apply", ".git.diff");
    return true;
  } catch {
    return false;
  }
}

test(
  "diff -ruN gives git's tree in any time zone",
  async () => {
    const { folder, server } = serve({}, ["--allow-unread", "--stateless"]);
    const [pair, theirs] = [scratch(), scratch()];
    const zone = fc.constantFrom("UTC0", "CET-1", "PST8", "IST-5:30", "NST3:30", "LINT-14");
    const property = fc.asyncProperty(tree, tree, zone, async (before, after, TZ) => {
      fill(pair, before, "old/");
      fill(pair, after, "new/");
      const options = { cwd: pair.root, encoding: "utf8", env: { ...process.env, TZ } };
      const patch = spawnSync("diff", ["-ruN", "old", "new"], options).stdout;
      fc.pre(patch !== "");
      for (const each of [folder, theirs]) fill(each, before);
      expect(gitApplies(theirs, patch)).toBe(true);
      expect((await server.call("apply_patch", { patch })).notes).toEqual([]);
      expect(contents(folder)).toEqual(contents(theirs));
    });
    await check(property, 40);
  },
  TIMEOUT_MS,
);

test(
  "applied twice, or to a file that has changed, a diff gives git's bytes, a note or a refusal",
  async () => {
    const { folder, server } = serve({}, ["--allow-unread", "--stateless"]);
    const [pair, theirs] = [scratch(), scratch()];
    const outcomes = new Set();
    const changes = fc.array(change, { minLength: 1, maxLength: 3 });
    const program = fc.constantFrom(["diff"], ["git", "diff", "--no-index", "--no-prefix"]);
    const property = fc.asyncProperty(
      text,
      changes,
      fc.option(change, { freq: 2 }),
      program,
      fc.nat(3),
      async (before, own, other, [command, ...args], context) => {
        const after = own.reduce(changed, before);
        fc.pre(before !== after);
        pair.write("a/f", before);
        pair.write("b/f", after);
        const patch = spawnSync(command, [...args, `-U${context}`, "a/f", "b/f"], {
          cwd: pair.root,
          encoding: "utf8",
        }).stdout;
        for (const each of [folder, theirs]) each.write("f", other ? changed(before, other) : after);
        const { result, error } = await server.request("apply_patch", { patch });
        if (error) expect(["no_match", "ambiguous_match", "invalid_arguments"]).toContain(error.data.code);
        const outcome = error ? "refused" : result.notes.length > 0 ? "noted" : "same";
        if (outcome === "same") expect([gitApplies(theirs, patch), theirs.text("f")]).toEqual([true, folder.text("f")]);
        outcomes.add(outcome);
      },
    );
    await check(property, 200);
    expect(outcomes.size).toBe(3);
  },
  TIMEOUT_MS,
);

test(
  "a series of mails gives the tree that git am does",
  async () => {
    const { folder, server } = serve({}, ["--allow-unread", "--stateless"]);
    const step = fc.tuple(fc.constantFrom("edit", "copy", "copy", "rename", "delete"), name, name, change);
    const series = fc.array(step, { minLength: 2, maxLength: 4 });
    const flags = fc.subarray(["--base=base", "--no-signature", "--cover-letter"]);
    const property = fc.asyncProperty(tree, series, flags, async (start, steps, options) => {
      const theirs = scratch(start);
      const commit = () => {
        git(theirs, "add", "-A");
        git(theirs, "commit", "-m", "Change it\n\n@@ is prose here\n- and so is this");
      };
      git(theirs, "init");
      commit();
      git(theirs, "tag", "base");
      const files = { ...start };
      for (const [action, from, to, edit] of steps) {
        const before = JSON.stringify(files);
        if (action === "edit" || !(from in files)) files[from] = `${changed(files[from] ?? "", edit)}more\n`;
        else if (action !== "delete" && !(to in files)) files[to] = files[from];
        else delete files[from];
        if (action === "rename" && files[to] === files[from]) delete files[from];
        fc.pre(JSON.stringify(files) !== before);
        fill(theirs, files);
        commit();
      }
      const patch = git(theirs, "format-patch", "--stdout", "-C", "-C", ...options, "base");
      git(theirs, "reset", "--hard", "base");
      theirs.write(".git/series", patch);
      git(theirs, "am", "--empty=drop", ".git/series");
      fill(folder, start);
      const { error } = await server.request("apply_patch", { patch });
      fc.pre(!error?.message.includes("cannot swap"));
      expect([error, contents(folder)]).toEqual([undefined, contents(theirs)]);
    });
    await check(property, 20);
  },
  TIMEOUT_MS,
);
