// Reads CSV and TSV. Papa Parse finds the separator and takes the quotes off.
import Papa from "papaparse";
import { damaged } from "../job.ts";
import { type Grid, loadGrid } from "./grid.ts";
import { DEFAULT_TABLE, type TableStore } from "./store.ts";
import type { TableOptions } from "./table-query.ts";
import { cellKind } from "./written-values.ts";

const SAMPLE_CHARACTERS = 256 * 1024;
const MAX_TITLE_LINES = 30;
const SEPARATORS = [",", "\t", ";", "|"];
/** Excel reads a first line such as `sep=;` as naming the separator. */
const SEPARATOR_LINE = /^"?sep=(.)"?(?=\n)/i;
const ONE_COLUMN_OF_NUMBERS = /^[^,;\t|\n]+(\n+-?[\d.]+(,\d+)?)+\n*$/;

class QuoteError extends Error {}

/** A title misleads the library's guess, so it guesses again from each line until a header and even rows follow. */
function findSeparator(text: string): string {
  const lines = text.slice(0, SAMPLE_CHARACTERS).split("\n", 2 * MAX_TITLE_LINES);
  const sample = lines.join("\n");
  if (ONE_COLUMN_OF_NUMBERS.test(sample)) return Papa.UNIT_SEP;
  // A quote opens a field only right after the separator, so a space before it has to count as part of that.
  const all = /[,;] "/.test(sample) ? [", ", "; ", ...SEPARATORS] : SEPARATORS;
  // Decimal commas can be as regular as separators, so commas come last.
  const rounds = [all.filter((separator) => !separator.includes(",")), all];
  const filled = lines.filter((line) => line.trim() !== "");
  const guess = (from: string[], delimitersToGuess: string[]) =>
    Papa.parse<string[]>(from.join("\n"), { delimitersToGuess, newline: "\n", preview: 10 });
  for (let start = 0; start < Math.min(MAX_TITLE_LINES, filled.length - 1); start++) {
    for (const separators of rounds) {
      const { data, meta } = guess(filled.slice(start), separators);
      const [first = []] = data;
      const isEven = first.length > 1 && data.every((row) => row.length === first.length);
      const mayBeHeader = start === 0 || first.every((cell) => cellKind(cell.trim()) !== "number");
      if (isEven && mayBeHeader && separators.includes(meta.delimiter)) return meta.delimiter;
    }
  }
  // The rows are uneven, perhaps because of a stray quote.
  const unquoted = filled.map((line) => line.replace(/"[^"\t]*"|"/g, "x"));
  return guess(unquoted, SEPARATORS).meta.delimiter;
}

function csvRows(text: string, delimiter: string, hasQuotes: boolean): Grid["eachRow"] {
  return (visit) => {
    let number = 0;
    Papa.parse<string[]>(text, {
      delimiter,
      newline: "\n",
      // Fast mode takes quotes as ordinary characters. It is not used otherwise, since it holds every line at once.
      fastMode: !hasQuotes,
      step({ data, errors: [error] }, parser) {
        number++;
        if (error) {
          const problem = error.code === "MissingQuotes" ? "is never closed" : "has text after its closing quote";
          throw new QuoteError(`a quoted value in row ${number} ${problem}`);
        }
        if (visit(data, number) === false) parser.abort();
      },
    });
  };
}

export function loadCsv(written: string, options: TableOptions, store: TableStore): void {
  // The library takes one kind of line end, and a file that was edited on two systems has several.
  const whole = written.replace(/\r\n?/g, "\n");
  const [declaration = "", declared] = SEPARATOR_LINE.exec(whole) ?? [];
  const text = whole.slice(declaration.length);
  const separator = declared ?? findSeparator(text);
  // Where commas are decimal marks, spreadsheets separate with semicolons.
  const usualMark = ({ ",": "point", ";": "comma" } as const)[separator.trim()];
  const load = (hasQuotes: boolean): void => {
    const eachRow = csvRows(text, separator, hasQuotes);
    loadGrid({ name: DEFAULT_TABLE, usualMark, isCsv: true, eachRow }, options, store);
  };
  try {
    load(true);
  } catch (error) {
    if (!(error instanceof QuoteError)) throw error;
    if (separator !== "\t") throw damaged(store.shown, error.message, 'A quote inside a value is written as "".');
    // Many programs write TSV with no quoting at all.
    store.assumptions.push({ note: `Quotes were read as ordinary characters, since ${error.message}.` });
    load(false);
  }
}
