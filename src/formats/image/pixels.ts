import type { Region, Size } from "../format.ts";

/** RGBA, row by row. */
export interface Pixels extends Size {
  data: Uint8Array | Uint8ClampedArray;
}

/** Scales source row `y` to the width of `sums` and adds it with this weight. Colours are premultiplied by alpha. */
function addRow({ data, width }: Pixels, y: number, weight: number, sums: Float64Array): void {
  const narrow = sums.length / 4;
  for (let column = 0; column < narrow; column++) {
    const from = (column * width) / narrow;
    const to = ((column + 1) * width) / narrow;
    let red = 0;
    let green = 0;
    let blue = 0;
    let alpha = 0;
    for (let x = Math.floor(from); x < to; x++) {
      const at = (y * width + x) * 4;
      const share = (Math.min(to, x + 1) - Math.max(from, x)) * (data[at + 3] as number);
      red += share * (data[at] as number);
      green += share * (data[at + 1] as number);
      blue += share * (data[at + 2] as number);
      alpha += share;
    }
    const at = column * 4;
    sums[at] = (sums[at] as number) + weight * red;
    sums[at + 1] = (sums[at + 1] as number) + weight * green;
    sums[at + 2] = (sums[at + 2] as number) + weight * blue;
    sums[at + 3] = (sums[at + 3] as number) + weight * alpha;
  }
}

/**
 * Scales down, so that the longer side is at most `side`, by averaging the area that each new pixel covers. It needs
 * one row of working memory, where the wasm resizers need many times the image and fail on the largest.
 */
export function shrink(source: Pixels, side: number): Pixels {
  const scale = side / Math.max(source.width, source.height);
  if (scale >= 1) return source;
  const width = Math.max(1, Math.round(source.width * scale));
  const height = Math.max(1, Math.round(source.height * scale));
  const area = (source.width / width) * (source.height / height);
  const data = new Uint8ClampedArray(width * height * 4);
  const sums = new Float64Array(width * 4);
  for (let row = 0; row < height; row++) {
    const from = (row * source.height) / height;
    const to = ((row + 1) * source.height) / height;
    sums.fill(0);
    for (let y = Math.floor(from); y < to; y++) addRow(source, y, Math.min(to, y + 1) - Math.max(from, y), sums);
    for (let at = 0; at < sums.length; at++) {
      data[row * sums.length + at] = (sums[at] as number) / (at % 4 === 3 ? area : (sums[at | 3] as number));
    }
  }
  return { data, width, height };
}

/** Whether an EXIF orientation swaps the axes, and from which stored edges the upright picture starts. */
function storageOf(orientation: number): Record<"swaps" | "fromRight" | "fromBottom", boolean> {
  return {
    swaps: orientation >= 5,
    fromRight: [2, 3, 7, 8].includes(orientation),
    fromBottom: [3, 4, 6, 7].includes(orientation),
  };
}

/** Cuts a region of the upright picture out of pixels that are stored with an EXIF orientation. They stay so stored. */
export function crop(source: Pixels, region: Region, orientation: number): Pixels {
  const { swaps, fromRight, fromBottom } = storageOf(orientation);
  const [across, down, width, height] = swaps ? [region[1], region[0], region[3], region[2]] : region;
  const left = fromRight ? source.width - across - width : across;
  const top = fromBottom ? source.height - down - height : down;
  const data = new Uint8Array(width * height * 4);
  for (let row = 0; row < height; row++) {
    const start = ((top + row) * source.width + left) * 4;
    data.set(source.data.subarray(start, start + width * 4), row * width * 4);
  }
  return { data, width, height };
}

/** Turns and mirrors pixels stored with an EXIF orientation. */
export function upright(source: Pixels, orientation: number): Pixels {
  if (orientation === 1) return source;
  const { swaps, fromRight, fromBottom } = storageOf(orientation);
  const [width, height] = swaps ? [source.height, source.width] : [source.width, source.height];
  const stored = new Uint32Array(new Uint8Array(source.data).buffer);
  const turned = new Uint32Array(stored.length);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const across = swaps ? row : column;
      const down = swaps ? column : row;
      const x = fromRight ? source.width - 1 - across : across;
      const y = fromBottom ? source.height - 1 - down : down;
      turned[row * width + column] = stored[y * source.width + x] as number;
    }
  }
  return { data: new Uint8Array(turned.buffer), width, height };
}

/** Flattens an image onto white. JPEG has no transparency, and most transparent images are meant for a white page. */
export function onWhite({ data: source, width, height }: Pixels): Pixels {
  const data = new Uint8ClampedArray(source);
  for (let at = 0; at < data.length; at += 4) {
    const alpha = (data[at + 3] as number) / 255;
    if (alpha === 1) continue;
    for (let channel = at; channel < at + 3; channel++) data[channel] = 255 - (255 - (data[channel] as number)) * alpha;
    data[at + 3] = 255;
  }
  return { data, width, height };
}
