import * as v from "valibot";
import { counted, quoted } from "../../text/wording.ts";
import type { SearchResult } from "../../web/searxng.ts";
import type { WebConfig } from "../../web/web-config.ts";
import { list, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

function present({ query, answers, results, truncated }: SearchResult): string {
  const summary = `${counted(results.length, "result")} for ${quoted(query)}${truncated ? " | cut to the budget" : ""}`;
  const hits = results.map(({ title, url, snippet }, index) => `${index + 1}. ${title}\n${url}\n${snippet}`.trimEnd());
  return [summary, ...answers.map((answer) => `Answer: ${answer}`), ...hits].join("\n\n");
}

export const webSearchTool = (instance: URL, config: WebConfig) =>
  defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, URLs and snippets; read a result with web_fetch.",
    schema: v.strictObject({
      query: string(),
      allowed_domains: v.optional(list(string(), "Only these, such as python.org, and their subdomains")),
      blocked_domains: v.optional(list(string(), "Never these, nor their subdomains")),
    }),
    readOnly: true,
    openWorld: () => true,
    order: () => "independent",
    run: async (args, call) => (await import("../../web/searxng.ts")).searchWeb(instance, config, args, call),
    present,
  });
