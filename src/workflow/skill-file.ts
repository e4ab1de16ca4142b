import { parseDocument } from "yaml";

export interface SkillFile {
  description: string;
  /** The instructions, after the front matter. */
  body: string;
  /** Its author has kept it for people to start, as with a skill that deploys. */
  userOnly: boolean;
}

const FRONT_MATTER = /^\s*---[ \t]*\r?\n((?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/;
/** `description: Use when: …` is not YAML, but many published skills have it, because some hosts take it. */
const UNQUOTED_COLON = /^description:[ \t]+([^\s"'|>[{].*:(?:[ \t].*)?)$/m;
/** `argument-hint: [file] [line]` is also common, and also not YAML. */
const ARGUMENT_HINT = /^argument-hint:[ \t]+\[.*/m;

function fieldsOf(yaml: string): Record<string, unknown> | null {
  const document = parseDocument(yaml);
  const [error] = document.errors;
  if (!error) return document.toJS();
  const repaired = parseDocument(
    yaml.replace(ARGUMENT_HINT, "").replace(UNQUOTED_COLON, (_, text) => `description: ${JSON.stringify(text)}`),
  );
  if (repaired.errors.length === 0) return repaired.toJS();
  throw new Error(`Its front matter is not YAML: ${error.message.replace(/:?\n.*/s, "")}.`);
}

/** Parses a SKILL.md in the Agent Skills format. Throws an error that says what is wrong with it. */
export function parseSkill(text: string): SkillFile {
  const [frontMatter, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (!frontMatter) throw new Error("It does not start with front matter between two --- lines.");
  // The blank line stands for the first ---, so that an error gives the file's line number.
  const { description, "disable-model-invocation": disabled } = fieldsOf(`\n${yaml}`) ?? {};
  if (typeof description !== "string" || !description.trim()) throw new Error("Its front matter has no description.");
  return {
    description: description.trim().replace(/\s+/g, " "),
    body: text.slice(frontMatter.length).trim(),
    userOnly: /^(true|yes|on|1)$/i.test(String(disabled)),
  };
}
