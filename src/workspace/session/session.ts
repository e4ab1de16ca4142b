import { afterMove } from "../../files/paths.ts";
import type { Contents } from "../../history/contents.ts";
import { LIMITS } from "../../limits.ts";
import type { Settings } from "../settings.ts";
import { Plans } from "./plans.ts";
import { SeenFiles } from "./seen.ts";

export interface LastFile {
  /** A real path, or an address with a scheme. */
  path: string;
  /** The member or table within it, from its `:` or `?` on. */
  inner: string;
  /** Whether it was read with `mode: document`. */
  asDocument?: boolean;
}

/** Which pages of a PDF a read showed, and how. */
export interface PdfView {
  pages: string | undefined;
  asPictures: boolean;
}

/**
 * All that is remembered of one caller. Under `--stateless` it keeps no last file and no revisions, since they may
 * belong to another conversation.
 */
export class Session {
  /** A read that names neither a file nor pages reuses these. */
  lastPdf: (PdfView & { path: string }) | undefined;
  readonly seen: SeenFiles;
  readonly stateless: boolean;
  #lastFile: LastFile | undefined;

  constructor(
    readonly name: string,
    contents: Contents,
    settings: Settings,
  ) {
    this.seen = new SeenFiles(contents, settings);
    this.stateless = settings.stateless;
  }

  get lastFile(): LastFile | undefined {
    return this.#lastFile;
  }

  set lastFile(file: LastFile | undefined) {
    if (!this.stateless) this.#lastFile = file;
  }

  /** Carries what is remembered of a file, or of the files in a folder, to its new path. */
  move(from: string, to: string, isFolder: boolean): void {
    this.seen.move(from, to, isFolder);
    if (this.#lastFile) this.#lastFile.path = afterMove(this.#lastFile.path, from, to);
  }
}

/** The sessions of this process. Past the limit, the one that has been idle longest starts afresh. */
export class Sessions {
  /** Kept under `--stateless` too, since only a conversation that was given a plan can name it. */
  readonly plans = new Plans();
  readonly #byName = new Map<string, Session>();

  constructor(
    private readonly contents: Contents,
    private readonly settings: Settings,
  ) {}

  named(name: string): Session {
    const session = this.#byName.get(name) ?? new Session(name, this.contents, this.settings);
    this.#byName.delete(name);
    this.#byName.set(name, session);
    const [idlest = ""] = this.#byName.keys();
    if (this.#byName.size > LIMITS.sessions) this.#byName.delete(idlest);
    return session;
  }

  /** Whoever moves a file, each caller has seen the same of it under its new name. */
  move(from: string, to: string, isFolder: boolean): void {
    for (const session of this.#byName.values()) session.move(from, to, isFolder);
  }
}

const UNNAMED = /^(\w+)~\w{8}$/;

/** A name for the session of an interface's calls that name none. */
export function unnamedSession(interfaceName: string): string {
  return `${interfaceName}~${Math.random().toString(36).slice(2, 10).padEnd(8, "0")}`;
}

/** The interface whose unnamed session this is, if it is one. */
export function interfaceOf(session: string): string | undefined {
  return UNNAMED.exec(session)?.[1];
}

/** A list of steps shows the unnamed sessions, and a caller must not be able to take one over by giving its name. */
export function namedSession(name: string): string {
  return interfaceOf(name) ? `${name}~` : name;
}
