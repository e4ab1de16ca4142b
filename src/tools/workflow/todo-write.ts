import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import { perWorkspace } from "../../workspace/workspace.ts";
import { list, oneOf, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

const MARKS = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

const todo = v.strictObject({
  content: string('The step: "Run the tests"'),
  status: oneOf(["pending", "in_progress", "completed"]),
  activeForm: v.optional(string('The step while under way: "Running the tests"')),
});
type Todo = v.InferOutput<typeof todo>;

/** Warns of unfinished items that the new list omits, in case the model sent only the items that changed. */
function droppedNotes(before: Todo[], after: Todo[]): string[] {
  const kept = new Set(after.map(({ content }) => content));
  const dropped = before.filter(({ content, status }) => status !== "completed" && !kept.has(content));
  if (dropped.length === 0 || after.length === 0) return [];
  return [`The new list leaves out ${counted(dropped.length, "unfinished item")} of the last one.`];
}

const lastListOf = perWorkspace((): { todos: Todo[] } => ({ todos: [] }));

export const todoWrite = defineTool({
  name: "todo_write",
  description:
    "Keep a plan for work of several steps. Each call replaces the whole list, so send every item. At most one is in_progress; mark each completed as soon as it is done.",
  schema: v.strictObject({ todos: list(todo, "The whole list; empty clears it") }),
  // Offered under --read-only, because an agent that may not change files yet still needs to plan.
  readOnly: true,
  order: () => "independent",
  async run({ todos }, { workspace }) {
    const active = todos.filter(({ status }) => status === "in_progress").map(({ content }) => quoted(content));
    if (active.length > 1) {
      const message = `Only one item can be in_progress, and these are: ${listed(active)}. Make the others pending.`;
      throw new ToolError("invalid_arguments", message);
    }
    const last = lastListOf(workspace);
    const notes = droppedNotes(last.todos, todos);
    if (!workspace.settings.stateless) last.todos = todos;
    return { todos, notes };
  },
  present({ todos }) {
    const done = todos.filter(({ status }) => status === "completed").length;
    const active = todos.find(({ status }) => status === "in_progress");
    const summary = `${done} of ${todos.length} completed${active ? ` | ${active.activeForm ?? active.content}` : ""}`;
    return [summary, ...todos.map(({ status, content }) => `${MARKS[status]} ${content}`)].join("\n");
  },
});
