// Diagnostics from the tsserver behind typescript-language-server. That publishes its own in parts, with no word of the last.
import type * as lsp from "vscode-languageserver-protocol";
import type { ServerConnection } from "./connection.ts";

export const TSSERVER_REQUEST = "typescript.tsserverRequest";

/** From 1. */
interface TsserverPosition {
  line: number;
  offset: number;
}

interface TsserverResponse {
  body?: { start: TsserverPosition; end: TsserverPosition; text: string; code?: number; category: string }[];
}

const SEVERITIES: Record<string, lsp.DiagnosticSeverity> = { error: 1, warning: 2, message: 3, suggestion: 4 };

function positionOf({ line, offset }: TsserverPosition): lsp.Position {
  return { line: line - 1, character: offset - 1 };
}

/** Undefined if tsserver gives no list for the file. */
export async function tsserverDiagnostics(
  uri: string,
  connection: ServerConnection,
  signal: AbortSignal,
): Promise<lsp.Diagnostic[] | undefined> {
  const ask = async (request: string): Promise<TsserverResponse["body"]> => {
    const params = { command: TSSERVER_REQUEST, arguments: [request, { file: uri }] };
    return (await connection.request<TsserverResponse | null>("workspace/executeCommand", params, signal))?.body;
  };
  const [syntactic, semantic] = await Promise.all([ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync")]);
  if (!syntactic || !semantic) return undefined;
  return [...syntactic, ...semantic].map(({ start, end, text, code, category }) => ({
    range: { start: positionOf(start), end: positionOf(end) },
    severity: SEVERITIES[category],
    code,
    message: text,
  }));
}
