// Colours for a terminal, as git uses them.
import { forTerminal } from "./styles.ts";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Colour = keyof typeof CODES;

/** The text must be safe for a terminal already. */
export function coloured(text: string, colour: Colour | undefined): string {
  return colour && !process.env.NO_COLOR ? `\x1b[${CODES[colour]}m${text}\x1b[0m` : text;
}

export function diffLineForTerminal(line: string): string {
  const isHeader = /^((\+\+\+|---) (\/dev\/null|"?[ab]\/)|[a-z])/.test(line);
  const bySign: Record<string, Colour> = { "@": "cyan", "+": "green", "-": "red" };
  return coloured(forTerminal(line), isHeader ? "bold" : bySign[line[0] ?? ""]);
}
