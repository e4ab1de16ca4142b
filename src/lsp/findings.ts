// A server's diagnostics in our terms, and as text.
import type * as lsp from "vscode-languageserver-protocol";
import { clip } from "../text/characters.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Document } from "./document.ts";

const SEVERITIES = ["error", "warning", "information", "hint"] as const;
const MAX_MESSAGE_CHARACTERS = 400;

export interface Diagnostic {
  path: string;
  line: number;
  column: number;
  severity: (typeof SEVERITIES)[number];
  message: string;
}

/** With what it takes to recognise it after a change. */
export interface Finding extends Diagnostic {
  code: string | number | undefined;
  lineText: string;
}

export function findingOf({ range, severity = 1, code, message }: lsp.Diagnostic, document: Document): Finding {
  return {
    path: document.path,
    ...document.placeOf(range.start),
    severity: SEVERITIES[severity - 1] ?? "error",
    message: typeof message === "string" ? message : message.value,
    code,
  };
}

/** One line, as a compiler prints it. Most are errors, so only the other severities are named. */
export function diagnosticLine({ path, line, column, severity, message }: Diagnostic, roots: Roots): string {
  const text = clip(message.replace(/[\s\p{Cc}]+/gu, " "), MAX_MESSAGE_CHARACTERS);
  return `${roots.show(path)}:${line}:${column}: ${severity === "error" ? "" : `${severity}: `}${text}`;
}
