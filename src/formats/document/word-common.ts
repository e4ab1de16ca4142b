// What DOCX and RTF share: symbol fonts and fields. Word stores μ, ≤ and ✓ as character codes in a symbol font, which
// would otherwise read as "m", "£" and "ü".

/** Adobe's Symbol encoding, in two ranges that start at 0x20 and at 0xa0. */
const SYMBOL_LOW = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑";
/** The ticks, boxes, arrows and faces that are typed in running text. */
const WINGDINGS: Record<number, string> = {
  74: "☺",
  76: "☹",
  111: "☐",
  168: "☐",
  223: "←",
  224: "→",
  232: "➔",
  251: "✗",
  252: "✓",
  253: "☒",
  254: "☑",
};

const FONTS = new Map<string | undefined, (code: number) => string | undefined>([
  ["Symbol", (code) => SYMBOL_LOW[code - 0x20] ?? SYMBOL_HIGH[code - 0xa0]],
  ["Wingdings", (code) => WINGDINGS[code]],
]);

export function isSymbolFont(font: string | undefined): boolean {
  return FONTS.has(font);
}

/**
 * Maps text in a symbol font to the Unicode characters that it shows. Word stores each code either as it is or plus
 * 0xF000.
 */
export function mapSymbolFont(font: string | undefined, text: string): string {
  const characterAt = FONTS.get(font);
  if (!characterAt) return text;
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (stored) => characterAt(stored.charCodeAt(0) & 0xff) ?? stored);
}

/** Returns the URL of a field such as `HYPERLINK "https://…"`, or undefined for a link within the document. */
export function linkOfField(instruction: string): string | undefined {
  return /^\s*HYPERLINK\s+"?([^"\s\\#][^"\s]*)/.exec(instruction)?.[1];
}

/** The character of a field such as `SYMBOL 109 \f "Symbol"`, which is saved with no result. */
export function symbolOfField(instruction: string): string | undefined {
  const [, code, font] = /^\s*SYMBOL\s+(\w+)(?:.*\\f\s*"([^"]*)")?/.exec(instruction) ?? [];
  return Number(code) ? mapSymbolFont(font, String.fromCharCode(Number(code))) : undefined;
}
