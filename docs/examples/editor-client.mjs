// An editor with one buffer, which it keeps in step with an agent's changes to the file.
// Usage: node editor-client.mjs FILE
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { connect } from "filewright/client";

const file_path = realpathSync(process.argv[2]);
const buffer = { text: readFileSync(file_path, "utf8"), isModified: false };
let savesWhenAsked = false;

const filewright = await connect({
  save() {
    if (!savesWhenAsked) return { saved: [] };
    writeFileSync(file_path, buffer.text);
    setModified(false);
    return { saved: [file_path] };
  },
  onChange({ step, paths }) {
    if (!paths.includes(file_path) || buffer.isModified) return;
    buffer.text = readFileSync(file_path, "utf8");
    console.log(`Reloaded after step ${step}.`);
  },
});

function setModified(isModified) {
  buffer.isModified = isModified;
  filewright.editor_state({ unsaved: isModified ? [file_path] : [] });
}

// These calls stand in for a model's.
async function agent(name, args) {
  const { text } = await filewright.run_tool({ name, arguments: { file_path, ...args }, session: "agent" });
  console.log(text);
}
const addHeading = { command: "insert", insert_line: 0, new_str: "Added by the agent." };

buffer.text += "Typed by the user.\n";
setModified(true);
await agent("read_file");
await agent("edit_file", addHeading);

savesWhenAsked = true;
await agent("read_file");
await agent("edit_file", addHeading);
console.log(`The buffer has:\n${buffer.text}`);
await filewright.close();
