// Writes docs/tools.md from the schemas. A test fails while that page is out of date.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commandFor } from "../test/support/client.ts";

/** Options under which every tool is offered. Their skill is written into `folder`. */
export function everyToolOptions(folder: string): string[] {
  mkdirSync(join(folder, "example"), { recursive: true });
  writeFileSync(
    join(folder, "example/SKILL.md"),
    "---\nname: example\ndescription: Stands for your own skills.\n---\nText.\n",
  );
  return [
    "--enable",
    "shell,web,lsp,workflow",
    "--skills",
    folder,
    "--agent",
    "example=cat",
    "--search-url",
    "http://127.0.0.1:9",
    "--vision-url",
    "http://127.0.0.1:9",
    "--vision-model",
    "example",
  ];
}

export function toolReference([command = "", ...args]: string[]): string {
  const skills = mkdtempSync(join(tmpdir(), "filewright-skills-"));
  try {
    const tools = execFileSync(command, [...args, "tools", ...everyToolOptions(skills)], { encoding: "utf8" });
    return `# Tools

\`npm run docs\` writes this page from the schemas, and \`filewright tools\` prints the same. The first 16 tools are on by
default. The rest belong to the [shell](shell.md), [web](web.md), [lsp](lsp.md) and [workflow](workflow.md) groups.

${tools}`;
  } finally {
    rmSync(skills, { recursive: true });
  }
}

if (import.meta.main) writeFileSync(join(import.meta.dirname, "../docs/tools.md"), toolReference(commandFor("bun")));
