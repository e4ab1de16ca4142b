import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { countCharacters } from "../../text/characters.ts";
import { forTerminal } from "../../text/styles.ts";
import type { Call, FormField, FormReply } from "../../workspace/call.ts";
import { boolean, list, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

const MAX_HEADER_CHARACTERS = 12;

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
type Question = v.InferOutput<typeof question>;

interface Answer {
  question: string;
  header: string;
  /** The labels that were chosen. */
  selected: string[];
  /** Free text that the user typed, with or without a choice. */
  text: string | null;
}

export interface Answers {
  action: FormReply["action"];
  /** Empty unless the form was accepted. */
  answers: Answer[];
  notes: string[];
}

const choiceField = (index: number): string => `q${index + 1}`;
const textField = (index: number): string => `q${index + 1}_text`;

function questionProblem({ header, options }: Question): string | undefined {
  if (countCharacters(header) > MAX_HEADER_CHARACTERS)
    return `header is over ${MAX_HEADER_CHARACTERS} characters. Shorten it.`;
  if (new Set(options.map(({ label }) => label)).size < options.length)
    return "options repeat a label. Make each differ.";
  return undefined;
}

/** An enum has no place for an option's description or preview, so they go in the form's message. */
function formatQuestion({ question, header, options }: Question): string {
  const lines = options.map(({ label, description, preview }) => {
    const block = preview ? `\n\n${preview.trimEnd().replace(/^/gm, "      ")}\n` : "";
    return `- ${label}${description ? `: ${description}` : ""}${block}`;
  });
  return [`${header}: ${question}`, ...lines].join("\n").trimEnd();
}

function formFields({ question, header, options, multiSelect }: Question, index: number): [string, FormField][] {
  const choice = { type: "string" as const, enum: options.map(({ label }) => label) };
  const caption = { title: forTerminal(header), description: forTerminal(question) };
  return [
    [choiceField(index), multiSelect ? { ...caption, type: "array", items: choice } : { ...caption, ...choice }],
    [
      textField(index),
      { type: "string", title: `${caption.title}: other`, description: "Your own answer, or a remark" },
    ],
  ];
}

function answerTo({ question, header, options }: Question, index: number, { content }: FormReply): Answer {
  const labels = options.map(({ label }) => label);
  const strings = (name: string): string[] =>
    [content[name]].flat().filter((value): value is string => typeof value === "string" && value.trim() !== "");
  const chosen = strings(choiceField(index));
  // Some hosts show an enum as a text box, so a value that is not a label counts as free text.
  const written = [...chosen.filter((value) => !labels.includes(value)), ...strings(textField(index))];
  const selected = labels.filter((label) => chosen.includes(label));
  return { question, header, selected, text: written.join("\n") || null };
}

export async function askQuestions(questions: Question[], { ask }: Call): Promise<Answers> {
  for (const [index, question] of questions.entries()) {
    const problem = questionProblem(question);
    if (problem) throw new ToolError("invalid_arguments", `questions[${index}].${problem}`);
  }
  if (!ask) {
    throw new ToolError("unsupported", "This host cannot show forms (MCP elicitation). Ask in plain text instead.");
  }
  const reply = await ask({
    message: forTerminal(questions.map(formatQuestion).join("\n\n")),
    fields: Object.fromEntries(questions.flatMap(formFields)),
  });
  const answered = reply.action === "accept" ? questions : [];
  const answers = answered.map((question, index) => answerTo(question, index, reply));
  return { action: reply.action, answers, notes: [] };
}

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
