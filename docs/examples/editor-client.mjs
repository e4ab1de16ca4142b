// An editor's use of filewright: open a file, save it, and cope with a save that came between.
// Usage: node editor-client.mjs FILE
import { appendFileSync } from "node:fs";
import { connect } from "filewright/client";

const [file_path] = process.argv.slice(2);
const files = await connect({ roots: ["."] });

const { content, revision } = await files.read_file({ file_path, style: "raw" });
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
  await files.edit_file(edit);
} catch (error) {
  if (error.code !== "stale_revision") throw error;
  console.log(`Changed on disk:\n${error.details.diff}`);
  const saved = await files.edit_file({ ...edit, rebase: true });
  console.log(`Saved as ${saved.revision}, with both changes.`);
} finally {
  await files.close();
}
