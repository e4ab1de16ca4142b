// MCP roots: the folders that the user has opened in the host. They become roots of the workspace, beside the first.
import * as v from "valibot";
import { isTooWideForRoot, lstatIfPresent, realPath } from "../files/lookup.ts";
import { absolutePath } from "../files/paths.ts";
import { writeErrorOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { isRecord } from "../tools/core/arguments.ts";
import type { Settings } from "../workspace/settings.ts";
import type { Server } from "./server.ts";

const METHOD = "roots/list";
/** How long calls wait for the host's list. A later answer counts from when it arrives. */
const MAX_WAIT_MS = 2000;

const ROOTS_RESULT = v.object({ roots: v.array(v.object({ uri: v.string() })) });

function warn(message: string): void {
  writeErrorOutput(forTerminal(`filewright: ${message}\n`));
}

/** The real path of a host's root. Throws, with the reason, if it cannot be a root. */
function folderAt(uri: string, { roots, allowRead }: Settings): string {
  if (!/^file:\/\//i.test(uri)) throw new Error("It is not a file:// address.");
  const real = realPath(absolutePath(uri, roots[0]));
  if (!lstatIfPresent(real)?.isDirectory()) throw new Error("It is not a folder.");
  if (isTooWideForRoot(real)) throw new Error("It is too wide. To use it all the same, name it as DIR.");
  if (allowRead.includes(real)) throw new Error("--allow-read keeps it read-only.");
  return real;
}

export class HostRoots {
  #requests = 0;
  /** The answer to the newest request that has had one. */
  #known: { request: number; folders: string[] } = { request: 0, folders: [] };
  /** What a stateless host last sent, as JSON. */
  #lastList = "";

  constructor(private readonly server: Server) {}

  /** Whether a host with these capabilities should be asked for its roots. */
  areOffered(capabilities: unknown): boolean {
    return (
      this.server.runner.workspace.settings.followHostRoots && isRecord(capabilities) && isRecord(capabilities.roots)
    );
  }

  /** After a handshake, the server sends the host a request: at the start, and whenever the host reports a change. */
  refresh(): void {
    this.#follow(this.server.connection.sendRequest(METHOD));
  }

  /**
   * The stateless version has no notice of a change, so every call is first answered with a request for the roots, and
   * the host repeats the call with them. Returns that answer, or undefined if the call can go ahead.
   */
  inputRequired(responses: unknown): object | undefined {
    if (!isRecord(responses)) return { resultType: "input_required", inputRequests: { roots: { method: METHOD } } };
    // Following a list makes this call wait for all earlier ones, which the same list as before does not need.
    const list = JSON.stringify(responses.roots) ?? this.#lastList;
    if (list !== this.#lastList) this.#follow(Promise.resolve(responses.roots));
    this.#lastList = list;
    return undefined;
  }

  /** Calls that arrive from now on wait for the answer, so the roots change only between calls. */
  #follow(answer: Promise<unknown>): void {
    const { runner } = this.server;
    const request = ++this.#requests;
    const answered = answer
      .then((result) => {
        if (request > this.#known.request) this.#known = { request, folders: this.#foldersIn(result) };
      })
      .catch(({ message }: Error) => warn(`The host did not list its roots: ${quoted(message)}.`));
    const apply = async (): Promise<void> => runner.workspace.setOtherRoots(this.#known.folders);
    const wait = Promise.withResolvers<void>();
    const timer = setTimeout(() => {
      wait.resolve();
      answered.then(() => runner.betweenCalls(apply));
    }, MAX_WAIT_MS);
    answered.then(() => clearTimeout(timer)).then(wait.resolve);
    runner.betweenCalls(() => wait.promise.then(apply));
  }

  #foldersIn(result: unknown): string[] {
    return v.parse(ROOTS_RESULT, result).roots.flatMap(({ uri }) => {
      try {
        return folderAt(uri, this.server.runner.workspace.settings);
      } catch (error) {
        warn(`The host's root ${quoted(uri)} is left out. ${(error as Error).message}`);
        return [];
      }
    });
  }
}
