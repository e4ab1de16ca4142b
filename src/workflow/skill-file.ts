import { parseDocument } from "yaml";

export interface SkillFile {
  description: string;
  /** The instructions, after the front matter. */
  body: string;
}

const FRONT_MATTER = /^\s*---[ \t]*\r?\n((?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/;
/** `description: Use when: …` is not YAML, but many published skills have it, because some hosts take it. */
const UNQUOTED_COLON = /^description:[ \t]+([^\s"'|>[{].*:(?:[ \t].*)?)$/m;
/** Nor is `argument-hint: [file] [line]`. */
const ARGUMENT_HINT = /^argument-hint:[ \t]+\[.*/m;

function fieldsOf(yaml: string): Record<string, unknown> | null {
  const document = parseDocument(yaml);
  const [error] = document.errors;
  if (!error) return document.toJS();
  const mended = parseDocument(
    yaml.replace(ARGUMENT_HINT, "").replace(UNQUOTED_COLON, (_, text) => `description: ${JSON.stringify(text)}`),
  );
  if (mended.errors.length === 0) return mended.toJS();
  throw new Error(`Its front matter is not YAML: ${error.message.replace(/:?\n.*/s, "")}.`);
}

/** Reads the Agent Skills format. Throws with what is wrong. */
export function parseSkill(text: string): SkillFile {
  const [frontMatter, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (!frontMatter) throw new Error("It does not start with front matter between two --- lines.");
  // The blank line stands for the first ---, so that an error gives the file's line number.
  const description = fieldsOf(`\n${yaml}`)?.description;
  if (typeof description !== "string" || !description.trim()) throw new Error("Its front matter has no description.");
  return { description: description.trim().replace(/\s+/g, " "), body: text.slice(frontMatter.length).trim() };
}
