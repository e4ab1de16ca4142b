import * as v from "valibot";
import { firstBytes } from "../../text/characters.ts";
import { listed } from "../../text/wording.ts";
import { loadSkill, Skills } from "../../workflow/skills.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { literalText, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

/** Some hosts cut a description at 2,048 characters. */
const MAX_DESCRIPTION_LENGTH = 2040;
const INTRODUCTION =
  "Load a skill: instructions for one kind of task. When a task matches one, load it first and follow it. Read its files with read_file at skill://NAME/file.";
const TRUNCATION_NOTICE = "This list is shortened; read_file skill:// has it whole.";

/**
 * The tool's description, which lists the skills. To fit the limit, the longest descriptions are shortened first. If
 * the names alone are too long, the list ends after the last name that fits.
 */
function describeSkills({ all, broken }: Skills): string {
  const skipped = broken.size > 0 ? `\nBroken, so not loaded: ${firstBytes(listed([...broken.keys()], 5), 200)}.` : "";
  const lines = (maxBytes: number): string[] =>
    all.map(({ name, description }) => {
      const start = firstBytes(description, maxBytes);
      return `\n- ${name}${start && `: ${start}${start === description ? "" : "…"}`}`;
    });
  const whole = INTRODUCTION + skipped + lines(Number.POSITIVE_INFINITY).join("");
  if (whole.length <= MAX_DESCRIPTION_LENGTH) return whole;
  let text = whole;
  for (let maxBytes = 1024; maxBytes >= 0 && text.length > MAX_DESCRIPTION_LENGTH; maxBytes -= 16) {
    text = `${INTRODUCTION} ${TRUNCATION_NOTICE}${skipped}${lines(maxBytes).join("")}`;
  }
  return text.slice(0, `${text}\n`.lastIndexOf("\n", MAX_DESCRIPTION_LENGTH));
}

export const skillTool = (workspace: Workspace) =>
  defineTool({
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
