// TEMPORARY: use these in web/url-reader.ts
export { addressOf, splitUrl } from "./url-reader.ts";
