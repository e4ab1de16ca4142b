import { ToolError } from "../errors.ts";
import { countCharacters } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import type { Call, Field, Form, FormReply } from "../workspace/call.ts";

export const MAX_HEADER_CHARACTERS = 12;

export interface Question {
  question: string;
  header: string;
  options: { label: string; description?: string; preview?: string }[];
  multiSelect?: boolean;
}

export interface Answer {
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

function validationError({ header, options }: Question): string | undefined {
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

function fieldsOf({ question, header, options, multiSelect }: Question, index: number): [string, Field][] {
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

function formOf(questions: Question[]): Form {
  return {
    message: forTerminal(questions.map(formatQuestion).join("\n\n")),
    fields: Object.fromEntries(questions.flatMap(fieldsOf)),
  };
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
    const problem = validationError(question);
    if (problem) throw new ToolError("invalid_arguments", `questions[${index}].${problem}`);
  }
  if (!ask) {
    throw new ToolError("unsupported", "This host cannot show forms (MCP elicitation). Ask in plain text instead.");
  }
  const reply = await ask(formOf(questions));
  const answered = reply.action === "accept" ? questions : [];
  const answers = answered.map((question, index) => answerTo(question, index, reply));
  return { action: reply.action, answers, notes: [] };
}
