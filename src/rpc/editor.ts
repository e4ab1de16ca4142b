// The exchange with an editor: `editor_state` from it, and `save_files` and `files_changed` to it.
import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { cancelled } from "../errors.ts";
import { writeErrorOutput } from "../platform/stdio.ts";
import { isEmptyCollection, isRecord } from "../tools/core/arguments.ts";
import { backgroundCall } from "../workspace/call.ts";
import { type Save, UnsavedFiles } from "../workspace/editor.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import { askCaller, type Reply } from "./requests.ts";
import type { Server } from "./server.ts";

/** The params of `files_changed`. */
export interface FilesChanged {
  step: number;
  paths: string[];
}

/** Later calls wait too, so an editor that does not answer must not be waited for long. */
const SAVE_WAIT_MS = 10_000;
/** How soon the steps of other processes, such as a hook or `filewright undo`, are noticed. */
const POLL_MS = 250;
const SESSION = unnamedSession("editor");

function pathsIn(params: unknown, name: string): string[] | undefined {
  const given = isRecord(params) ? params[name] : undefined;
  const paths = isEmptyCollection(given) ? [] : given;
  // A buffer with no name may come as null.
  return Array.isArray(paths) ? paths.filter((path) => typeof path === "string") : undefined;
}

export class Editor {
  /** The number of the last step that the editor has heard of. Undefined until its first `editor_state`. */
  #announced: Promise<number | undefined> | undefined;

  /** Set once it has let a request to save time out. It is not asked again until it sends another list. */
  #isSilent = false;

  constructor(private readonly server: Server) {}

  /** Handles `editor_state`. */
  setState(params: unknown): object {
    const { workspace } = this.server.runner;
    const paths = pathsIn(params, "unsaved");
    if (!paths) {
      const message = 'editor_state takes {"unsaved": [paths]}. The earlier list stays in force.';
      // A notification gets no reply.
      writeErrorOutput(`filewright: ${message}\n`);
      throw new ResponseError(ErrorCodes.InvalidParams, message, { code: "invalid_arguments" });
    }
    this.#isSilent = false;
    workspace.unsaved = new UnsavedFiles(paths, workspace.roots, this.#save);
    if (!this.#announced) {
      this.#announced = this.#announceAfter(undefined);
      const timer = setInterval(() => this.#announceSteps(), POLL_MS);
      workspace.onClose(() => clearInterval(timer));
    }
    return {};
  }

  /** Holds a call's reply back until the editor has been told of the call's steps. */
  afterSteps(reply: object | Promise<object>): object | Promise<object> {
    return this.#announced && reply instanceof Promise ? reply.finally(() => this.#announceSteps()) : reply;
  }

  #announceSteps(): Promise<unknown> | undefined {
    this.#announced &&= this.#announced.then((last) => this.#announceAfter(last));
    return this.#announced;
  }

  /** Sends `files_changed` for each new step, and returns the last one's number. After a failure, they are tried again. */
  #announceAfter(last: number | undefined): Promise<number | undefined> {
    const { connection, runner } = this.server;
    const announced = runner.workspace.history.use(async (project) => {
      const latest = project.steps.numbers.last;
      if (last === undefined || latest <= last) return latest;
      const { listSteps } = await import("../undo/list.ts");
      const call = backgroundCall("editor_state", runner.workspace, { session: SESSION });
      const { steps } = await listSteps(project, { who: "all", since: last + 1 }, call);
      for (const { step, files } of steps.map(({ report }) => report))
        if (step <= latest) connection.sendNotification("files_changed", { step, paths: files } satisfies FilesChanged);
      return latest;
    });
    return announced.catch(() => last);
  }

  readonly #save: Save = async (paths, signal) => {
    if (this.#isSilent) return [];
    const waiting = AbortSignal.any([signal, AbortSignal.timeout(SAVE_WAIT_MS)]);
    const { result } = await askCaller(this.server, "save_files", { paths }, waiting).catch((): Reply => ({}));
    if (signal.aborted) throw cancelled();
    this.#isSilent = waiting.aborted;
    return pathsIn(result, "saved") ?? [];
  };
}
