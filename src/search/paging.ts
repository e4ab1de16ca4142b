// TEMPORARY: use new Page(pageOptions(…)), from text/page.ts and page.ts
import { Page as TextPage } from "../text/page.ts";
import { pageOptions } from "./page.ts";

export class Page<Item> extends TextPage<Item> {
  constructor(offset: number, head_limit: number, budget: number) {
    super(pageOptions({ offset, head_limit }, budget));
  }
}
