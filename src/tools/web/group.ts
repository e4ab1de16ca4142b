import type { Scheme } from "../../read/schemes.ts";
import { webConfigOf } from "../../web/config.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Group } from "../tool.ts";
import { webFetch } from "./web-fetch.ts";
import { webSearch } from "./web-search.ts";

const openUrl: Scheme["open"] = async (...given) => (await import("../../web/open-url.ts")).openUrl(...given);
const openThread: Scheme["open"] = async (...given) =>
  (await import("../../web/github/thread.ts")).openThread(...given);

const OPENERS = { http: openUrl, https: openUrl, issue: openThread, pr: openThread };

export function group(workspace: Workspace): Group {
  const { searchUrl } = webConfigOf(workspace);
  return {
    tools: searchUrl ? [webFetch, webSearch(searchUrl)] : [webFetch],
    schemes: Object.entries(OPENERS).map(([name, open]) => ({ name, remote: true, open })),
  };
}
