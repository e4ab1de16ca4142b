// Chooses the parts of a long page that answer a prompt, by BM25 over its sections.
import { type Bm25, rarityOf, termScore } from "../search/ranking/bm25.ts";
import { firstBytes } from "../text/characters.ts";
import type { LineRange } from "../text/ranges.ts";

export interface Section extends LineRange {
  heading: string;
  text: string;
}

const MAX_SECTION_BYTES = 4000;
/** Room for the line that says where a section is from. */
export const LABEL_BYTES = 28;
/** A section that scores far below the best is left out, even if there is room. */
const MIN_SHARE_OF_BEST = 0.2;
const BM25: Bm25 = { saturation: 1.2, lengthDiscount: 0.75 };
const HEADING_WEIGHT = 3;
const MAX_TERMS = 64;
/** Question words are ignored, because they are rare enough in a manual to outweigh the subject. */
const STOP_WORDS = new Set(
  "a about an and are can do does explain find for how i in is it me my of on or page please say says tell that the this to what when where which who why with you".split(
    " ",
  ),
);

function* splitLongLine(line: string, maxBytes: number): Generator<string> {
  for (let rest = line; rest; ) {
    const piece = firstBytes(rest, maxBytes);
    const whole = piece === rest ? piece : piece.slice(0, piece.lastIndexOf(" ") + 1) || piece;
    yield whole;
    rest = rest.slice(whole.length);
  }
}

/** Cuts at each heading outside a code block, and wherever a section would pass `maxBytes` (at least 4). */
export function splitSections(text: string, maxBytes: number): Section[] {
  const sections: Section[] = [];
  let heading = "";
  let fence = "";
  let bytes = 0;
  for (const [index, line] of text.split(/(?<=\n)/).entries()) {
    const marks = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (marks && (!fence || marks.startsWith(fence))) fence = fence ? "" : marks;
    if (!fence && /^#{1,6} /.test(line)) [heading, bytes] = [line.slice(0, 300), maxBytes];
    for (const piece of splitLongLine(line, maxBytes)) {
      const size = Buffer.byteLength(piece);
      const last = sections.at(-1);
      const fits = last && bytes + size <= maxBytes;
      if (fits) Object.assign(last, { end: index + 1, text: last.text + piece });
      else sections.push({ start: index + 1, end: index + 1, heading, text: piece });
      bytes = fits ? bytes + size : size;
    }
  }
  return sections;
}

/** A pattern for each word of the prompt, which also finds its other endings. */
function promptTerms(prompt: string): RegExp[] {
  const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(prompt.slice(0, 4000).toLowerCase())]
    .filter(({ segment }) => /[\p{L}\p{N}]/u.test(segment) && !STOP_WORDS.has(segment))
    .map(({ segment }) => segment.replace(/(?<=[a-z]{4})(ing|ed|ies|es|s|e|y)$/, ""));
  return [...new Set(words)].slice(0, MAX_TERMS).map((word) => {
    // Scripts that are written without spaces have no word starts to anchor to.
    const before = /^[a-z\d]/.test(word) ? "(?<![a-z\\d])" : "";
    const after = /^[a-z]{1,2}$|\d$/.test(word) ? "(?![a-z\\d])" : "";
    return new RegExp(before + RegExp.escape(word) + after, "gi");
  });
}

function sectionScores(sections: Section[], terms: RegExp[]): number[] {
  const meanLength = sections.reduce((sum, { text }) => sum + text.length, 0) / sections.length;
  const scores = sections.map(() => 0);
  for (const term of terms) {
    const count = (text: string): number => text.match(term)?.length ?? 0;
    const counts = sections.map(({ text, heading }) => count(text) + HEADING_WEIGHT * count(heading));
    const rarity = rarityOf(counts.filter(Boolean).length, sections.length);
    for (const [index, { text }] of sections.entries())
      (scores[index] as number) += termScore(BM25, rarity, counts[index] as number, text.length / meanLength);
  }
  return scores;
}

/** The best-matching sections that fit `budget` with their labels, in page order. Empty if nothing matches. */
export function bestSections({ text, prompt, budget }: { text: string; prompt: string; budget: number }): Section[] {
  const maxBytes = Math.max(4, Math.min(MAX_SECTION_BYTES, budget - LABEL_BYTES));
  const sections = splitSections(text, maxBytes);
  const ranked = sectionScores(sections, promptTerms(prompt))
    .map((score, index) => ({ score, section: sections[index] as Section }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const minScore = (ranked[0]?.score ?? 0) * MIN_SHARE_OF_BEST;
  const chosen = new Set<Section>();
  let room = budget;
  for (const { score, section } of ranked) {
    const size = Buffer.byteLength(section.text) + LABEL_BYTES;
    if (score < minScore || size > room) continue;
    chosen.add(section);
    room -= size;
  }
  return sections.filter((section) => chosen.has(section));
}
