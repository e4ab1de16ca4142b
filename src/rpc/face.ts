import type { MessageConnection } from "vscode-jsonrpc";
import type { Runner } from "../tools/runner.ts";
import type { Toolbox } from "../tools/toolbox.ts";

export interface Server {
  toolbox: Toolbox;
  runner: Runner;
  connection: MessageConnection;
  /** Settles when the input has ended, so that no answer from the host can come any more. */
  inputEnded: Promise<void>;
  /** What a person should know from start-up. */
  notes: string[];
}

/** Answers one JSON-RPC method. It must reach the runner before its first `await`, or calls lose their order. */
export type Method = (params: unknown, signal: AbortSignal) => object | Promise<object>;
