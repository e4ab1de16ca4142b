// The tree by itself, with no ignore rules. The index's use of it is in differential.test.ts.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { WatchedTree } from "../../src/files/tree/watched-tree.ts";
import { createPace } from "../../src/pace.ts";
import { scratch } from "../support/scratch.ts";
import { changer, seeded } from "./random.ts";

const includes = (path) => basename(path) !== ".git";

function filesOnDisk(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!includes(path)) return [];
    if (entry.isDirectory()) return filesOnDisk(path);
    return entry.isFile() ? [[path, readFileSync(path, "latin1")]] : [];
  });
}

test.each([0, 3, Number.POSITIVE_INFINITY])(
  "a copy that is updated only as a tree reports stays equal to the disk, with %d watches",
  async (maxWatches) => {
    const top = scratch({ "home/.keep": "" });
    const random = seeded(11);
    const change = changer(random, top.root);
    const copy = new Map();
    const listener = {
      created: (file) => file,
      changed: ({ path }) => copy.set(path, readFileSync(path, "latin1")),
      removed: ({ path }) => copy.delete(path),
    };
    const pace = createPace(new AbortController().signal);
    const tree = new WatchedTree(top.path("root"), { includes, listener, maxWatches, pace });
    for (let round = 0; round < 150; round++) {
      random.some(4, change);
      expect(await tree.refresh()).toBe(true);
      expect([round, copy]).toEqual([round, new Map(filesOnDisk(tree.root))]);
      expect(tree.files.size).toBe(copy.size);
    }
    tree.close();
  },
  60_000,
);
