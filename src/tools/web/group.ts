import type { Scheme } from "../../read/schemes.ts";
import type { UrlReader } from "../../web/url-reader.ts";
import { webConfigFrom } from "../../web/web-config.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Group } from "../core/tool.ts";
import { webFetch } from "./web-fetch.ts";
import { webSearchTool } from "./web-search.ts";

export function group({ settings }: Workspace) {
  const config = webConfigFrom(settings);
  // The reader and its libraries load at the first URL, to keep start-up quick.
  let reader: Promise<UrlReader> | undefined;
  const loadReader = (): Promise<UrlReader> => {
    reader ??= import("../../web/url-reader.ts").then(({ UrlReader }) => new UrlReader(config));
    return reader;
  };
  const openUrl: Scheme["open"] = async (address, call) => (await loadReader()).openUrl(address, call);
  const openThread: Scheme["open"] = async (address, call) => (await loadReader()).openThread(address, call);
  const openers = { http: openUrl, https: openUrl, issue: openThread, pr: openThread };
  return {
    tools: config.searchUrl ? [webFetch, webSearchTool(config.searchUrl, config)] : [webFetch],
    schemes: Object.entries(openers).map(([name, open]) => ({ name, remote: true, open })),
  } satisfies Group;
}
