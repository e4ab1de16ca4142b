// Loads each sheet of a workbook as a table, through the readers that show workbooks as documents.
import { ToolError } from "../../errors.ts";
import { HEAD_BYTES } from "../../text/encoding.ts";
import { convertZippedDocument } from "../document/zipped-document.ts";
import type { Job } from "../job.ts";
import { isCompoundFile } from "../signatures.ts";
import { loadGrid } from "./grid.ts";
import { kindOf } from "./header.ts";
import type { TableOptions } from "./options.ts";
import type { TableStore } from "./store.ts";

export async function loadWorkbook(job: Job, options: TableOptions, store: TableStore): Promise<void> {
  let sheets = 0;
  const takeSheet: Job["takeSheet"] = (name, sheet) => {
    sheets++;
    const notes = new Set<string>();
    // A label holds for each row that it spans, but an amount would be counted several times.
    const repeats = (text: string): boolean => {
      const isLabel = kindOf(text) !== "number";
      notes.add(
        `${isLabel ? "A label" : "A number"} that is merged over rows is in ${isLabel ? "each" : "the first"}.`,
      );
      return isLabel;
    };
    loadGrid({ name, usualMark: "point", notes, eachRow: (visit) => sheet.eachRow(visit, repeats) }, options, store);
  };
  const convert = isCompoundFile(job.bytes.read(0, HEAD_BYTES))
    ? (await import("../document/legacy-office.ts")).convertCompoundFile
    : convertZippedDocument;
  await convert({ ...job, takeSheet });
  if (sheets > 0) return;
  const message = `${job.shown} is not a workbook. Read it without ?q=, or name a member, as in a.zip:t.csv?q=….`;
  throw new ToolError("invalid_arguments", message);
}
