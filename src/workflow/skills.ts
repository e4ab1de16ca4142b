import { join } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, namesIn, realPath } from "../files/lookup.ts";
import { MIB } from "../limits.ts";
import type { Scheme } from "../read/schemes.ts";
import { firstBytes } from "../text/characters.ts";
import { codecFor } from "../text/encoding.ts";
import { splitSelector } from "../text/selector.ts";
import { listed, nearNames, quoted, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { generatedText, Mount } from "./mount.ts";
import { parseSkill, type SkillFile } from "./skill-file.ts";

const SKILL_FILE = "SKILL.md";
const MAX_SKILL_BYTES = MIB;
const MAX_BROKEN_NOTES = 3;
const PREFIX = "skill://";
const PLACEHOLDER = "$ARGUMENTS";

interface Skill extends SkillFile {
  name: string;
  mount: Mount;
}

function readSkill(name: string, mount: Mount): Skill {
  const { bytes, file } = mount.open(SKILL_FILE).resource;
  if (!file) throw new Error("It is a folder.");
  file.close();
  if (!bytes.whole || bytes.size > MAX_SKILL_BYTES) throw new Error(`It is over ${sizeInWords(MAX_SKILL_BYTES)}.`);
  const codec = codecFor(bytes.whole);
  return { name, mount, ...parseSkill(codec.decode(bytes.whole.subarray(codec.bomLength))) };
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

export interface LoadedSkill {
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
