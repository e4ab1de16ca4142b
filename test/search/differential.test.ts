// FILEWRIGHT_TEST_ROUNDS and FILEWRIGHT_TEST_SEED make a longer or a different run.
import { expect, test } from "bun:test";
import { scratch } from "../support/scratch.ts";
import { connect } from "../support/server.ts";
import { changer, randomSearch, seeded } from "./random.ts";
import { indexAnswers, TRACE, warm } from "./support.ts";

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
