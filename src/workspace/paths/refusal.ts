// Says which rule refuses a path, and how that can be lifted.
import { ToolError } from "../../errors.ts";
import { escaped } from "./patterns.ts";
import type { Rule } from "./policy.ts";

function causeOf({ name, source }: Rule): string {
  return {
    cache: "is in filewright's own cache, which tools do not open. Work without it.",
    deny: "is off limits by --deny. Work without it.",
    repository:
      "is in a repository's own folder, such as .git, which can be read but never searched or changed. Use git for that.",
    secret: "is protected as a secret, since git does not track it.",
    hidden: `is hidden from agents by ${source}.`,
    permissions: `holds an agent's own permissions${source ? ` (${source})` : ""}, so it can be read but not changed.`,
  }[name];
}

/** `path` is what to pass to `--allow-path`. Leave it out if the name must not be shown. */
export function refusal(subject: string, rule: Rule, path?: string): ToolError {
  const glob = path === undefined ? "and its path" : `'${escaped(path).replaceAll("'", "'\\''")}'`;
  const canBeLifted = ["secret", "hidden", "permissions"].includes(rule.name);
  const lift = canBeLifted ? ` Only the user can lift that, by starting filewright with --allow-path ${glob}.` : "";
  return new ToolError("denied", `${subject} ${causeOf(rule)}${lift}`);
}
