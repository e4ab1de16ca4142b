import { OPTIONS } from "./options.ts";

export function help(): string {
  const options = Object.entries(OPTIONS).map(([name, option]) => {
    const usage = `--${name}${"value" in option ? ` ${option.value}` : ""}`;
    return `  ${usage.padEnd(23)} ${option.help}`;
  });
  return `filewright: file tools for coding agents, editors and scripts.

Usage:
  filewright [serve] [DIR...] [options]
      Serve JSON-RPC and MCP on stdio. Each DIR is a root; the default is the working directory.
  filewright call TOOL [ARG] [--name value ...] [--json] [options]
      Make one call. ARG is a JSON object, - for one on stdin, or the tool's first argument.
      Exits 1 if the tool fails, and 2 for bad usage.
  filewright tools [TOOL]
      Print the tool reference.
  filewright config HOST [DIR...] [options]
      Print the set-up for claude-code, claude-desktop, cursor, vscode, zed, codex or gemini.
  filewright --help | --version

Options:
${options.join("\n")}

Examples:
  filewright call read_file README.md:1-20
  filewright call grep TODO --output_mode content
  filewright call read_file filewright://        (the manual)
`;
}
