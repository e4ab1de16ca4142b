// A server reads protected files too, and its message about another file may quote a constant from one.
import { LIMITS } from "../limits.ts";
import { ripgrep, splitRecords } from "../search/ripgrep.ts";
import type { Call } from "../workspace/call.ts";
import { Document, readDocuments } from "./document.ts";
import type { Diagnostic } from "./findings.ts";
import type { LanguageServer } from "./server.ts";

const LEFT_OUT = "…";
/** Servers nest their quotes, as in `'"a"'` and `"Literal['a']"`, so each kind is looked for by itself. */
const QUOTED = [
  // pyright puts bytes in the same quotes as the type around them.
  /(?<=\[b)(")((?:\\.|[^\\"\n])*)"/gs,
  /(")((?:\\.|[^\\"\n])*)"/gs,
  /(?<![\p{L}\d]{3})(')((?:\\.|[^\\'\n])*)'/gsu,
  /(`|"""|''')((?:\\.|[^\\])*?)\1/gs,
];
const NUMBER = /(?<![\w.])\d[\w.]*/g;
/** A shorter text may well be part of a protected one by chance, and a smaller number says little. */
const MIN_PART = 8;
const MIN_NUMBER = 100;
/** Code has these as strings, for `typeof`, and nearly every message has them as types. */
const TYPE_NAME = /^(string|number|boolean|object|function|undefined|null|unknown|any|str|int|float|bool|None)$/;

/** What is left of a string however a server escapes it or cuts it short. */
function bareLetters(text: string): string {
  return text.replace(/\\(u\{?[\da-f]+\}?|x[\da-f]{2}|.)|[^a-z\d]/gis, "").toLowerCase() || text;
}

function numberIn(number: string): number {
  return Number(number.replaceAll("_", "").replace(/[nul]+$/i, ""));
}

/** The strings and numbers in some files. */
class Constants {
  /** Each is on a line of its own. */
  readonly #strings: string;
  readonly #numbers: Set<number>;

  constructor(texts: string[]) {
    const quoted = texts.flatMap((text) => QUOTED.flatMap((quotes) => [...text.matchAll(quotes)]));
    this.#strings = `\n${quoted.map(([, , text = ""]) => bareLetters(text)).join("\n")}\n`;
    this.#numbers = new Set(texts.flatMap((text) => text.match(NUMBER)?.map(numberIn) ?? []));
  }

  #includeString(text: string): boolean {
    if (text === "" || TYPE_NAME.test(text)) return false;
    const parts = [text, ...text.split(/\W+/)].map(bareLetters).filter((part) => part.length >= MIN_PART);
    return [`\n${bareLetters(text)}\n`, ...parts].some((part) => this.#strings.includes(part));
  }

  /** What the file that the message is about spells out itself may stay. */
  removeFrom(message: string, ownText: string): string {
    const withoutStrings = QUOTED.reduce(
      (left, quotes) =>
        left.replace(quotes, (all, quote, text) =>
          this.#includeString(text) && !ownText.includes(text) ? quote + LEFT_OUT + quote : all,
        ),
      message,
    );
    return withoutStrings.replace(NUMBER, (number) =>
      numberIn(number) >= MIN_NUMBER && this.#numbers.has(numberIn(number)) && !ownText.includes(number)
        ? LEFT_OUT
        : number,
    );
  }
}

/** The protected files that the server's code could import. With no patterns, only a name such as `.env.js` is one. */
async function protectedSources({ root, extensions, disk }: LanguageServer, call: Call): Promise<string[]> {
  const { workspace } = call;
  // A change that has been written must get its reply, even after a cancel.
  const signal = AbortSignal.timeout(LIMITS.work_ms);
  const { policy } = workspace.roots;
  const paths = policy.hasPatterns ? [] : disk.paths;
  if (policy.hasPatterns) {
    const globs = [...extensions, "json"].map((extension) => `*.${extension}`);
    const flags = [...globs, "!.git/", "!node_modules/", "!site-packages/", "!/target/"].map(
      (glob) => `--glob=${glob}`,
    );
    const onOutput = splitRecords("\0", (path) => paths.push(path));
    await ripgrep(workspace, ["--files", "--no-ignore", ...flags, "--", root], { cwd: root, signal, onOutput });
  }
  return paths.filter((path) => policy.ruleHiding(path, false) || policy.isSecret(path, call));
}

/** The same diagnostics, without the strings and numbers that their messages may have from a protected file. */
export async function withoutProtectedValues<D extends Diagnostic>(
  diagnostics: D[],
  server: LanguageServer,
  call: Call,
): Promise<D[]> {
  const sources = diagnostics.length > 0 ? readDocuments(await protectedSources(server, call)) : [];
  if (sources.length === 0) return diagnostics;
  const constants = new Constants(sources.map(({ text }) => text));
  return [...Map.groupBy(diagnostics, ({ path }) => path)].flatMap(([path, own]) => {
    const ownText = Document.read(path)?.text ?? "";
    return own.map((each) => ({ ...each, message: constants.removeFrom(each.message, ownText) }));
  });
}
