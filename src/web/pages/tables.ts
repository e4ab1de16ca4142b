// The extractor leaves a table with merged cells as HTML, all on one line.

const MOST_SPANNED_COLUMNS = 64;

function takeSpan(cell: Element, name: string): number {
  const span = Number(cell.getAttribute(name)) || 1;
  cell.removeAttribute(name);
  return span;
}

function partsOf(table: Element, selector: string): Element[] {
  return [...table.querySelectorAll(selector)].filter((part) => part.closest("table") === table);
}

/** Puts an empty cell in each place that a merged one covers, so that the others stay in their columns. */
function fillOut(table: Element): void {
  /** For each column, the last row that a cell reaches down to. */
  const coveredTo: number[] = [];
  const emptyCell = (): Element => table.ownerDocument.createElement("td");
  for (const [index, row] of partsOf(table, "tr").entries()) {
    let column = 0;
    for (const cell of [...row.children]) {
      for (; (coveredTo[column] ?? -1) >= index; column++) cell.before(emptyCell());
      const lastRow = index + takeSpan(cell, "rowspan") - 1;
      coveredTo[column++] = lastRow;
      for (let left = Math.min(takeSpan(cell, "colspan"), MOST_SPANNED_COLUMNS); left > 1; left--) {
        cell.after(emptyCell());
        coveredTo[column++] = lastRow;
      }
    }
  }
}

function unframe(table: Element): void {
  for (const cell of partsOf(table, "caption, td, th")) {
    const block = table.ownerDocument.createElement("div");
    for (const { name, value } of cell.attributes) block.setAttribute(name, value);
    block.append(...cell.childNodes);
    table.before(block);
  }
  table.remove();
}

export function unmergeCells(document: Document): void {
  const merged = [...document.querySelectorAll(":is(td, th):is([colspan], [rowspan])")];
  for (const table of new Set(merged.flatMap((cell) => cell.closest("table") ?? []))) {
    // Headings and code cannot stand in a Markdown row, and show that the table only lays the page out.
    if (table.querySelector("h1, h2, h3, h4, pre")) unframe(table);
    else fillOut(table);
  }
}
