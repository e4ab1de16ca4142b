import * as v from "valibot";
import { counted, quoted } from "../../text/wording.ts";
import type { SearchResult } from "../../web/search.ts";
import { list, string } from "../schema.ts";
import { defineTool, type Tool } from "../tool.ts";

function present({ query, results, truncated }: SearchResult): string {
  const summary = `${counted(results.length, "result")} for ${quoted(query)}${truncated ? " | cut to the budget" : ""}`;
  const hits = results.map(({ title, url, snippet }, index) => `${index + 1}. ${title}\n${url}\n${snippet}`.trimEnd());
  return [summary, ...hits].join("\n\n");
}

export function webSearch(instance: URL): Tool {
  return defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, URLs and snippets; read a result with web_fetch.",
    schema: v.strictObject({
      query: string(),
      allowed_domains: v.optional(list(string(), "Only these, such as python.org, and their subdomains")),
      blocked_domains: v.optional(list(string(), "Never these, nor their subdomains")),
    }),
    readOnly: true,
    order: () => "apart",
    run: async (args, call) => (await import("../../web/search.ts")).searchWeb(instance, args, call),
    present,
  });
}
