import { describe, expect, test } from "bun:test";
import { scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const workflow = (...args) => serve({}, ["--enable", "workflow", ...args]).server;
const OPT_IN = ["bash", "jobs", "todo_write", "ask_user_question", "skill", "agent"];

test("a tool is listed only with its group and its configuration", async () => {
  const optIn = async (server) => (await server.call("server_info")).tools.filter((name) => OPT_IN.includes(name));
  const all = ["--skills", scratch().root, "--agent", "a=cat"];
  const always = ["todo_write", "ask_user_question"];
  expect(await optIn(serve().server)).toEqual([]);
  expect(await optIn(workflow())).toEqual(always);
  expect(await optIn(workflow(...all))).toEqual([...always, "skill", "agent", "jobs"]);
  expect(await optIn(workflow(...all, "--enable", "shell"))).toEqual(OPT_IN);
  expect(await optIn(workflow(...all, "--read-only"))).toEqual([...always, "skill"]);
});

describe("todo_write", () => {
  const item = (content, status) => ({ content, status, activeForm: `Doing ${content}` });

  test("replaces the list and returns it", async () => {
    const server = workflow();
    const todos = [item("a", "completed"), item("b", "in_progress"), item("c", "pending")];
    expect(await server.call("todo_write", { todos })).toEqual({ todos, notes: [] });
    expect(await server.text("todo_write", { todos })).toBe("1 of 3 completed | Doing b\n[x] a\n[>] b\n[ ] c");
    expect(await server.call("todo_write", { todos: [todos[1]] })).toEqual({
      todos: [todos[1]],
      notes: [expect.stringContaining("1 unfinished item")],
    });
    expect(await server.call("todo_write", { todos: [] })).toEqual({ todos: [], notes: [] });
  });

  test("refuses two items in progress, an unknown status and an empty item", async () => {
    const server = workflow();
    for (const todos of [
      [item("a", "in_progress"), item("b", "in_progress")],
      [item("a", "done")],
      [item("", "pending")],
    ]) {
      expect((await server.fail("todo_write", { todos })).code).toBe("invalid_arguments");
    }
  });
});
