// Runs the tools as a model would, on a file of their own.
import { ToolError, toToolError } from "../../errors.ts";
import { Runner } from "../../tools/core/runner.ts";
import { Toolbox } from "../../tools/toolbox.ts";
import { unnamedSession } from "../../workspace/session/session.ts";
import type { Settings } from "../../workspace/settings.ts";
import { openWorkspace } from "../startup.ts";
import { type Diagnosis, ok } from "./check.ts";

/** A search names it, so that no ignore rule of the project hides it. */
const FILE = "trial.py";

const STEPS: [doing: string, tool: string, args: object, gives: string][] = [
  ["Creating a file", "write_file", { file_path: FILE, content: "def greet():\n    return 'hello'\n" }, FILE],
  ["Reading it", "read_file", { file_path: FILE }, "hello"],
  ["Editing it", "edit_file", { file_path: FILE, old_str: "hello", new_str: "goodbye" }, FILE],
  ["Searching it with ripgrep", "grep", { pattern: "go+d", path: FILE, output_mode: "content" }, "goodbye"],
  ["Finding a symbol", "find_symbol", { symbol: "greet", path: FILE }, "1 definition"],
  ["Undoing the edit", "changes", { action: "undo" }, FILE],
  ["Reading it again", "read_file", { file_path: FILE }, "hello"],
];

/** Its steps are held in memory, so the project's history gets none. */
export async function runMainJob(folder: string, settings: Settings): Promise<Diagnosis> {
  const unrestricted = { readOnly: false, stateless: false, deny: [], tools: [], groups: [], maxModelBytes: 10_000 };
  await using workspace = openWorkspace({ ...settings, ...unrestricted, roots: [folder], keepsHistory: false });
  const [toolbox, runner] = [await Toolbox.open(workspace), new Runner(workspace)];
  const caller = { session: unnamedSession("doctor"), signal: new AbortController().signal, reader: "model" } as const;
  for (const [doing, name, args, gives] of STEPS) {
    const tool = toolbox.require(name);
    try {
      const text = tool.present(await runner.run(tool, args, caller), workspace, "model");
      if (!text.includes(gives)) throw new ToolError("io_error", `It gave: ${text}. Try a folder on a local disk.`);
    } catch (error) {
      throw toToolError(error).within(`${doing} failed`);
    }
  }
  return ok("Created, read and edited a file, searched it with ripgrep, found a symbol and undid the edit.");
}
