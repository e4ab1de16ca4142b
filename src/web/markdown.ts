// The pieces that pages, feeds and threads are written with.

type Part = string | false | null | undefined;

export function oneLine(text: string | null | undefined): string {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

/** Paragraphs, without the missing ones. */
export function blocks(parts: Part[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Short facts on one line, without the missing ones. */
export function facts(parts: Part[]): string {
  return parts
    .filter(Boolean)
    .map((part) => oneLine(part as string))
    .join(" | ");
}

/** A code block whose fence is longer than any run of backticks in it. */
export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}
