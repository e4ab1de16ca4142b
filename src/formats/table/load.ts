// The child's side of SQL over tables: chooses the reader for a file, and loads the file into a database.

import { ToolError } from "../../errors.ts";
import { binaryFileError, codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import { type Job, readAll } from "../job.ts";
import { isCompoundFile, isParquet, isZip } from "../signatures.ts";
import { loadGrid } from "./grid.ts";
import { type LoadedTables, TableStore } from "./store.ts";
import type { TableOptions } from "./table-query.ts";
import { cellKind } from "./written-values.ts";

interface LoadOptions extends TableOptions {
  /** The file's name, without the ending of its compression. */
  name: string;
}

function decodeText({ bytes, shown }: Job, encoding: string | undefined, store: TableStore): string {
  const whole = readAll(bytes);
  const codec = codecFor(whole, encoding);
  if (codec.isBinary(whole)) throw binaryFileError(shown);
  if (!codec.isValid(whole)) store.assumptions.push({ note: codec.invalidBytesNote() });
  return codec.decode(whole.subarray(codec.bomLength));
}

/** Loads each sheet as a table, through the readers that show workbooks as documents. */
async function loadWorkbook(job: Job, options: TableOptions, store: TableStore): Promise<void> {
  let sheets = 0;
  const takeSheet: Job["takeSheet"] = (name, sheet) => {
    sheets++;
    const notes = new Set<string>();
    // A label holds for each row that it spans, but an amount would be counted several times.
    const repeats = (text: string): boolean => {
      const isLabel = cellKind(text) !== "number";
      notes.add(
        `${isLabel ? "A label" : "A number"} that is merged over rows is in ${isLabel ? "each" : "the first"}.`,
      );
      return isLabel;
    };
    loadGrid({ name, usualMark: "point", notes, eachRow: (visit) => sheet.eachRow(visit, repeats) }, options, store);
  };
  const convert = isCompoundFile(job.bytes.read(0, HEAD_BYTES))
    ? (await import("../document/legacy-office.ts")).convertCompoundFile
    : (await import("../document/zipped-document.ts")).convertZippedDocument;
  await convert({ ...job, takeSheet });
  if (sheets > 0) return;
  const message = `${job.shown} is not a workbook. Read it without ?q=, or name a member, as in a.zip:t.csv?q=….`;
  throw new ToolError("invalid_arguments", message);
}

async function loadByFormat(job: Job, options: LoadOptions, store: TableStore): Promise<void> {
  const { name, encoding } = options;
  const head = job.bytes.read(0, HEAD_BYTES);
  const isNamed = (extension: RegExp): boolean => extension.test(name) && codecFor(head, encoding).hasEarlyNul(head);
  if (isZip(head) || isCompoundFile(head) || isNamed(/\.(xls[xmb]?|ods)$/i)) {
    return loadWorkbook(job, options, store);
  }
  if (isParquet(head) || isNamed(/\.parquet$/i)) return (await import("./parquet.ts")).loadParquet(job, store);
  const text = decodeText(job, encoding, store);
  const isJsonLines = /\.(jsonl|ndjson)$/i.test(name);
  if (isJsonLines || /\.json$/i.test(name) || /^\s*(\{\s*"|\[\s*[[{])/.test(text)) {
    return (await import("./json.ts")).loadJson(text, isJsonLines, options, store);
  }
  return (await import("./csv.ts")).loadCsv(text, options, store);
}

export function loadTables(job: Job, options: LoadOptions): Promise<LoadedTables> {
  const store = new TableStore(job.shown);
  return store.fill(() => loadByFormat(job, options, store));
}
