// The grammars of Ruby and Bash take a closing word that closes nothing for a name, though one too many is a common slip.
import type { Tree } from "web-tree-sitter";
import type { Fault } from "./fault.ts";
import type { CodeLanguage } from "./languages.ts";

/** Such words at the start of a line, and the type of node that they have when taken for a name. */
const CLOSERS: Partial<Record<CodeLanguage, { words: RegExp; takenFor: string }>> = {
  Ruby: { words: /^[ \t]*(end)(?!\S)/gm, takenFor: "identifier" },
  Bash: { words: /^[ \t]*(fi|done|esac|\})(?!\S)/gm, takenFor: "command_name" },
};

export function strayClosers({ rootNode }: Tree, text: string, language: CodeLanguage): Fault[] {
  const closers = CLOSERS[language];
  if (!closers) return [];
  return [...text.matchAll(closers.words)].flatMap(({ 0: line, 1: word = "", index }) => {
    const to = index + line.length;
    const from = to - word.length;
    const node = rootNode.descendantForIndex(from, to);
    const isName = node?.type === closers.takenFor || node?.parent?.type === closers.takenFor;
    return isName ? [{ from, to, message: `"${word}" closes nothing` }] : [];
  });
}
