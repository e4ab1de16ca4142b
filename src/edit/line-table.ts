/** Lines that can be searched for a block of lines without a pass over all of them. */
export class LineTable {
  #places: Map<string, number[]> | undefined;

  constructor(readonly lines: readonly string[]) {}

  holdsAt(block: readonly string[], at: number): boolean {
    return (
      at >= 0 && at + block.length <= this.lines.length && block.every((line, index) => this.lines[at + index] === line)
    );
  }

  /** The places where `block` may start, going by its rarest line. */
  candidatesFor(block: readonly string[]): number[] {
    this.#places ??= this.#index();
    let rarest: { places: number[]; offset: number } | undefined;
    for (const [offset, line] of block.entries()) {
      const places = this.#places.get(line) ?? [];
      if (!rarest || places.length < rarest.places.length) rarest = { places, offset };
    }
    const { places = [], offset = 0 } = rarest ?? {};
    return places.map((place) => place - offset);
  }

  #index(): Map<string, number[]> {
    const index = new Map<string, number[]>();
    for (const [place, line] of this.lines.entries()) {
      const places = index.get(line);
      if (places) places.push(place);
      else index.set(line, [place]);
    }
    return index;
  }
}
