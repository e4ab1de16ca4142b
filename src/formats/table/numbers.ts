// Reads numbers as people write them: `1.234,5`, `(12)`, `$5`, `12%`, `3 kg`.
import { isIPv4 } from "node:net";

/** A number's digits as JavaScript writes them, under each decimal mark with which it makes sense. */
export interface WrittenNumber {
  point: string | undefined;
  comma: string | undefined;
  /** A currency, `%` or a short unit, or else empty. */
  unit: string;
}

const MAX_LENGTH = 60;
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
const PARTS =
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
  if (cell.length > MAX_LENGTH) return undefined;
  if (PLAIN_WITH_COMMA.test(cell)) return { point: undefined, comma: cell.replace(",", "."), unit: "" };
  const text = withAsciiSigns(cell);
  const infinite = INFINITY.exec(text);
  if (infinite) return { point: `${infinite[1]}9e999`, comma: `${infinite[1]}9e999`, unit: "" };
  const parts = PARTS.exec(text)?.groups;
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
