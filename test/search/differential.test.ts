// FILEWRIGHT_TEST_ROUNDS and FILEWRIGHT_TEST_SEED make a longer or a different run.
import { expect, test } from "bun:test";
import { scratch } from "../support/scratch.ts";
import { connect, run } from "../support/server.ts";
import { changer, randomSearch, seeded } from "./random.ts";
import { indexAnswers, STORED, TRACE, warm } from "./support.ts";

const ROUNDS = Number(process.env.FILEWRIGHT_TEST_ROUNDS ?? 150);
const SEED = Number(process.env.FILEWRIGHT_TEST_SEED ?? 1);

const comparable = ({ result, error }) => JSON.stringify(result ?? error).replace(/match-\w{8}/g, "match");

test.each([
  ["with change events", {}, 1],
  ["with no change events", { FILEWRIGHT_INDEX_WATCHES: "0" }, 0.3],
  ["past its limits on watches and memory", { FILEWRIGHT_INDEX_WATCHES: "3", FILEWRIGHT_INDEX_MIB: "0" }, 0.3],
])(
  "the index gives what a scan gives, %s",
  async (_name, settings, share) => {
    const top = scratch({ "home/.keep": "" });
    const random = seeded(SEED + Object.keys(settings).length);
    const change = changer(random, top.root);
    const env = { HOME: top.path("home"), XDG_CONFIG_HOME: "", ...settings, ...TRACE };
    const indexed = connect(top, ["serve", "root"], { env });
    const scanning = connect(top, ["serve", "root", "--no-index"], { env });
    await warm(indexed);
    const rounds = Math.ceil(ROUNDS * share);
    for (let round = 0; round < rounds; round++) {
      random.some(4, change);
      const search = randomSearch(random);
      const replies = await Promise.all([indexed, scanning].map((server) => server.request(...search)));
      const [ours, theirs] = replies.map((reply) => ({ round, search, answer: comparable(reply) }));
      expect(ours).toEqual(theirs);
    }
    expect(indexed.stderr).not.toContain("index: off");
    expect(indexAnswers(scanning)).toBe(0);
    expect(indexAnswers(indexed)).toBeGreaterThan(0);
    if (process.env.FILEWRIGHT_TEST_ROUNDS) console.log(`${indexAnswers(indexed)} index answers in ${rounds} rounds`);
  },
  60_000 + ROUNDS * 300,
);

test(
  "a stored index gives what a scan gives, across restarts, kills, a second server and single calls",
  async () => {
    const top = scratch({ "home/.keep": "" });
    const random = seeded(SEED + 7);
    const change = changer(random, top.root);
    const env = { HOME: top.path("home"), XDG_CONFIG_HOME: "", ...STORED };
    const state = ["--state-dir", scratch().root];
    const started = [];
    const start = (more) => {
      started.push(connect(top, ["serve", "root", ...state], { env: { ...env, ...more } }));
      return started.at(-1);
    };
    const scanning = connect(top, ["serve", "root", "--no-index"], { env });
    const servers = [start(), start()];
    await Promise.all(servers.map(warm));
    for (let round = 0; round < ROUNDS * 0.4; round++) {
      const which = random.below(2);
      const ending = random.pick(["kill", "stop", undefined, undefined, undefined]);
      if (ending === "kill") servers[which].process.kill("SIGKILL");
      if (ending) await servers[which].stop();
      random.some(3, change);
      // Times are trusted only once they are a little old.
      if (random.chance(15)) await Bun.sleep(60);
      if (ending) servers[which] = start(random.chance(25) ? { FILEWRIGHT_INDEX_WATCHES: "0" } : {});
      const search = randomSearch(random);
      const replies = await Promise.all([scanning, ...servers].map((server) => server.request(...search)));
      const [theirs, ...ours] = replies.map((reply) => ({ round, search, answer: comparable(reply) }));
      expect(ours).toEqual([theirs, theirs]);
      if (ending && random.chance(50)) await warm(servers[which]);
      if (!random.chance(10)) continue;
      const line = ["call", "grep", random.pick(["alpha", "mast", "absent"]), "--root", "root", ...state];
      const [stored, scanned] = [line, [...line, "--no-index"]].map((args) => run(top, args, { env }));
      expect([round, stored.status, stored.stdout]).toEqual([round, 0, scanned.stdout]);
    }
    const traces = started.map(({ stderr }) => stderr).join("");
    expect(traces).not.toContain("index: off");
    expect(traces).toContain("index: restored");
    if (process.env.FILEWRIGHT_TEST_ROUNDS) console.log(`${traces.match(/index: restored/g).length} restores`);
  },
  60_000 + ROUNDS * 300,
);
