// Chooses the parts of a long page that answer a prompt, by BM25 over its sections.
import { firstBytes } from "../text/characters.ts";
import type { LineRange } from "../text/ranges.ts";

export interface Section extends LineRange {
  heading: string;
  text: string;
}

const LONGEST_SECTION_BYTES = 4000;
/** Room for the line that says where a section is from. */
export const LABEL_BYTES = 28;
/** A section that scores far below the best is left out, even if there is room. */
const LEAST_SHARE_OF_BEST = 0.2;
const HEADING_WEIGHT = 3;
const MOST_TERMS = 64;
/** Words of asking, which are rare enough in a manual to outweigh the subject. */
const ASKING_WORDS = new Set(
  "a about an and are can do does explain find for how i in is it me my of on or page please say says tell that the this to what when where which who why with you".split(
    " ",
  ),
);

function* pieces(line: string, mostBytes: number): Generator<string> {
  for (let rest = line; rest; ) {
    const piece = firstBytes(rest, mostBytes);
    const whole = piece === rest ? piece : piece.slice(0, piece.lastIndexOf(" ") + 1) || piece;
    yield whole;
    rest = rest.slice(whole.length);
  }
}

/** Cuts at each heading outside a code block, and wherever a section would pass `mostBytes` (at least 4). */
export function splitSections(text: string, mostBytes: number): Section[] {
  const sections: Section[] = [];
  let heading = "";
  let fence = "";
  let bytes = 0;
  for (const [index, line] of text.split(/(?<=\n)/).entries()) {
    const marks = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (marks && (!fence || marks.startsWith(fence))) fence = fence ? "" : marks;
    if (!fence && /^#{1,6} /.test(line)) [heading, bytes] = [line.slice(0, 300), mostBytes];
    for (const piece of pieces(line, mostBytes)) {
      const size = Buffer.byteLength(piece);
      const last = sections.at(-1);
      const fits = last && bytes + size <= mostBytes;
      if (fits) Object.assign(last, { end: index + 1, text: last.text + piece });
      else sections.push({ start: index + 1, end: index + 1, heading, text: piece });
      bytes = fits ? bytes + size : size;
    }
  }
  return sections;
}

/** A pattern for each word of the prompt, which also finds its other endings. */
function termsOf(prompt: string): RegExp[] {
  const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(prompt.slice(0, 4000).toLowerCase())]
    .filter(({ segment }) => /[\p{L}\p{N}]/u.test(segment) && !ASKING_WORDS.has(segment))
    .map(({ segment }) => segment.replace(/(?<=[a-z]{4})(ing|ed|ies|es|s|e|y)$/, ""));
  return [...new Set(words)].slice(0, MOST_TERMS).map((word) => {
    // Scripts that are written without spaces have no word starts to anchor to.
    const before = /^[a-z\d]/.test(word) ? "(?<![a-z\\d])" : "";
    const after = /^[a-z]{1,2}$|\d$/.test(word) ? "(?![a-z\\d])" : "";
    return new RegExp(before + RegExp.escape(word) + after, "gi");
  });
}

function scoresOf(sections: Section[], terms: RegExp[]): number[] {
  const meanLength = sections.reduce((sum, { text }) => sum + text.length, 0) / sections.length;
  const scores = sections.map(() => 0);
  for (const term of terms) {
    const count = (text: string): number => text.match(term)?.length ?? 0;
    const counts = sections.map(({ text, heading }) => count(text) + HEADING_WEIGHT * count(heading));
    const holding = counts.filter(Boolean).length;
    const rarity = Math.log(1 + (sections.length - holding + 0.5) / (holding + 0.5));
    sections.forEach(({ text }, index) => {
      const times = counts[index] ?? 0;
      scores[index] = (scores[index] ?? 0) + (rarity * times) / (times + 0.3 + (0.9 * text.length) / meanLength);
    });
  }
  return scores;
}

/** The best sections that fit `budget` with their labels, in the page's order. None if nothing matches. */
export function bestSections({ text, prompt, budget }: { text: string; prompt: string; budget: number }): Section[] {
  const mostBytes = Math.max(4, Math.min(LONGEST_SECTION_BYTES, budget - LABEL_BYTES));
  const sections = splitSections(text, mostBytes);
  const ranked = scoresOf(sections, termsOf(prompt))
    .map((score, index) => ({ score, section: sections[index] as Section }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const least = (ranked[0]?.score ?? 0) * LEAST_SHARE_OF_BEST;
  const chosen = new Set<Section>();
  let room = budget;
  for (const { score, section } of ranked) {
    const size = Buffer.byteLength(section.text) + LABEL_BYTES;
    if (score < least || size > room) continue;
    chosen.add(section);
    room -= size;
  }
  return sections.filter((section) => chosen.has(section));
}
