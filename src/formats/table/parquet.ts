// Reads Parquet, one group of rows at a time.
import { type ParquetParsers, parquetMetadataAsync, parquetRead, parquetSchema, type SchemaTree } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { type Job, requireDocumentSize } from "../job.ts";
import { DEFAULT_TABLE, type SqlColumn, type TableStore, toSqlValue } from "./store.ts";

const DAY_MS = 86_400_000;
const TEXT_TYPES = /^(UTF8|STRING|ENUM|JSON|UUID|VARIANT|GEOMETRY|GEOGRAPHY|DATE|TIMESTAMP)/;

/** Writes a time in ISO 8601 with all its digits, of which a `Date` would keep only three. */
function timestamp(decimals: number): (ticks: bigint) => string {
  const perSecond = 10n ** BigInt(decimals);
  return (ticks) => {
    const fraction = ((ticks % perSecond) + perSecond) % perSecond;
    const seconds = new Date(Number((ticks - fraction) / perSecond) * 1000).toISOString().slice(0, -5);
    return `${seconds}.${String(fraction).padStart(decimals, "0")}`.replace(/\.?0*$/, "");
  };
}

const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: timestamp(3),
  timestampFromMicroseconds: timestamp(6),
  timestampFromNanoseconds: timestamp(9),
  dateFromDays: (days) => new Date(days * DAY_MS).toISOString().replace(/T.*/, ""),
};

function sqlTypeOf({ element, children }: SchemaTree): SqlColumn["type"] {
  const { type, repetition_type } = element;
  const meaning = element.logical_type?.type ?? element.converted_type ?? "";
  if (children.length > 0 || repetition_type === "REPEATED" || type === "INT96" || TEXT_TYPES.test(meaning))
    return "TEXT";
  if (type === "FLOAT" || type === "DOUBLE" || meaning === "DECIMAL" || meaning === "FLOAT16") return "REAL";
  // An integer column would round those above 2^63, which are stored as text.
  if (element.converted_type === "UINT_64") return "";
  if (type === "INT32" || type === "INT64") return "INTEGER";
  if (type === "FIXED_LEN_BYTE_ARRAY") return "BLOB";
  // Older writers do not mark their strings, so the library reads plain bytes as text.
  return type === "BOOLEAN" ? type : "TEXT";
}

export async function loadParquet({ bytes, shown, progress }: Job, store: TableStore): Promise<void> {
  const file = {
    byteLength: bytes.size,
    slice: (start: number, end = bytes.size) => new Uint8Array(bytes.read(start, end - start)).buffer,
  };
  const metadata = await parquetMetadataAsync(file, { parsers: PARSERS });
  const fields = parquetSchema(metadata).children;
  if (fields.length === 0) return;
  const unpacked = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  // Runs of one value pack into almost nothing, but each takes at least a byte in the database.
  requireDocumentSize(`Unpacked, ${shown}`, Math.max(unpacked, Number(metadata.num_rows) * fields.length));
  const written = fields.map(({ element }) => element.name);
  const names = store.nameColumns(DEFAULT_TABLE, written);
  const columns = fields.map((field, place) => ({ name: names[place] as string, type: sqlTypeOf(field) }));
  const writer = store.create(DEFAULT_TABLE, columns);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    progress(rowStart, Number(metadata.num_rows));
    const rowEnd = rowStart + Number(group.num_rows);
    let rows: unknown[][] = [];
    const onComplete = (read: unknown[][]): void => {
      rows = read;
    };
    await parquetRead({ file, metadata, compressors, parsers: PARSERS, rowStart, rowEnd, onComplete });
    for (const row of rows) for (const place of fields.keys()) writer.add(toSqlValue(row[place]));
    rowStart = rowEnd;
  }
  writer.finish();
}
