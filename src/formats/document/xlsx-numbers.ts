// Formats a cell's number. Its display format is ignored, except for dates, times, percentages, currencies and leading
// zeros, which carry meaning.
import { getFormatDateInfo, getFormatFromId, isDateFormat, isPercentFormat } from "numfmt";
import type { XmlElement } from "../xml.ts";

export type NumberFormatter = (value: number) => string;

const DAY_MS = 86_400_000;
const LAST_SERIAL = 2_958_465;

/** A spreadsheet keeps 15 digits, and any more are the noise of binary fractions. */
export const formatPlain: NumberFormatter = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));

function formatDuration(days: number, decimals: number): string {
  const seconds = Math.round(Math.abs(days) * 86_400 * 10 ** decimals) / 10 ** decimals;
  const fraction = (seconds % 1).toFixed(decimals).slice(1);
  const pad = (part: number): string => String(Math.floor(part)).padStart(2, "0");
  return `${days < 0 ? "-" : ""}${pad(seconds / 3600)}:${pad((seconds / 60) % 60)}:${pad(seconds % 60)}${fraction}`;
}

function formatDate(serial: number, withTime: boolean, decimals: number, from1904: boolean): string {
  if (!(serial >= 0 && serial <= LAST_SERIAL)) return formatPlain(serial);
  // The 1900 system counts a 29 February 1900 that never was.
  const epoch = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial < 61 ? 31 : 30);
  const step = 1000 / 10 ** decimals;
  const iso = new Date(epoch + Math.round((serial * DAY_MS) / step) * step).toISOString();
  if (decimals > 0) return iso.slice(0, 20 + decimals);
  return iso.slice(0, withTime || !iso.includes("T00:00:00") ? 19 : 10);
}

/**
 * Returns a built-in number format. Ids from 27 on depend on the locale, and the East Asian locales use them for dates
 * and times.
 */
function builtIn(id: number): string {
  // These show the currency of whoever opens the file, which the file does not name.
  if ((id >= 5 && id <= 8) || id === 42 || id === 44) return "General";
  if (id === 32 || id === 33) return "h:mm:ss";
  if ((id >= 27 && id <= 36) || (id >= 50 && id <= 58)) return "yyyy-mm-dd";
  return getFormatFromId(id) || "General";
}

/** A currency's sign or code in a format: in `[$€-407]`, in quotes, or bare. */
const CURRENCY =
  /\[\$([^\]-]+)(?:-([0-9a-fA-F]+))?[^\]]*\]|\[[^\]]*\]|_.|" ?([A-Z]{0,2}\p{Sc}|[A-Z]{3}|kr\.?|Fr\.|zł|Kč|Ft|lei|р\.|руб\.?|[円元원]) ?"|"[^"]*"|(\p{Sc})/gu;
/** Several countries share these signs, and the format's locale id tells whose is meant. */
const SHARED_SIGNS: Record<string, string> = {
  $1009: "CA$",
  $c0c: "CA$",
  $c09: "A$",
  $1409: "NZ$",
  $80a: "MX$",
  $4809: "S$",
  "¥804": "CN¥",
};

function currencyFormatter(pattern: string): NumberFormatter | undefined {
  const found = pattern.matchAll(CURRENCY).find(([, tagged, , quoted, bare]) => tagged ?? quoted ?? bare);
  if (!found) return undefined;
  const [, tagged, locale = "", quoted, bare] = found;
  const written = (tagged ?? quoted ?? bare ?? "").trim();
  const sign = SHARED_SIGNS[written + locale.toLowerCase().replace(/^0+/, "")] ?? written;
  const follows = /[0#?]/.test(pattern.slice(0, found.index).replace(/\[[^\]]*\]/g, ""));
  if (follows || !/\p{Sc}$/u.test(sign)) return (value) => `${formatPlain(value)} ${sign}`;
  return (value) => `${value < 0 ? "-" : ""}${sign}${formatPlain(Math.abs(value))}`;
}

function parseFormat(pattern: string, from1904: boolean): NumberFormatter {
  // Leading zeros are kept, since they matter in postcodes and part numbers.
  if (/^00+$/.test(pattern)) return (value) => formatPlain(value).padStart(value >= 0 ? pattern.length : 0, "0");
  if (isPercentFormat(pattern)) return (value) => `${formatPlain(value * 100)}%`;
  const decimals = /s\]?\.(0{1,3})/i.exec(pattern)?.[1]?.length ?? 0;
  if (/\[(h+|m+|s+)\]/i.test(pattern)) return (value) => formatDuration(value, decimals);
  if (!isDateFormat(pattern)) return currencyFormatter(pattern) ?? formatPlain;
  const { year, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const withTime = hours || minutes || seconds;
  // numfmt reads the minutes of mm:ss as a month, so a format with a time but no year or day is treated as a time.
  if (year || day || !withTime) return (value) => formatDate(value, withTime, decimals, from1904);
  return (value) => (value < 1 ? formatDuration(value, decimals) : formatDate(value, true, decimals, from1904));
}

/** A pattern that cannot be parsed leaves the number as it is. */
export function formatterFor(pattern: string, from1904: boolean): NumberFormatter {
  try {
    return parseFormat(pattern, from1904);
  } catch {
    return formatPlain;
  }
}

/** Returns a formatter for each cell style. A cell's `s` attribute is an index into the list. */
export function numberFormatters(styles: XmlElement | undefined, from1904: boolean): NumberFormatter[] {
  const custom = styles?.child("numFmts")?.children() ?? [];
  const patterns = new Map(custom.map(({ attributes }) => [Number(attributes.numFmtId), attributes.formatCode]));
  return (styles?.child("cellXfs")?.children("xf") ?? []).map(({ attributes }) => {
    const id = Number(attributes.numFmtId ?? 0);
    return formatterFor(patterns.get(id) ?? builtIn(id), from1904);
  });
}
