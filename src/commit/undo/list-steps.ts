import { listed } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { type Step, type StepFile, UNDONE } from "../../workspace/session/steps.ts";
import { withoutIncidentalFolders } from "../result.ts";
import { forgottenSteps, NOT_HELD, type Selection, stepsNotHeld } from "./select-steps.ts";

export interface ListedStep {
  step: number;
  tool: string;
  files: string[];
  [UNDONE]: boolean;
}

export interface StepList {
  steps: ListedStep[];
  notes: string[];
}

function listedStep({ id, tool }: Step, files: StepFile[]): ListedStep {
  const named = withoutIncidentalFolders(files, (file) => file.change);
  const paths = new Set(named.flatMap(({ oldPath, path }) => [oldPath, path]));
  return { step: id, tool, files: [...paths], [UNDONE]: files.every(({ undone }) => undone) };
}

export function listSteps(selection: Selection, since: number, { budget, workspace }: Call): StepList {
  const steps: ListedStep[] = [];
  const notes: string[] = [];
  let room = budget;
  for (const step of selection.steps) {
    const files = step.files.filter((file) => selection.files.has(file));
    if (files.length === 0) continue;
    const item = listedStep(step, files);
    room -= Buffer.byteLength(JSON.stringify(item));
    if (room < 0 && steps.length > 0) {
      notes.push(`The output budget ends the list here. Continue with since=${step.id}.`);
      break;
    }
    steps.push(item);
  }
  const lost = stepsNotHeld(selection).map(({ id }) => id);
  if (lost.length > 0) {
    notes.push(
      `Step ${listed(lost.toReversed(), 5)} cannot be undone, as the older contents are no longer held. ${NOT_HELD}`,
    );
  }
  const forgotten = forgottenSteps(since, workspace.steps);
  if (forgotten) notes.push(`Step ${forgotten} cannot be undone, and is too old to be listed.`);
  return { steps, notes };
}
