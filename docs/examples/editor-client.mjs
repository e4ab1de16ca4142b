// An editor's use of filewright, on vscode-jsonrpc: open a file, save it, and cope with a save that came between.
// Usage: node editor-client.mjs FILE
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createMessageConnection } from "vscode-jsonrpc/node";

const [file_path] = process.argv.slice(2);
const server = spawn("filewright", ["."], { stdio: ["pipe", "pipe", "inherit"] });
const connection = createMessageConnection(server.stdout, server.stdin);
connection.listen();

const { content, revision } = await connection.sendRequest("read_file", { file_path, style: "raw" });
const [firstLine] = content.split(/\r?\n/);
const edit = {
  file_path,
  revision,
  command: "replace_lines",
  start_line: 1,
  end_line: 1,
  new_str: firstLine.toUpperCase(),
};

appendFileSync(file_path, "Added by someone else.\n");

try {
  await connection.sendRequest("edit_file", edit);
} catch (error) {
  if (error.data?.code !== "stale_revision") throw error;
  console.log(`Changed on disk:\n${error.data.diff}`);
  const saved = await connection.sendRequest("edit_file", { ...edit, rebase: true });
  console.log(`Saved as ${saved.revision}, with both changes.`);
}
server.stdin.end();
