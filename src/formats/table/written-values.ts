// Reads numbers and dates as people write them: `1.234,5`, `(12)`, `$5`, `3 kg`, `5 Jan 2024`. Dates become ISO 8601,
// which SQLite sorts and computes with.
import { isIPv4 } from "node:net";

export type DecimalMark = "point" | "comma";

/** A number's digits as JavaScript writes them, under each decimal mark with which it makes sense. */
interface WrittenNumber {
  point: string | undefined;
  comma: string | undefined;
  /** A currency, `%` or a short unit, or else empty. */
  unit: string;
}

const MAX_NUMBER_LENGTH = 60;
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
const NUMBER_PARTS =
  /^(?<sign>[-+]?)(?<before>[A-Z]{0,2}\p{Sc}|[A-Z]{3}(?= ))? ?(?<minus>-?)(?<digits>[\d.,][\d.,' ]*?)(?<exponent>[eE][-+]?\d{1,3})?(?<trailingMinus>-?)(?<after> ?[%\p{Sc}]| [A-Z]{1,2}\p{Sc}| [\p{L}°][\p{L}/²³]{0,3}\.?)?$/u;
/** Groups of two digits are India's. */
const WITH_POINT = /^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+)|(?<=\d)\.)?$/;
const WITH_COMMA = /^(\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?$/;
/** Many files hold only numbers such as `12,5`, so these skip the full parse. */
const PLAIN_WITH_COMMA = /^-?\d+,(?:\d\d?|\d{4,})$/;
const INFINITY = /^([-+]?)(?:inf|infinity|∞)$/i;
const MONTH = /^(jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)$/i;

function withAsciiSigns(cell: string): string {
  return cell
    .replace(/[\uff01-\uff5e\u00a0\u2009\u202f]/g, (character) => character.normalize("NFKC"))
    .replace(/[−–]/g, "-")
    .replaceAll("’", "'")
    .replace(/^\((.*)\)$/, "-$1");
}

export function parseNumber(cell: string): WrittenNumber | undefined {
  if (cell.length > MAX_NUMBER_LENGTH) return undefined;
  if (PLAIN_WITH_COMMA.test(cell)) return { point: undefined, comma: cell.replace(",", "."), unit: "" };
  const text = withAsciiSigns(cell);
  const infinite = INFINITY.exec(text);
  if (infinite) return { point: `${infinite[1]}9e999`, comma: `${infinite[1]}9e999`, unit: "" };
  const parts = NUMBER_PARTS.exec(text)?.groups;
  if (!parts) return undefined;
  const { sign, before = "", minus, digits = "", exponent = "", trailingMinus, after = "" } = parts;
  const unit = before + after.trim();
  const isOtherWord = (/^[A-Z]{3}$/.test(before) && !CURRENCIES.has(before)) || MONTH.test(unit);
  if (isOtherWord || isIPv4(digits) || (exponent && unit === "%")) return undefined;
  const negative = sign === "-" || minus || trailingMinus ? "-" : "";
  const read = (pattern: RegExp): string | undefined => {
    const [, whole, fraction] = pattern.exec(digits) ?? [];
    if (whole === undefined || (exponent && /\D/.test(whole))) return undefined;
    return `${negative}${whole.replace(/\D/g, "")}${fraction ? `.${fraction}` : ""}${unit === "%" ? "e-2" : exponent}`;
  };
  const [point, comma] = [read(WITH_POINT), read(WITH_COMMA)];
  return point === undefined && comma === undefined ? undefined : { point, comma, unit };
}

export type DateOrder = "dmy" | "mdy";

/** A date in ISO 8601, under each order of day and month with which it makes sense. */
type WrittenDate = Record<DateOrder, string | undefined>;

export const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)/;
const MAX_DATE_LENGTH = 40;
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
  if (cell.length > MAX_DATE_LENGTH) return undefined;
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

/** What programs and spreadsheets write in place of a value. */
export const MISSING = /^(n\/?a|n\.a\.|nan|null|none|nil|\\N|[-–—?.]|--|\.\.\.?|#[A-Z/0]+[!?]?|Err:\d+)$/i;

/** Years are a kind of their own, because they often name columns of other numbers. */
export type CellKind = "empty" | "text" | "year" | "number" | "date";

export function cellKind(cell: string | undefined): CellKind {
  if (!cell || MISSING.test(cell)) return "empty";
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (parseNumber(cell)) return "number";
  return parseDate(cell) ? "date" : "text";
}
