// Infers a column's type from all of its cells, and says how to convert them.
import type { SQLInputValue } from "node:sqlite";
import { counted, listed, quoted } from "../../text/wording.ts";
import { fitsInteger, type SqlColumn } from "./store.ts";
import type { TableOptions } from "./table-query.ts";
import type { DateOrder, DecimalMark } from "./written-values.ts";
import { ISO_DATE, MISSING, parseDate, parseNumber } from "./written-values.ts";

export interface ColumnPlan extends Omit<SqlColumn, "name"> {
  /** Takes a cell that is trimmed and not empty. */
  convert(cell: string): SQLInputValue;
  notes: string[];
}

/** How to read `1,234` or `1.234` in a column whose other numbers do not tell. */
interface MarkHints {
  /** The mark that the table's other columns use. */
  elsewhere?: DecimalMark;
  /** The mark that is usual in this kind of file. */
  usual?: DecimalMark;
}

const SMALL_INTEGER = /^-?(?:0|[1-9]\d{0,14})$/;
/** Three decimals are left out, because they may be a group of thousands. */
const PLAIN_DECIMAL = /^-?\d+\.(?:\d\d?|\d{4,})$/;
/** Digits that are not an amount: a postcode with a leading zero, a telephone number, or a part number like 12E3. */
const CODE = /^(?:0\d+|\+\d[\d ]{7,}|\d+E\d+)$/;
const MIXED_CODE = /^(?=.*\d)[\w./:-]+$/;
const BOOLEAN = /^(?:true|false)$/i;
/** A column that begins with this many words and nothing else is text, whatever follows. */
const ENOUGH_WORDS = 1000;
/** A double holds any number of this many digits. */
const EXACT_DIGITS = 15;

/** Counts the cells of one kind, and keeps the first as an example. */
class Tally {
  count = 0;
  first = "";
  #row = 0;

  add(cell: string, row: number): void {
    if (this.count++ > 0) return;
    this.first = cell;
    this.#row = row;
  }

  get example(): string {
    return `${quoted(this.first)} in row ${this.#row}`;
  }
}

const asText = (...notes: string[]): ColumnPlan => ({ type: "TEXT", convert: (cell) => cell.normalize(), notes });

/** Returns the one reading for which there are cells that allow no other. */
function soleReading<Reading extends string>(tallies: Record<Reading, Tally>): Reading | undefined {
  const found = (Object.keys(tallies) as Reading[]).filter((reading) => tallies[reading].count > 0);
  return found.length === 1 ? found[0] : undefined;
}

export class ColumnProfile {
  filled = 0;
  #numbers = 0;
  #dates = 0;
  #booleans = 0;
  #hasFractions = false;
  #hasLongIntegers = false;
  readonly #units = new Set<string>();
  readonly #words = new Tally();
  readonly #missing = new Tally();
  readonly #codes = new Tally();
  /** Numbers that JavaScript would not read as they are written. */
  readonly #styled = new Tally();
  readonly #marks = { point: new Tally(), comma: new Tally() };
  readonly #eitherMark = new Tally();
  readonly #localDates = new Tally();
  readonly #orders = { dmy: new Tally(), mdy: new Tally() };
  readonly #eitherOrder = new Tally();

  /** Takes a cell that is trimmed and not empty. */
  add(cell: string, row: number): void {
    this.filled++;
    if (this.#words.count >= ENOUGH_WORDS && this.#words.count + this.#missing.count === this.filled - 1) {
      this.#words.count++;
    } else if (SMALL_INTEGER.test(cell)) this.#numbers++;
    else if (PLAIN_DECIMAL.test(cell)) {
      this.#numbers++;
      this.#hasFractions = true;
      this.#marks.point.add(cell, row);
    } else if (ISO_DATE.test(cell)) this.#dates++;
    else if (CODE.test(cell)) this.#codes.add(cell, row);
    else if (BOOLEAN.test(cell)) this.#booleans++;
    else if (MISSING.test(cell)) this.#missing.add(cell, row);
    else if (!this.#addNumber(cell, row) && !this.#addDate(cell, row)) {
      (MIXED_CODE.test(cell) && this.#numbers > 0 ? this.#codes : this.#words).add(cell, row);
    }
  }

  /** The decimal mark that this column's numbers show. */
  get mark(): DecimalMark | undefined {
    return this.#isNumeric ? soleReading(this.#marks) : undefined;
  }

  plan({ decimal, dates }: TableOptions, hints: MarkHints): ColumnPlan {
    const values = this.filled - this.#missing.count;
    if (values > 0 && this.#booleans === values) {
      return this.#withNulls({
        type: "BOOLEAN",
        convert: (cell) => Number(/^t/i.test(cell)),
        notes: ["has 1 for true and 0 for false."],
      });
    }
    if (this.#dates * 2 > values && this.#localDates.count > 0) return this.#planDates(dates);
    if (!this.#isNumeric) return asText();
    if (this.#codes.count > 0) return asText(`is text, to keep codes such as ${this.#codes.example}.`);
    if (MIXED_CODE.test(this.#words.first)) return asText(`is text, to keep codes such as ${this.#words.example}.`);
    if (this.#units.size > 1) return asText(`is text, since it mixes units: ${listed([...this.#units], 5)}.`);
    return this.#planNumbers(decimal ?? this.mark, hints);
  }

  get #isNumeric(): boolean {
    return this.#numbers > 0 && (this.#numbers + this.#codes.count) * 2 >= this.filled - this.#missing.count;
  }

  #addNumber(cell: string, row: number): boolean {
    const number = parseNumber(cell);
    if (!number) return false;
    const { point, comma, unit } = number;
    const digits = (point ?? comma) as string;
    if (point !== comma) {
      (point && comma ? this.#eitherMark : this.#marks[point ? "point" : "comma"]).add(cell, row);
    }
    const isWhole = !/[.e]/i.test(digits);
    if (isWhole && digits.length > EXACT_DIGITS) {
      this.#hasLongIntegers = true;
      if (!fitsInteger(BigInt(digits))) this.#codes.add(cell, row);
    }
    if (!isWhole && (point === comma || !point || !comma)) this.#hasFractions = true;
    if (unit && this.#units.size < ENOUGH_WORDS) this.#units.add(unit);
    if (Number(cell) !== Number(digits)) this.#styled.add(cell, row);
    this.#numbers++;
    return true;
  }

  #addDate(cell: string, row: number): boolean {
    const date = parseDate(cell);
    if (!date) return false;
    const { dmy, mdy } = date;
    if (dmy !== mdy) (dmy && mdy ? this.#eitherOrder : this.#orders[dmy ? "dmy" : "mdy"]).add(cell, row);
    this.#localDates.add(cell, row);
    this.#dates++;
    return true;
  }

  #withNulls(plan: ColumnPlan): ColumnPlan {
    const { count, example } = this.#missing;
    if (count === 0) return plan;
    return {
      ...plan,
      convert: (cell) => (MISSING.test(cell) ? null : plan.convert(cell)),
      notes: [...plan.notes, `has NULL for ${counted(count, "value")} such as ${example}.`],
    };
  }

  #planDates(asked: DateOrder | undefined): ColumnPlan {
    const order = asked ?? soleReading(this.#orders);
    if (!order && this.#eitherOrder.count > 0) {
      const fix = "Put dates=dmy& or dates=mdy& before q= to sort or compare it.";
      return asText(`is as written, since ${this.#eitherOrder.example} may have the day or the month first. ${fix}`);
    }
    const convert = (cell: string): string => {
      const date = parseDate(cell);
      return date?.[order ?? "dmy"] ?? date?.dmy ?? date?.mdy ?? cell;
    };
    const { example, first } = this.#localDates;
    return this.#withNulls({ type: "TEXT", convert, notes: [`has ISO dates: ${example} is ${convert(first)}.`] });
  }

  #planNumbers(known: DecimalMark | undefined, { elsewhere, usual }: MarkHints): ColumnPlan {
    const unclear = this.#eitherMark;
    const written: DecimalMark = unclear.first.includes(",") ? "comma" : "point";
    const hasBothMarks = this.#marks.point.count > 0 && this.#marks.comma.count > 0;
    // With nothing else to go by, a point is a decimal point, except where commas usually are.
    const likely = written === "comma" ? usual : usual === "comma" ? undefined : "point";
    const mark = known ?? (hasBothMarks ? undefined : (elsewhere ?? likely));
    if (!mark && unclear.count > 0) {
      const fix = "Put decimal=point& or decimal=comma& before q= to say which is the decimal mark.";
      return {
        ...asText(`is ambiguous: ${unclear.example} may have decimals or thousands. ${fix}`),
        isAmbiguous: true,
      };
    }
    const strays = this.filled - this.#missing.count - this.#numbers;
    const isPlain = this.#styled.count + strays === 0 && !(unclear.count > 0 && mark === "comma");
    const convert = (cell: string): SQLInputValue => {
      const number = isPlain ? undefined : parseNumber(cell);
      const digits = isPlain ? cell : (number?.[mark ?? "point"] ?? number?.point ?? number?.comma);
      if (digits === undefined) return cell;
      return digits.length > EXACT_DIGITS && /^[-+]?\d+$/.test(digits) ? BigInt(digits) : Number(digits);
    };
    const hasFractions = this.#hasFractions || (unclear.count > 0 && (mark === written || this.#units.has("%")));
    const sample = unclear.count > 0 ? unclear : this.#styled;
    const notes =
      sample.count === 0 || String(convert(sample.first)) === sample.first
        ? []
        : [`has ${convert(sample.first)} for ${sample.example}.`];
    if (strays > 0) {
      const example = this.#words.count > 0 ? `, such as ${this.#words.example}` : "";
      notes.push(`has text among its numbers in ${counted(strays, "row")}${example}. Filter with typeof().`);
    }
    const type = hasFractions ? (this.#hasLongIntegers ? "NUMERIC" : "REAL") : "INTEGER";
    return this.#withNulls({ type, convert, notes });
  }
}
