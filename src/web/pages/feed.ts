import { type AnyFeed, parseFeed } from "feedsmith";
import { joinFields, joinParagraphs, oneLine } from "../../formats/markdown-writer.ts";
import type { ConvertedPage } from "../tasks.ts";
import { elementMarkdown, parseDocument } from "./dom.ts";

interface FeedEntry {
  title?: string;
  link?: string;
  author?: string;
  date?: string;
  attachment?: string;
  html?: string;
  text?: string;
}

interface Feed {
  title?: string;
  description?: string;
  entries?: FeedEntry[];
}

function commonForm({ format, feed }: AnyFeed): Feed {
  if (format === "json") {
    const entries = feed.items?.map((item) => ({
      title: item.title,
      link: item.url,
      author: item.authors?.[0]?.name,
      date: item.date_published,
      attachment: item.attachments?.[0]?.url,
      html: item.content_html,
      text: item.content_text ?? item.summary,
    }));
    return { title: feed.title, description: feed.description, entries };
  }
  if (format === "atom") {
    const entries = feed.entries?.map((entry) => {
      const body = entry.content?.value ? entry.content : entry.summary;
      return {
        title: entry.title?.value,
        link: entry.links?.find(({ rel = "alternate" }) => rel === "alternate")?.href,
        author: entry.authors?.map(({ name }) => name).join(", "),
        date: entry.published ?? entry.updated,
        attachment: entry.links?.find(({ rel }) => rel === "enclosure")?.href,
        [body?.type?.includes("html") ? "html" : "text"]: body?.value,
      };
    });
    return { title: feed.title?.value, description: feed.subtitle?.value, entries };
  }
  const entries = feed.items?.map((item) => ({
    title: item.title,
    link: item.link,
    author: item.dc?.creators?.join(", "),
    date: ("pubDate" in item && item.pubDate) || item.dc?.dates?.[0],
    attachment: "enclosures" in item ? item.enclosures?.[0]?.url : undefined,
    html: item.content?.encoded ?? item.description,
  }));
  return { title: feed.title, description: feed.description, entries };
}

export function feedText(source: string, url: string): ConvertedPage {
  let feed: Feed;
  try {
    feed = commonForm(parseFeed(source));
  } catch {
    return { text: source, notes: ["This is not a valid feed, so it is shown as it came."] };
  }
  const parts = [`# ${oneLine(feed.title) || "Feed"}`, oneLine(feed.description)];
  for (const { title, link, author, date, attachment, html, text } of feed.entries ?? []) {
    const page = link ? URL.parse(link, url)?.href : undefined;
    parts.push(
      `## ${oneLine(title) || "Untitled"}`,
      joinFields([page, author, date, attachment]),
      (html && elementMarkdown(parseDocument(html).body, page ?? url)) || (text?.trim() ?? ""),
    );
  }
  return { text: `${joinParagraphs(parts)}\n`, notes: [] };
}
