import { join } from "node:path";
import { ToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import type { Scheme } from "../read/schemes.ts";
import { childrenOf } from "../search/listing.ts";
import { firstBytes } from "../text/characters.ts";
import { codecFor } from "../text/encoding.ts";
import { splitSelector } from "../text/selector.ts";
import { listed, nearNames, quoted, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { lstatIfPresent, realPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { madeText } from "./made-text.ts";
import { Mount } from "./mount.ts";
import { parseSkill, type SkillFile } from "./skill-file.ts";

const SKILL_FILE = "SKILL.md";
const LARGEST_SKILL_BYTES = MIB;
const MOST_EXPLAINED = 3;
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
  if (!bytes.whole || bytes.size > LARGEST_SKILL_BYTES)
    throw new Error(`It is over ${sizeInWords(LARGEST_SKILL_BYTES)}.`);
  const codec = codecFor(bytes.whole);
  return { name, mount, ...parseSkill(codec.decode(bytes.whole.subarray(codec.bomLength))) };
}

function brokenInWords(name: string, why: string): string {
  return `The skill ${quoted(name)} has a broken ${SKILL_FILE}. ${why}`;
}

/** The skills as they are on disk now. Of two with one name, that in the earlier `--skills` folder wins. */
export class Skills {
  readonly all: Skill[] = [];
  /** What is wrong with each skill that could not be loaded, by name. */
  readonly broken = new Map<string, string>();

  constructor(private readonly workspace: Workspace) {
    const seen = new Set<string>();
    for (const parent of workspace.settings.skills) {
      for (const name of childrenOf(parent)
        .map((child) => child.name)
        .sort()) {
        if (!seen.has(name) && this.#add(name, join(parent, name))) seen.add(name);
      }
    }
  }

  get notes(): string[] {
    const explained = [...this.broken].slice(0, MOST_EXPLAINED).map(([name, why]) => brokenInWords(name, why));
    const others = [...this.broken.keys()].slice(MOST_EXPLAINED);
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
    if (why) throw new ToolError("unreadable", `${brokenInWords(name, why)} ${known}`);
    const [near] = nearNames(name, skills);
    const message = `There is no skill ${quoted(name)}.${near ? ` Did you mean ${near}?` : ""} ${known}`;
    throw new ToolError("not_found", message, { skills });
  }

  /** Whether the folder is a skill's, broken or not. It may be a symlink, as skills are often installed that way. */
  #add(name: string, folder: string): boolean {
    try {
      if (!lstatIfPresent(join(folder, SKILL_FILE))) return false;
      this.all.push(readSkill(name, new Mount(`${PREFIX}${name}/`, realPath(folder), this.workspace)));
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
  // People call skills as slash commands.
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
      return madeText(PREFIX, selector, "directory", lines.join(""), skills.notes);
    }
    const [name = ""] = bare.split("/");
    return skills.named(name).mount.open(rest.slice(name.length));
  },
};
