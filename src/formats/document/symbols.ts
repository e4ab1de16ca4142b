// Word stores μ, ≤ and ✓ as places in a symbol font, which would otherwise read as "m", "£" and "ü".

/** Adobe's Symbol encoding, from 0x20 and from 0xa0. */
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

const FONTS = new Map<string | undefined, (place: number) => string | undefined>([
  ["Symbol", (place) => SYMBOL_LOW[place - 0x20] ?? SYMBOL_HIGH[place - 0xa0]],
  ["Wingdings", (place) => WINGDINGS[place]],
]);

export function isSymbolFont(font: string | undefined): boolean {
  return FONTS.has(font);
}

/** What text looks like in a font. A place is written as it is, or moved to U+F000. */
export function asShownIn(font: string | undefined, text: string): string {
  const characterAt = FONTS.get(font);
  if (!characterAt) return text;
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (stored) => characterAt(stored.charCodeAt(0) & 0xff) ?? stored);
}
