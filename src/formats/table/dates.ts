// Reads dates as people write them, so that they can be stored in ISO 8601, which SQLite sorts and computes with.
import type { DateOrder } from "./options.ts";

/** A date in ISO 8601, under each order of day and month with which it makes sense. */
export type WrittenDate = Record<DateOrder, string | undefined>;

export const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)/;
const MAX_LENGTH = 40;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const TIME = /,? (\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([ap])m)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
/** A year of two digits counts only between slashes, where it cannot be part of a version or a code. */
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=\/)\d\d)$/;
/** As in POSIX, a year of two digits is in the 1900s from this one on. */
const PIVOT_YEAR = 69;
const DAY_AND_NAME = /^(?<day>\d\d?)\.?[- ](?<name>[a-z]{3,9})\.?[- ](?<year>\d{4})$/i;
const NAME_AND_DAY = /^(?<name>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})$/i;

const twoDigits = (part: string | number): string => String(part).padStart(2, "0");

export function parseDate(cell: string): WrittenDate | undefined {
  if (ISO_DATE.test(cell)) return { dmy: cell, mdy: cell };
  if (cell.length > MAX_LENGTH) return undefined;
  const [clock = "", hours, rest, half] = TIME.exec(cell) ?? [];
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const time = clock && ` ${twoDigits(hour)}${rest}`;
  const iso = (year = "", month: string | number = "", day = ""): string | undefined => {
    const exists = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCMonth() === Number(month) - 1;
    return exists ? `${year}-${twoDigits(month)}-${twoDigits(day)}${time}` : undefined;
  };
  const either = (dmy: string | undefined, mdy: string | undefined): WrittenDate | undefined =>
    dmy || mdy ? { dmy, mdy } : undefined;
  const only = (date: string | undefined): WrittenDate | undefined => either(date, date);

  const text = cell.slice(0, cell.length - clock.length);
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst) return only(iso(yearFirst[1], yearFirst[3], yearFirst[4]));
  const [, first, separator, second, digits = ""] = YEAR_LAST.exec(text) ?? [];
  const year = digits.padStart(4, Number(digits) < PIVOT_YEAR ? "20" : "19");
  // No country writes the month first with dots.
  if (separator === ".") return only(iso(year, second, first));
  if (separator) return either(iso(year, second, first), iso(year, first, second));
  const named = (DAY_AND_NAME.exec(text) ?? NAME_AND_DAY.exec(text))?.groups;
  const name = named?.name?.toLowerCase();
  return name ? only(iso(named?.year, MONTHS.findIndex((month) => month.startsWith(name)) + 1, named?.day)) : undefined;
}
