import { join } from "node:path";
import { parseDocument } from "yaml";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, namesIn, realPath } from "../files/lookup.ts";
import { MIB } from "../limits.ts";
import type { Scheme } from "../read/schemes.ts";
import { firstBytes } from "../text/characters.ts";
import { codecFor } from "../text/encoding.ts";
import { listed, nearNames, quoted, sizeInWords } from "../text/wording.ts";
import { splitSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { generatedText, Mount } from "./mount.ts";

const SKILL_FILE = "SKILL.md";
const MAX_SKILL_BYTES = MIB;
const MAX_BROKEN_NOTES = 3;
const PREFIX = "skill://";
const PLACEHOLDER = "$ARGUMENTS";
const FRONT_MATTER = /^\s*---[ \t]*\r?\n((?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/;
/** `description: Use when: …` is not YAML, but many published skills have it, because some hosts take it. */
const UNQUOTED_COLON = /^description:[ \t]+([^\s"'|>[{].*:(?:[ \t].*)?)$/m;
/** `argument-hint: [file] [line]` is also common, and also not YAML. */
const ARGUMENT_HINT = /^argument-hint:[ \t]+\[.*/m;

interface Skill {
  name: string;
  mount: Mount;
  description: string;
  /** The instructions, after the front matter. */
  body: string;
  /** Its author has kept it for people to start, as with a skill that deploys. */
  userOnly: boolean;
}

function parseFrontMatter(yaml: string): Record<string, unknown> | null {
  const document = parseDocument(yaml);
  const [error] = document.errors;
  if (!error) return document.toJS();
  const repaired = parseDocument(
    yaml.replace(ARGUMENT_HINT, "").replace(UNQUOTED_COLON, (_, text) => `description: ${JSON.stringify(text)}`),
  );
  if (repaired.errors.length === 0) return repaired.toJS();
  throw new Error(`Its front matter is not YAML: ${error.message.replace(/:?\n.*/s, "")}.`);
}

/** Reads a SKILL.md in the Agent Skills format. Throws an error that says what is wrong with it. */
function readSkill(name: string, mount: Mount): Skill {
  const { bytes, file } = mount.open(SKILL_FILE).resource;
  if (!file) throw new Error("It is a folder.");
  file.close();
  if (!bytes.whole || bytes.size > MAX_SKILL_BYTES) throw new Error(`It is over ${sizeInWords(MAX_SKILL_BYTES)}.`);
  const codec = codecFor(bytes.whole);
  const text = codec.decode(bytes.whole.subarray(codec.bomLength));
  const [frontMatter, yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  if (!frontMatter) throw new Error("It does not start with front matter between two --- lines.");
  // The blank line stands for the first ---, so that an error gives the file's line number.
  const { description, "disable-model-invocation": disabled } = parseFrontMatter(`\n${yaml}`) ?? {};
  if (typeof description !== "string" || !description.trim()) throw new Error("Its front matter has no description.");
  return {
    name,
    mount,
    description: description.trim().replace(/\s+/g, " "),
    body: text.slice(frontMatter.length).trim(),
    userOnly: /^(true|yes|on|1)$/i.test(String(disabled)),
  };
}

function brokenSkillMessage(name: string, why: string): string {
  return `The skill ${quoted(name)} has a broken ${SKILL_FILE}. ${why}`;
}

/** The skills that are on disk now. If two have the same name, the one in the earlier `--skills` folder wins. */
export class Skills {
  readonly all: Skill[] = [];
  /** What is wrong with each skill that could not be loaded, by name. */
  readonly broken = new Map<string, string>();
  readonly #userOnly = new Set<string>();

  constructor(private readonly workspace: Workspace) {
    const seen = new Set<string>();
    for (const parent of workspace.settings.skills) {
      for (const name of namesIn(parent).sort()) {
        if (!seen.has(name) && this.#add(name, join(parent, name))) seen.add(name);
      }
    }
  }

  get notes(): string[] {
    const explained = [...this.broken].slice(0, MAX_BROKEN_NOTES).map(([name, why]) => brokenSkillMessage(name, why));
    const others = [...this.broken.keys()].slice(MAX_BROKEN_NOTES);
    return others.length > 0 ? [...explained, `Also broken: ${listed(others)}.`] : explained;
  }

  named(name: string): Skill {
    const skill = this.all.find((each) => each.name === name);
    if (skill) return skill;
    const skills = this.all.map((each) => each.name);
    const known =
      skills.length > 0
        ? `The skills are ${listed(skills, 200)}.`
        : "The --skills folders hold no usable NAME/SKILL.md.";
    const why = this.broken.get(name);
    if (why) throw new ToolError("unreadable", `${brokenSkillMessage(name, why)} ${known}`);
    if (this.#userOnly.has(name)) {
      const message = `The skill ${quoted(name)} sets disable-model-invocation, so only the user may start it. ${known}`;
      throw new ToolError("not_found", message, { skills });
    }
    const [near] = nearNames(name, skills);
    const message = `There is no skill ${quoted(name)}.${near ? ` Did you mean ${near}?` : ""} ${known}`;
    throw new ToolError("not_found", message, { skills });
  }

  /** Loads a skill, and returns whether the folder holds one, even a broken one. The folder may be a symlink. */
  #add(name: string, folder: string): boolean {
    try {
      if (!lstatIfPresent(join(folder, SKILL_FILE))) return false;
      const skill = readSkill(name, new Mount(`${PREFIX}${name}/`, realPath(folder), this.workspace));
      if (skill.userOnly) this.#userOnly.add(name);
      else this.all.push(skill);
    } catch (error) {
      if (error instanceof ToolError && error.code === "denied") return false;
      this.broken.set(name, (error as Error).message);
    }
    return true;
  }
}

interface LoadedSkill {
  name: string;
  description: string;
  /** The real folder, for running its scripts. */
  folder: string;
  content: string;
  truncated?: true;
  notes: string[];
}

function withArguments(body: string, args = ""): string {
  if (body.includes(PLACEHOLDER)) return body.replaceAll(PLACEHOLDER, () => args);
  return args ? `${body}\n\nARGUMENTS: ${args}` : body;
}

export function loadSkill(wanted: string, args: string | undefined, { workspace, budget }: Call): LoadedSkill {
  const skills = new Skills(workspace);
  // Accept `/name` too, because people call skills as slash commands.
  const { name, description, body, mount } = skills.named(wanted.replace(/^\//, ""));
  const whole = withArguments(body, args);
  const content = firstBytes(whole, budget);
  const truncated = content.length < whole.length || undefined;
  const cut = truncated
    ? [`The instructions are cut at the budget. Read the rest in ${PREFIX}${name}/${SKILL_FILE}.`]
    : [];
  return { name, description, folder: mount.first, content, truncated, notes: [...cut, ...skills.notes] };
}

export const skillScheme: Scheme = {
  name: "skill",
  async open(address, { workspace }) {
    const skills = new Skills(workspace);
    const rest = address.slice(PREFIX.length);
    const [bare, selector] = splitSelector(rest);
    if (bare === "") {
      const lines = skills.all.map(({ name, description }) => `${PREFIX}${name}/\t${description}\n`);
      return generatedText(PREFIX, selector, "directory", lines.join(""), skills.notes);
    }
    const [name = ""] = bare.split("/");
    return skills.named(name).mount.open(rest.slice(name.length));
  },
};
