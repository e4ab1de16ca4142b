// Helpers for writing pages, feeds and GitHub threads as Markdown.

type Part = string | false | null | undefined;

export function oneLine(text: string | null | undefined): string {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/** Joins paragraphs with blank lines, skipping the missing ones. */
export function joinParagraphs(parts: Part[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Joins short fields on one line with ` | `, skipping the missing ones. */
export function joinFields(parts: Part[]): string {
  return parts
    .filter(Boolean)
    .map((part) => oneLine(part as string))
    .join(" | ");
}

/** A code block whose fence is longer than any run of backticks in it. */
export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}
