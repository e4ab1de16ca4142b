import * as v from "valibot";
import { firstBytes } from "../../text/characters.ts";
import { listed } from "../../text/wording.ts";
import { loadSkill, Skills } from "../../workflow/skills.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { literalText, string } from "../schema.ts";
import { defineTool, type Tool } from "../tool.ts";

/** Some hosts cut a description at 2,048 characters. */
const LONGEST_DESCRIPTION = 2040;
const INTRODUCTION =
  "Load a skill: instructions for one kind of task. When a task matches one, load it first and follow it. Read its files with read_file at skill://NAME/file.";
const WHEN_CUT = "This list is shortened; read_file skill:// has it whole.";

/** Shortens the longest descriptions first. If the names alone are too many, the list stops at a whole one. */
function describeSkills({ all, broken }: Skills): string {
  const skipped = broken.size > 0 ? `\nBroken, so not loaded: ${firstBytes(listed([...broken.keys()], 5), 200)}.` : "";
  const lines = (most: number): string[] =>
    all.map(({ name, description }) => {
      const start = firstBytes(description, most);
      return `\n- ${name}${start && `: ${start}${start === description ? "" : "…"}`}`;
    });
  const whole = INTRODUCTION + skipped + lines(Number.POSITIVE_INFINITY).join("");
  if (whole.length <= LONGEST_DESCRIPTION) return whole;
  let text = whole;
  for (let most = 1024; most >= 0 && text.length > LONGEST_DESCRIPTION; most -= 16) {
    text = `${INTRODUCTION} ${WHEN_CUT}${skipped}${lines(most).join("")}`;
  }
  return text.slice(0, `${text}\n`.lastIndexOf("\n", LONGEST_DESCRIPTION));
}

export function skillTool(workspace: Workspace): Tool {
  return defineTool({
    name: "skill",
    description: describeSkills(new Skills(workspace)),
    schema: v.strictObject({
      skill: string("Its name"),
      args: v.optional(literalText("Text for the skill to work on")),
    }),
    readOnly: true,
    order: () => "read",
    run: async ({ skill, args }, call) => loadSkill(skill, args, call),
    present: ({ name, folder, content }, { roots }) =>
      `skill ${name} | its files are at skill://${name}/, and for commands in ${roots.show(folder)}\n${content}`,
  });
}
