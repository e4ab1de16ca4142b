import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { shownUrl } from "../hosts.ts";
import type { Download } from "./download.ts";

/** A service's reply, checked against the parts of its documented form that we use. */
export function parseReply<T>({ url, bytes }: Download, schema: v.GenericSchema<unknown, T>, nextStep: string): T {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), bytes.toString());
  if (parsed.success) return parsed.output;
  throw new ToolError("network", `${shownUrl(url)} did not answer with the JSON that was expected. ${nextStep}`);
}
