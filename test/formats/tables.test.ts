import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { utils, write } from "@e965/xlsx";
import { parquetWriteBuffer } from "hyparquet-writer";
import { docx, wordParagraph, xlsx, zip } from "../support/samples/office.ts";
import { lines, odf, reader } from "./support.ts";

const CLEAN = lines(
  "id,name,zip,price,day",
  "1,Ann Müller,01234,1234.5,2024-01-15",
  '2,"Bo, Jr.",98765,19.99,2024-02-03',
  "3,Cé,00501,-0.75,2024-12-25",
);
const SEMICOLONS = lines(
  "id;name;zip;price;day",
  "1;Ann Müller;01234;1.234,5;15.01.2024",
  "2;Bo, Jr.;98765;19,99;03.02.2024",
  "3;Cé;00501;-0,75;25.12.2024",
);

/** A server on these files. `rows` gives a query's header and rows as "a|b", and `notes` its notes as one text. */
function tables(files) {
  const opened = reader(files);
  const withQuery = (path) => (path.includes("q=") ? path : `${path}?q=SELECT * FROM data`);
  return {
    ...opened,
    rows: async (path, more) =>
      (await opened.text(withQuery(path), more))
        .split("\n")
        .filter((line) => line.startsWith("| ") && !line.startsWith("| ---"))
        .map((line) => line.slice(2, -2).replaceAll(" | ", "|")),
    notes: async (path, more) => (await opened.read(withQuery(path), more)).notes.join("\n"),
  };
}

test("?q= alone gives the columns, their types and the row count, and a query gives rows", async () => {
  const { read, text, rows, fail } = tables({ "a.csv": CLEAN });
  expect(await text("a.csv?q=")).toBe(
    lines("data\t3 rows", "  id\tINTEGER", "  name\tTEXT", "  zip\tTEXT", "  price\tREAL", "  day\tTEXT"),
  );
  const query = "a.csv?q=SELECT name, zip FROM data WHERE price > 3 ORDER BY price";
  expect(await rows(query)).toEqual(["name|zip", "Bo, Jr.|98765", "Ann Müller|01234"]);
  expect((await read(query)).kind).toBe("sqlite");
  expect((await read("a.csv")).kind).toBe("text");
  expect((await fail("a.csv?q=SELECT * FROM a")).message).toContain("The table is data (id, name, zip, price, day).");
  expect((await fail("a.csv?limit=3")).code).toBe("invalid_arguments");
});

test("a table is only read, and a query follows the file's changes", async () => {
  const { rows, fail, folder } = tables({ "a.csv": CLEAN });
  const copy = `${folder.root}/copy.db`;
  for (const sql of ["DELETE FROM data RETURNING id", `VACUUM INTO '${copy}'`, `ATTACH '${copy}' AS b`]) {
    expect((await fail(`a.csv?q=${sql}`)).code).toBe("invalid_arguments");
  }
  expect(readdirSync(folder.root)).toEqual(["a.csv"]);
  expect(await rows("a.csv?q=SELECT count(*) n FROM data")).toEqual(["n", "3"]);
  folder.write("a.csv", `${CLEAN}4,Di,1,2,\n`);
  expect(await rows("a.csv?q=SELECT count(*) n FROM data")).toEqual(["n", "4"]);
});

test("a table as people save it gives the same rows as a clean one", async () => {
  const [header, ...body] = CLEAN.split("\n");
  const saved = {
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replaceAll(";", "\t"),
    "pipes.txt": SEMICOLONS.replaceAll(";", "|"),
    "bom.csv": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
    "utf16.csv": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
    "line-ends.csv": CLEAN.replace("\n", "\r\n").replace("15\n", "15\r"),
    "decomposed.csv": CLEAN.normalize("NFD"),
    "sep.csv": `sep=;\n${SEMICOLONS}`,
    "title.csv": `Sales, by customer\n\n${SEMICOLONS}`,
    "padded-title.csv": `Sales,,,,\nExported,2024-05-01,,,\n${CLEAN}`,
    "groups.csv": `,Customer,,Order,\n${CLEAN}`,
    "units.csv": [header, ",,,EUR,", ...body].join("\n"),
    "empty-rows.csv": `\n${CLEAN.replace("\n2", "\n\n,,,,\n  \n2")},,,,\n`,
    "trailing.csv": CLEAN.replaceAll("\n", ",\n"),
    "spaces.csv": CLEAN.replace(/,(?! )/g, ", "),
    "footer.csv": `${CLEAN}Total,,,1253.74,\n\nSource: the ledger\n`,
    "joined.csv": CLEAN.replace("\n3", `\n${header}\n3`),
    "amounts.csv": CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.75", "($0.75)"),
    "dates.csv": CLEAN.replace(/2024-(\d\d)-(\d\d)/g, "$1/$2/2024"),
    "a.csv.gz": gzipSync(SEMICOLONS),
  };
  const { rows, notes } = tables({
    ...saved,
    "clean.csv": CLEAN,
    "a.zip": zip({ "in/a.csv": CLEAN }),
    "latin.csv": Buffer.from(CLEAN, "latin1"),
  });
  const clean = await rows("clean.csv");
  expect(clean).toHaveLength(4);
  for (const path of [...Object.keys(saved), "a.zip:in/a.csv"]) expect(await rows(path), path).toEqual(clean);
  expect(await rows("latin.csv", { encoding: "windows-1252" })).toEqual(clean);
  expect(await notes("latin.csv", { encoding: "windows-1252" })).not.toContain("encoding");
  expect(await notes("latin.csv")).toContain("pass encoding");
  expect(await notes("title.csv")).toContain('Row 3 is the header. Left out 1 row above, from "Sales, by customer".');
  expect(await notes("footer.csv")).toContain("Left out row 5, which is the total");
  expect(await notes("semicolons.csv")).toContain('"price" has 1234.5 for "1.234,5" in row 2.');
  expect(await notes("semicolons.csv?q=SELECT id FROM data")).toBe("");
});

test("names, headers and values that could be misread", async () => {
  const cases = [
    ["a,A,,a_2\n1,2,3,4\n", ["a|A_3|column3|a_2", "1|2|3|4"]],
    [",n\n0,5\n1,6\n", ["column1|n", "0|5", "1|6"]],
    ["Ann,3\nBo,4\n", ["column1|column2", "Ann|3", "Bo|4"]],
    ["Title\nland,2020,2021\nNO,5,6\nSE,7,8\n", ["land|2020|2021", "NO|5|6", "SE|7|8"]],
    ["Title\nname,city\nAnn,Oslo\nBo,Rome\n", ["name|city", "Ann|Oslo", "Bo|Rome"]],
    [
      "name,n,note\nAnn,1,\nBo,2,\n\nCy,x y,z\nDi,4,\n",
      ["name|n|note", "Ann|1|NULL", "Bo|2|NULL", "Cy|x y|z", "Di|4|NULL"],
    ],
    ["price\n1,5\n2,25\n", ["price", "1.5", "2.25"]],
    ["a,b\n", ["a|b"]],
    ["1,5;2,5\n3,5;4,5\n", ["column1|column2", "1.5|2.5", "3.5|4.5"]],
    ["# made by x, y\n# z\na,b\n1,2\n3,4\n", ["a|b", "1|2", "3|4"]],
    ["Title\n\nzip\n01234\n02345\n", ["zip", "01234", "02345"]],
    ["name,1,2,3\nAnn,5,6,8\n", ["name|1|2|3", "Ann|5|6|8"]],
    ["name,n\nAnn,1\n\nBo,\n", ["name|n", "Ann|1", "Bo|NULL"]],
    ["sku,n,day\n12E3,1.,3/14/24\n15,2,12/1/99\n", ["sku|n|day", "12E3|1|2024-03-14", "15|2|1999-12-01"]],
    ["firm,n\nBP,5\nShell,6\nTotal,7\n", ["firm|n", "BP|5", "Shell|6", "Total|7"]],
    ["id,long\n9007199254740993,123456789012345678901\n", ["id|long", "9007199254740993|123456789012345678901"]],
    [
      "v,tel,ip\n1.10,+4712345678,10.100.100.100\n1.2.3,,\n",
      ["v|tel|ip", "1.10|+4712345678|10.100.100.100", "1.2.3|NULL|NULL"],
    ],
    ["n,land,ok\n1,NA,TRUE\nn/a,NO,false\n", ["n|land|ok", "1|NA|1", "NULL|NO|0"]],
    ["share,cost\n12.5%,$5\n7%,€6\n", ["share|cost", "0.125|$5", "0.07|€6"]],
    ['a\tb\n"Al" Y\t1\nBo\t2\n', ["a|b", '"Al" Y|1', "Bo|2"]],
    ['"x""); DROP TABLE data; --",b\nu,1\n', ['x"); DROP TABLE data; --|b', "u|1"]],
  ];
  const { rows, fail } = tables(Object.fromEntries(cases.map(([text], index) => [`${index}.csv`, text])));
  for (const [index, [text, expected]] of cases.entries()) expect(await rows(`${index}.csv`), text).toEqual(expected);
  expect(await rows("2.csv?header=1&q=SELECT * FROM data")).toEqual(["Ann|3", "Bo|4"]);
  expect((await fail("2.csv?header=9&q=")).message).toContain("Row 9");
  expect(await rows("0.csv?header=0&q=SELECT count(*) n FROM data")).toEqual(["n", "2"]);
});

test("types come from every row, not from the first ones", async () => {
  const body = Array.from({ length: 3000 }, (_, at) => `${at},${at},x`);
  const { text, rows } = tables({ "a.csv": lines("code,n,s", ...body, "007,0.5,8") });
  expect(await text("a.csv?q=")).toBe(lines("data\t3001 rows", "  code\tTEXT", "  n\tREAL", "  s\tTEXT"));
  expect(await rows("a.csv?q=SELECT sum(n) n FROM data")).toEqual(["n", "4498500.5"]);
});

test("what is ambiguous is named, and an option decides it", async () => {
  const { rows, notes, fail } = tables({ "a.csv": "id;n;day\n1;1.234;01/02/2024\n2;5;03/04/2024\n" });
  expect((await fail("a.csv?q=SELECT sum(n) FROM data")).message).toContain('"1.234" in row 2 may have decimals');
  expect(await notes("a.csv?q=")).toContain("decimal=comma&");
  expect(await rows("a.csv?decimal=comma&q=SELECT sum(n) n FROM data")).toEqual(["n", "1239"]);
  expect(await rows("a.csv?decimal=point&q=SELECT sum(n) n FROM data")).toEqual(["n", "6.234"]);
  expect(await rows("a.csv?q=SELECT min(day) d FROM data")).toEqual(["d", "01/02/2024"]);
  expect(await notes("a.csv?q=SELECT day FROM data")).toContain("the day or the month first");
  expect(await rows("a.csv?dates=dmy&q=SELECT min(day) d FROM data")).toEqual(["d", "2024-02-01"]);
});

test("JSON arrays, JSON Lines and wrapped lists", async () => {
  const records = ['{"id":9007199254740993,"zip":"007","tags":["a"]}', '{"id":2,"ok":true,"toString":1.5}'];
  const files = {
    "a.json": `[\n${records.join(",\n")}\n]`,
    "a.jsonl": `\ufeff${records.join("\r\n\r\n")}`,
    "lines.json": lines(...records),
    "loose.json": `// rows\n[${records[0]}, {"id":"2","zip":NaN,"ok":true,"toString":"1.50"},]`,
    "wrapped.json": `{"count":2,"items":[${records}]}`,
  };
  const { rows } = tables({ ...files, "grid.json": '[["a","b"],["x",1]]', "list.json": "[1,2]" });
  for (const name of Object.keys(files)) {
    expect(await rows(name), name).toEqual([
      "id|zip|tags|ok|toString",
      '9007199254740993|007|["a"]|NULL|NULL',
      "2|NULL|NULL|1|1.5",
    ]);
  }
  expect(await rows("a.json?q=SELECT tags ->> 0 tag FROM data LIMIT 1")).toEqual(["tag", "a"]);
  expect(await rows("grid.json")).toEqual(["a|b", "x|1"]);
  expect(await rows("list.json")).toEqual(["value", "1", "2"]);
});

test("Parquet keeps its types, in every group of rows", async () => {
  const columnData = [
    { name: "id", data: [9007199254740993n, 2n, 3n], type: "INT64" },
    { name: "zip", data: ["007", null, "8"], type: "STRING" },
    { name: "at", data: [new Date(0), new Date(1500), new Date(-500)], type: "TIMESTAMP" },
  ];
  const { rows, text } = tables({ "a.parquet": Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 2 })) });
  expect(await text("a.parquet")).toBe(lines("data\t3 rows", "  id\tINTEGER", "  zip\tTEXT", "  at\tTEXT"));
  expect(await rows("a.parquet")).toEqual([
    "id|zip|at",
    "9007199254740993|007|1970-01-01T00:00:00",
    "2|NULL|1970-01-01T00:00:01.5",
    "3|8|1969-12-31T23:59:59.5",
  ]);
});

test("a workbook's tables are its sheets", async () => {
  const cell = (value) =>
    typeof value === "number" ? `<c><v>${value}</v></c>` : `<c t="inlineStr"><is><t>${value}</t></is></c>`;
  const sheet = (...all) => all.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
  const odsCell = (shown, attributes = "") =>
    `<table:table-cell ${attributes}><text:p>${shown}</text:p></table:table-cell>`;
  const ods = [
    odsCell("item") + odsCell("cost"),
    odsCell("a|*b*") + odsCell("1.234,50 €", 'office:value-type="currency" office:value="1234.5"'),
  ].map((row) => `<table:table-row>${row}</table:table-row>`);
  const { rows, notes } = tables({
    "a.xlsx": xlsx({
      "Q1 sales": sheet(["Report"], [], ["code", "n"], ["007", 1.234], ["008", 2]),
      Names: sheet(["code", "name"], ["007", "Bond"]),
      Empty: "",
    }),
    "a.ods": odf("spreadsheet", `<table:table table:name="Costs">${ods.join("")}</table:table>`),
  });
  const query = 'a.xlsx?q=SELECT name, n FROM "Q1 sales" JOIN names USING (code)';
  expect(await rows(query)).toEqual(["name|n", "Bond|1.234"]);
  expect(await notes(query)).toContain("Q1 sales: Row 3 is the header.");
  expect(await rows("a.ods?q=SELECT length(item) n, cost FROM costs")).toEqual(["n|cost", "5|1234.5"]);
});

test("each kind of workbook repeats a merged label, and does not add up different currencies", async () => {
  const money = (v, sign) => ({ t: "n", v, z: `"${sign}"#,##0.00` });
  const sheet = utils.aoa_to_sheet([
    ["region", "fee", "price", "paid"],
    ["North", 10, money(1.234, "$"), money(1, "$")],
    [null, null, money(-2, "$"), money(2, "€")],
  ]);
  sheet["!merges"] = ["A2:A3", "B2:B3"].map(utils.decode_range);
  const names = ["a.xlsx", "a.xls", "a.xlsb"];
  const book = (name) => write(utils.book_new(sheet, "data"), { type: "buffer", bookType: name.slice(2) });
  const { rows, notes } = tables(Object.fromEntries(names.map((name) => [name, book(name)])));
  for (const name of names) {
    expect(await rows(name), name).toEqual(["region|fee|price|paid", "North|10|1.234|$1", "North|NULL|-2|€2"]);
    expect(await notes(name)).toContain('"paid" is text, since it mixes units: $, €.');
  }
});

test("bad input is refused with its cause", async () => {
  const cases = [
    ["empty.csv", "\n", "unreadable", "is empty"],
    ["quote.csv", 'a,b\n1,"x\n2,y\n', "unreadable", "row 2 is never closed"],
    ["cut.json", '[{"a":1},\n{"a":', "unreadable", "line 2"],
    ["cut.jsonl", '{"a":1}\n{"a":2}\n{"a"', "unreadable", "line 3"],
    ["cut.parquet", "PAR1\0\0\0\0\0\0\0\0", "unreadable", "damaged"],
    ["wide.csv", Array.from({ length: 2001 }, (_, at) => `c${at}`).join(), "too_large", "2000 columns"],
    ["a.docx", docx(wordParagraph("text")), "invalid_arguments", "not a workbook"],
  ];
  const { fail } = tables(Object.fromEntries(cases));
  for (const [name, , code, cause] of cases) {
    expect(await fail(`${name}?q=`), name).toMatchObject({ code, message: expect.stringContaining(cause) });
  }
});

test("a header that could as well be a row of text has a note", async () => {
  const { rows, notes } = tables({ "text.csv": "Ann,Oslo\nBo,Rome\n", "clear.csv": "name,age\nBo,4\n" });
  expect(await notes("text.csv?q=SELECT count(*) FROM data")).toContain("header=0");
  expect(await rows("text.csv?header=0&q=SELECT count(*) n FROM data")).toEqual(["n", "2"]);
  expect(await notes("text.csv?header=1&q=")).toBe("");
  expect(await notes("clear.csv")).toBe("");
});
