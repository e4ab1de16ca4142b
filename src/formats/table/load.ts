// The child's side of SQL over tables: chooses the reader for a file, and loads the file into a database.
import { binaryFileError, codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import { type Job, readAll } from "../job.ts";
import { isCompoundFile, isParquet, isZip } from "../signatures.ts";
import type { TableOptions } from "./options.ts";
import { type LoadedTables, TableStore } from "./store.ts";

interface LoadOptions extends TableOptions {
  /** The file's name, without the ending of its compression. */
  name: string;
}

function decode({ bytes, shown }: Job, encoding: string | undefined, store: TableStore): string {
  const whole = readAll(bytes);
  const codec = codecFor(whole, encoding);
  if (codec.isBinary(whole)) throw binaryFileError(shown);
  if (!codec.isValid(whole)) store.assumptions.push({ note: codec.invalidBytesNote() });
  return codec.decode(whole.subarray(codec.bomLength));
}

async function load(job: Job, options: LoadOptions, store: TableStore): Promise<void> {
  const { name, encoding } = options;
  const head = job.bytes.read(0, HEAD_BYTES);
  const isNamed = (extension: RegExp): boolean => extension.test(name) && codecFor(head, encoding).hasEarlyNul(head);
  if (isZip(head) || isCompoundFile(head) || isNamed(/\.(xls[xmb]?|ods)$/i)) {
    return (await import("./workbook.ts")).loadWorkbook(job, options, store);
  }
  if (isParquet(head) || isNamed(/\.parquet$/i)) return (await import("./parquet.ts")).loadParquet(job, store);
  const text = decode(job, encoding, store);
  const isJsonLines = /\.(jsonl|ndjson)$/i.test(name);
  if (isJsonLines || /\.json$/i.test(name) || /^\s*(\{\s*"|\[\s*[[{])/.test(text)) {
    return (await import("./json.ts")).loadJson(text, isJsonLines, options, store);
  }
  return (await import("./csv.ts")).loadCsv(text, options, store);
}

export function loadTables(job: Job, options: LoadOptions): Promise<LoadedTables> {
  const store = new TableStore(job.shown);
  return store.fill(() => load(job, options, store));
}
