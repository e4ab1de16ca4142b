import type { ConvertedText, Figure, Image, Kind } from "./format.ts";

/** Builds converted text line by line, so that each figure knows the line that stands for it. */
export class IllustratedText {
  readonly #lines: string[] = [];
  readonly #figures: Figure[] = [];

  add(text: string): void {
    for (const line of text.split("\n")) this.#lines.push(line);
  }

  /** Starts a page or a cell. */
  addHeading(heading: string): void {
    if (this.#lines.length > 0) this.#lines.push("");
    this.#lines.push(heading);
  }

  addFigure(caption: string, label: string, image: Image | undefined): void {
    this.#lines.push(`[${caption}]`);
    this.#figures.push({ label, line: this.#lines.length, image });
  }

  finish(kind: Kind, notes: string[] = []): ConvertedText {
    return { kind, text: Buffer.from(`${this.#lines.join("\n")}\n`), figures: this.#figures, notes };
  }
}
