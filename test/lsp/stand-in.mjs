// A language server that does what script.json in its folder says. Each "BAD" in an open document is an error.
//   crashOn, hangOn  a method
//   publishes        "versioned", "in parts" or "late", in place of being pulled
//   tsserver         it passes requests to a tsserver, as typescript-language-server does
//   refuses          a file for which it gives no diagnostics
//   stallsOn         a file for which it never gives them
//   loading          it reports work that never ends
//   answers          results by method
//   writes           files that it changes before it gives such an answer
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";

const folder = process.argv[2];
const connection = createMessageConnection(process.stdin, process.stdout);
const texts = new Map();
// It outlives its input, as a server that hangs does.
setInterval(() => {}, 1000);

function errorsIn(uri) {
  return (texts.get(uri) ?? "").split(/\r\n?|\n/).flatMap((text, line) =>
    [...text.matchAll(/BAD\w*/g)].map(({ 0: word, index: character }) => ({
      range: { start: { line, character }, end: { line, character } },
      message: `${word} is bad`,
    })),
  );
}

function publish({ uri, version }, style) {
  const send = (params) => connection.sendNotification("textDocument/publishDiagnostics", { uri, ...params });
  if (style === "versioned") {
    send({ version: version - 1, diagnostics: [] });
    setTimeout(() => send({ version, diagnostics: errorsIn(uri) }), 20);
  } else {
    send({ diagnostics: [] });
    if (style === "late") setTimeout(() => send({ diagnostics: errorsIn(uri) }), 1000);
    else send({ diagnostics: errorsIn(uri) });
  }
}

function handle(method, params) {
  const script = JSON.parse(readFileSync(join(folder, "script.json"), "utf8") || "{}");
  appendFileSync(join(folder, "log"), `${JSON.stringify({ method, params, pid: process.pid })}\n`);
  if (method === script.crashOn) {
    writeFileSync(2, "out of memory\n");
    process.exit(3);
  }
  if (method === script.hangOn) return new Promise(() => {});
  if (method in (script.answers ?? {})) {
    for (const [path, text] of Object.entries(script.writes ?? {})) writeFileSync(path, text);
    return script.answers[method];
  }
  const { textDocument } = params ?? {};
  switch (method) {
    case "initialize": {
      const workspace = { fileOperations: { willRename: { filters: [] } } };
      const diagnosticProvider = script.publishes ? undefined : {};
      const executeCommandProvider = { commands: script.tsserver ? ["typescript.tsserverRequest"] : [] };
      return {
        capabilities: {
          executeCommandProvider,
          diagnosticProvider,
          renameProvider: true,
          referencesProvider: true,
          workspace,
        },
      };
    }
    case "initialized":
      return script.loading && connection.sendNotification("$/progress", { token: 1, value: { kind: "begin" } });
    case "textDocument/didOpen":
    case "textDocument/didChange":
      texts.set(textDocument.uri, textDocument.text ?? params.contentChanges[0].text);
      return script.publishes && publish(textDocument, script.publishes);
    case "textDocument/didClose":
      return texts.delete(textDocument.uri);
    case "textDocument/diagnostic":
      if (textDocument.uri.endsWith(`/${script.stallsOn}`)) return new Promise(() => {});
      if (textDocument.uri.endsWith(`/${script.refuses}`)) return new ResponseError(0, "No package");
      return { kind: "full", items: errorsIn(textDocument.uri) };
    case "workspace/executeCommand": {
      const [request, { file }] = params.arguments;
      const body = (request === "semanticDiagnosticsSync" ? errorsIn(file) : []).map(
        ({ range: { start }, message }) => {
          const place = { line: start.line + 1, offset: start.character + 1 };
          return { start: place, end: place, text: message, category: "error" };
        },
      );
      return { body };
    }
    case "shutdown":
      return null;
    case "exit":
      return process.exit(0);
    default:
      return new ResponseError(-32601, "No such method");
  }
}

connection.onRequest(handle);
connection.onNotification(handle);
connection.listen();
