import * as v from "valibot";
import { type Answer, askQuestions, MAX_HEADER_CHARACTERS } from "../../workflow/questions.ts";
import { boolean, list, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

const option = v.strictObject({
  label: string("A few words"),
  description: v.optional(string("What choosing it means")),
  preview: v.optional(string("Code or a mock-up to show with it")),
});

const question = v.strictObject({
  question: string(),
  header: string(`A tag of at most ${MAX_HEADER_CHARACTERS} characters`),
  options: v.pipe(list(option, "2 to 4"), v.minLength(2), v.maxLength(4)),
  multiSelect: v.optional(boolean("Allow several choices")),
});

const SUMMARIES = {
  accept: "The user answered.",
  decline: "The user declined to answer. Do not ask this again.",
  cancel: "The question was cancelled with no answer.",
};

function formatAnswer({ question, selected, text }: Answer): string {
  const chosen = selected.map((label) => JSON.stringify(label)).join(", ");
  const parts = [chosen && `chose ${chosen}`, text && `wrote: ${text}`].filter(Boolean);
  return `${question}\n  ${parts.join("; ") || "no answer"}`;
}

export const askUserQuestion = defineTool({
  name: "ask_user_question",
  description:
    'Put multiple-choice questions to the user and wait for the answers. Use it for decisions that are theirs, not for what you can find out. The user can always write an answer of their own, so add no "Other" option.',
  schema: v.strictObject({ questions: v.pipe(list(question, "1 to 4"), v.minLength(1), v.maxLength(4)) }),
  readOnly: true,
  order: () => "independent",
  run: ({ questions }, call) => askQuestions(questions, call),
  present: ({ action, answers }) => [SUMMARIES[action], ...answers.map(formatAnswer)].join("\n"),
});
