import { describe, expect, test } from "bun:test";
import { readdirSync, statSync, truncateSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { Reports } from "../../src/shell/launch.ts";
import { headAndTail } from "../../src/shell/output.ts";
import { TerminalCleaner } from "../../src/shell/terminal-cleaner.ts";
import { numberedLines, scratch } from "../support/scratch.ts";
import { command, run, serve } from "../support/server.ts";

const MIB = 1024 * 1024;
const SEEDED = { seed: 7, numRuns: 1000 };

function shell(state = scratch(), options = {}) {
  const { server } = serve({}, ["--enable", "shell", "--state-dir", state.root], options);
  return { server, state, bash: (command, more) => server.call("bash", { command, ...more }) };
}

function cut(bytes, places) {
  const ends = [0, ...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.slice(1).map((end, index) => bytes.subarray(ends[index], end));
}

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 150, size: "max" });

describe("long output", () => {
  test("keeps its head and tail, and names the lines between, which the artifact holds", async () => {
    const { server, bash } = shell();
    const { output, artifact, truncated } = await bash("seq -f 'line %g' 50000");
    expect([truncated, Buffer.byteLength(output) <= 60_000]).toEqual([true, true]);
    const [, head, address, tail] = /^(.*)\[….* read (\S+) …]\n(.*)$/s.exec(output);
    const between = await server.call("read_file", { file_path: `${address}:raw`, max_output_bytes: MIB });
    expect(head + between.content + tail).toBe(numberedLines(50_000));
    expect(await server.call("read_file", { file_path: `${artifact}:-1` })).toMatchObject({
      path: artifact,
      content: "50000\tline 50000$",
    });
    expect((await server.call("read_file", { offset: 7, limit: 1 })).content).toBe("7\tline 7$");
  });

  test("stops its artifact at 64 MiB, and still shows its true end", async () => {
    const { state, bash } = shell();
    const { output, artifact, notes } = await bash("yes | head -c 80000000; echo end");
    expect(output.slice(-6)).toBe("y\nend\n");
    expect(statSync(state.path(`artifacts/${artifact.slice(11)}`)).size).toBe(64 * MIB);
    expect(notes).toEqual([expect.stringContaining("first 64 MiB")]);
  });

  test("clears artifacts that are a day old, and the oldest past 256 MiB", async () => {
    const hours = { "00000001": 1, "00000002": 2, "00000003": 3, "00000004": 4, "00000005": 25 };
    for (const [size, kept] of [
      [1, 4],
      [64 * MIB, 3],
    ]) {
      const { state, server, bash } = shell();
      for (const [id, age] of Object.entries(hours)) {
        state.write(`artifacts/${id}`, "");
        truncateSync(state.path(`artifacts/${id}`), size);
        utimesSync(state.path(`artifacts/${id}`), 0, Date.now() / 1000 - age * 3600);
      }
      const { artifact } = await bash("seq 1000", { max_output_bytes: 200 });
      const expected = [...Object.keys(hours).slice(0, kept), artifact.slice(11)];
      expect(readdirSync(state.path("artifacts")).sort()).toEqual(expected.sort());
      for (const file_path of ["artifact://00000005", "artifact://../artifacts/00000001", "artifact://"]) {
        expect((await server.fail("read_file", { file_path })).code).toBe("not_found");
      }
    }
  });

  test("still comes back when it cannot be saved", async () => {
    const noFolder = shell(scratch({ artifacts: "a file in the way" }));
    const noRoom = shell(scratch(), { start: ["bash", "-c", 'ulimit -f 2000; exec "$@"', "bash", ...command] });
    for (const [{ bash }, note] of [
      [noFolder, "could not be saved"],
      [noRoom, "only the start"],
    ]) {
      const { output, notes } = await bash("seq 900000");
      expect([output.slice(-7), notes]).toEqual(["900000\n", [expect.stringContaining(note)]]);
    }
  });

  test("can be read by a later filewright call", () => {
    const options = ["--enable", "shell", "--state-dir", scratch().root];
    const { stdout } = run(scratch(), ["call", "bash", "seq 999", "--max-output-bytes", "200", "--json", ...options]);
    const address = `${JSON.parse(stdout).artifact}:500-501:raw`;
    expect(run(scratch(), ["call", "read_file", address, ...options]).stdout).toBe("500\n501\n");
  });

  test("fits any budget, and the lines named hold just what was left out", () => {
    const property = (text, budget) => {
      const bytes = Buffer.from(text);
      fc.pre(bytes.length > budget);
      const ends = { start: bytes, end: bytes, size: bytes.length, newlines: text.split("\n").length - 1 };
      const shown = headAndTail(ends, budget, "x");
      expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(budget);
      const parts = /^(.*)\[… (\d+) B left out: read x:(\d+)-(\d+) …]\n(.*)$/s.exec(shown);
      expect(text).toEndWith(parts?.[5] ?? shown);
      if (!parts) return;
      const end = bytes.length - Buffer.byteLength(parts[5]);
      const start = end - Number(parts[2]);
      const head = bytes.toString("utf8", 0, start);
      const lineAt = (place) => bytes.toString("latin1", 0, place).split("\n").length;
      expect([head, `${head}\n`]).toContain(parts[1]);
      expect([Number(parts[3]), Number(parts[4])]).toEqual([lineAt(start), lineAt(end - 1)]);
    };
    fc.assert(fc.property(textOf("a", "word", "€", "😀", "\n"), fc.integer({ min: 1, max: 200 }), property), SEEDED);
  });
});

describe("terminal codes", () => {
  const cleaned = (chunks) => {
    const cleaner = new TerminalCleaner();
    return chunks.map((chunk) => cleaner.push(chunk)).join("") + cleaner.end();
  };

  test("are removed, and other control characters are shown", async () => {
    const { bash } = shell();
    const cases = {
      "\\e[1;31mred\\e[0m \\e[38:5:1mx\\e(B\\e[?25l\\e[2 q\\e7": "red x",
      "\\e]0;my title\\aa\\e]8;;http://x/\\e\\\\link\\e]8;;\\e\\\\": "alink",
      "1%\\r\\e[K2%\\r\\na\\r\\n\\n": "1%\n2%\na\n\n",
      "a\\0b\\a\\t\\xff€\\x01": "a^@b\t\ufffd€^A",
      "\\e]never ended\\nnext": "never ended\nnext",
    };
    for (const [written, output] of Object.entries(cases)) {
      expect((await bash(`printf %b '${written}'`)).output).toBe(output);
    }
  });

  test("go the same way wherever the chunks are cut", () => {
    const written = textOf("\x1b", "[", "]", "1", "m", " ", "\x07", "\\", "\r", "\n", "€", "\0");
    const property = (text, places) => {
      const whole = cleaned([Buffer.from(text)]);
      expect(whole).not.toMatch(/[^\P{Cc}\n\t]/u);
      expect(cleaned(cut(Buffer.from(text), places))).toBe(whole);
    };
    fc.assert(fc.property(written, fc.array(fc.nat()), property), SEEDED);
  });
});

test("reports are separated from output wherever the chunks are cut", () => {
  const reports = new Reports();
  const mark = `\x01${/[0-9a-f]{16}(?=cwd)/.exec(reports.command("cwd", ""))[0]}`;
  const text = textOf("x", " ", "\x01", "€", mark.slice(0, 9));
  const property = (before, value, after, places) => {
    const [output, said] = [[], []];
    const read = reports.reader(
      (bytes) => output.push(bytes),
      (...report) => said.push(report.join("=")),
    );
    cut(Buffer.from(`${before}${mark}cwd ${value}${mark}${after}${mark}exit 0${mark}`), places).forEach(read);
    expect([Buffer.concat(output).toString(), ...said]).toEqual([before + after, `cwd=${value}`, "exit=0"]);
  };
  fc.assert(fc.property(text, text, text, fc.array(fc.nat()), property), SEEDED);
});
