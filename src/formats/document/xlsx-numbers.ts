// How a cell's number is shown: as its value, in full, except where the format changes what it means.
import { getFormatDateInfo, getFormatFromId, isDateFormat, isPercentFormat } from "numfmt";
import type { XmlElement } from "../xml.ts";

export type ShowNumber = (value: number) => string;

const DAY_MS = 86_400_000;
const LAST_SERIAL = 2_958_465;

/** A spreadsheet keeps 15 digits, and any more are the noise of binary fractions. */
export const showPlain: ShowNumber = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));

function showDuration(days: number, decimals: number): string {
  const seconds = Math.round(Math.abs(days) * 86_400 * 10 ** decimals) / 10 ** decimals;
  const fraction = (seconds % 1).toFixed(decimals).slice(1);
  const pad = (part: number): string => String(Math.floor(part)).padStart(2, "0");
  return `${days < 0 ? "-" : ""}${pad(seconds / 3600)}:${pad((seconds / 60) % 60)}:${pad(seconds % 60)}${fraction}`;
}

function showDate(serial: number, withTime: boolean, decimals: number, from1904: boolean): string {
  if (!(serial >= 0 && serial <= LAST_SERIAL)) return showPlain(serial);
  // The 1900 system counts a 29 February 1900 that never was.
  const epoch = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial < 61 ? 31 : 30);
  const step = 1000 / 10 ** decimals;
  const iso = new Date(epoch + Math.round((serial * DAY_MS) / step) * step).toISOString();
  if (decimals > 0) return iso.slice(0, 20 + decimals);
  return iso.slice(0, withTime || !iso.includes("T00:00:00") ? 19 : 10);
}

/** Those from 27 on depend on the locale, and are dates and times in the East Asian ones that use them. */
function builtIn(id: number): string {
  if (id === 32 || id === 33) return "h:mm:ss";
  if ((id >= 27 && id <= 36) || (id >= 50 && id <= 58)) return "yyyy-mm-dd";
  return getFormatFromId(id) || "General";
}

function showerFor(pattern: string, from1904: boolean): ShowNumber {
  // Postcodes and part numbers.
  if (/^00+$/.test(pattern)) return (value) => showPlain(value).padStart(value >= 0 ? pattern.length : 0, "0");
  if (isPercentFormat(pattern)) return (value) => `${showPlain(value * 100)}%`;
  const decimals = /s\]?\.(0{1,3})/i.exec(pattern)?.[1]?.length ?? 0;
  if (/\[(h+|m+|s+)\]/i.test(pattern)) return (value) => showDuration(value, decimals);
  if (!isDateFormat(pattern)) return showPlain;
  const { year, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const withTime = hours || minutes || seconds;
  // The library takes the minutes of mm:ss for a month, so a month alone beside a time makes no date.
  if (year || day || !withTime) return (value) => showDate(value, withTime, decimals, from1904);
  return (value) => (value < 1 ? showDuration(value, decimals) : showDate(value, true, decimals, from1904));
}

/** By the index in a cell's `s`. */
export function numberShowers(styles: XmlElement | undefined, from1904: boolean): ShowNumber[] {
  const custom = styles?.child("numFmts")?.children() ?? [];
  const patterns = new Map(custom.map(({ attributes }) => [Number(attributes.numFmtId), attributes.formatCode]));
  return (styles?.child("cellXfs")?.children("xf") ?? []).map(({ attributes }) => {
    const id = Number(attributes.numFmtId ?? 0);
    try {
      return showerFor(patterns.get(id) ?? builtIn(id), from1904);
    } catch {
      // A pattern that cannot be parsed leaves the number as it is.
      return showPlain;
    }
  });
}
