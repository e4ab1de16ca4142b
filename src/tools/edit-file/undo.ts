import { ToolError } from "../../errors.ts";
import { codecFor } from "../../text/encoding.ts";
import { staleRevision } from "../../workspace/basis.ts";
import type { Call } from "../../workspace/call.ts";
import type { ChangeResult } from "../../workspace/commit.ts";
import { bytesOf, identityOf } from "../../workspace/entry.ts";
import { changeOne } from "../changing.ts";
import type { ApplyOptions } from "./apply.ts";

export function undoEdit(path: string, options: ApplyOptions, call: Call): Promise<ChangeResult> {
  const { revision, encoding } = options;
  const { history, session, roots } = call.workspace;
  return changeOne([path], options, call, (stage) => {
    const step = history.lastStep(path);
    if (!step) {
      throw new ToolError(
        "nothing_to_undo",
        `This process holds no change to ${roots.show(path)} to undo. Edit it back instead.`,
        { path },
      );
    }
    const current = stage.read(path);
    if (identityOf(current) !== step.after) {
      const explain = (shown: string): string =>
        `Someone else has changed ${shown} since, and undoing would lose their work. Read it and edit it back instead.`;
      throw staleRevision({ path, expected: step.after, current, encoding }, call, explain);
    }
    // With conversations mixed, the last change may be another's: only a revision shows that it is the caller's own.
    if (revision !== undefined || session.stateless) stage.requireBasis(path, { revision, encoding });
    const { before, changedMode } = step;
    // A chmod since then was no change of ours.
    const keepsMode = before.type === "file" && current.type === "file" && !changedMode;
    const codec = codecFor(bytesOf(before) ?? bytesOf(current) ?? new Uint8Array(), encoding);
    stage.put(path, keepsMode ? { ...before, mode: undefined } : before, { how: "undone", codec });
  });
}
