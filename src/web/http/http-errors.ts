// TEMPORARY: use isSuccess and statusError in download.ts
export { isSuccess, statusError } from "./download.ts";
