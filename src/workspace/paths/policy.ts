// The one place that decides which paths within the roots may be listed, read, searched or changed.
import { basename, dirname, join, posix, sep } from "node:path";
import { ToolError } from "../../errors.ts";
import { type Entry, readEntry, sampleOf } from "../../files/entry.ts";
import { entriesIn, lstatIfPresent, orNothing } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import type { FileChange } from "../../history/change.ts";
import { hashOfJson } from "../../platform/hash.ts";
import type { Session } from "../session/session.ts";
import { RepositoryFolders, TrackedFiles } from "./git.ts";
import { folded, literalPattern, optionPatterns, Patterns, PERMISSION_FILES, projectPatterns } from "./patterns.ts";
import { RuleInputs } from "./rule-inputs.ts";
import { holdsKey, isOwn, markOwn, SUSPECT, secrecyOf, unpackedName } from "./secrets.ts";

interface PolicyOptions {
  /** The folders whose own files say what is hidden. */
  roots: string[];
  /** Every folder that may be read. The patterns of the command line stand at the top of each. */
  readable: string[];
  deny: string[];
  allowPath: string[];
  workingDirectory: string;
  /** The folder of filewright's caches, which hold text from outside these roots too. */
  cacheFolder: string;
  /** Where histories are kept. They hold secrets, and other projects' files. */
  historyFolders: string[];
  /** What filewright itself keeps, and so never copies. */
  ownFolders: string[];
}

export type Access = "list" | "read" | "search" | "write";

export interface Rule {
  name: "cache" | "history" | "deny" | "hidden" | "secret" | "permissions" | "repository" | "host";
  /** The file of the project that the rule comes from. */
  source?: string;
}

function causeOf({ name, source }: Rule): string {
  return {
    cache: "is in filewright's own cache, which tools do not open. Work without it.",
    history: "is in filewright's history, which file tools do not open. Use changes.",
    host: "is a host's own set-up. Only the user can take that back, with filewright undo.",
    deny: "is off limits by --deny. Work without it.",
    repository:
      "is in a repository's own folder, such as .git, which can be read but never searched or changed. Use git for that.",
    secret: "is protected as a secret, since git does not track it.",
    hidden: `is hidden from agents by ${source}.`,
    permissions: `holds an agent's own permissions${source ? ` (${source})` : ""}, so it can be read but not changed.`,
  }[name];
}

/**
 * Says which rule refuses a path, and how that can be lifted. `path` is what to pass to `--allow-path`. Leave it out if
 * the name must not be shown.
 */
export function refusal(subject: string, rule: Rule, path?: string): ToolError {
  const glob = path === undefined ? "and its path" : `'${literalPattern(path).replaceAll("'", "'\\''")}'`;
  const canBeLifted = ["secret", "hidden", "permissions"].includes(rule.name);
  const lift = canBeLifted ? ` Only the user can lift that, by starting filewright with --allow-path ${glob}.` : "";
  return new ToolError("denied", `${subject} ${causeOf(rule)}${lift}`);
}

/** What is known of a path besides its real name. */
export interface Facts {
  /** Who asks. Without it, no secret is the asker's own. */
  session?: Session;
  /** The other names by which the caller reached it. */
  aliases?: string[];
  /** What it holds or held, if the disk is not to be asked. */
  entry?: Entry;
  /** Set for what outlasts this process, and so its `--allow-path`. */
  ignoresAllowPath?: boolean;
}

const GIT_SETTINGS = /^config(\.worktree)?$/i;

export class Policy {
  readonly tracked: TrackedFiles = new TrackedFiles();
  #inputs!: RuleInputs;
  #deny!: Patterns;
  #allow!: Patterns;
  #hidden!: [source: string, patterns: Patterns][];
  #fixed: Map<string, Rule> | undefined;
  #repositories = new RepositoryFolders(this.tracked);
  /** Differs whenever the patterns do, so it can key a cache of what they let through. */
  fingerprint = "";

  constructor(private readonly options: PolicyOptions) {
    this.#load();
  }

  /** Takes in what has changed on the disk. Returns whether the patterns are now others. */
  refresh(): boolean {
    const { fingerprint } = this;
    this.#repositories = new RepositoryFolders(this.tracked);
    if (this.#inputs.haveChanged()) this.#load();
    return this.fingerprint !== fingerprint;
  }

  #load(): void {
    const { roots, readable, deny, allowPath, workingDirectory } = this.options;
    const inputs = new RuleInputs(readable);
    const ofOption = (globs: string[]): Patterns =>
      new Patterns(optionPatterns(globs, readable, workingDirectory), readable, inputs);
    const [denied, allowed] = [ofOption(deny), ofOption(allowPath)];
    const hidden = roots
      .flatMap((root) => projectPatterns(root, inputs))
      .map(([source, patterns]): [string, Patterns] => [source, new Patterns(patterns, readable, inputs)])
      .filter(([, patterns]) => !patterns.isEmpty);
    const lists = [denied, allowed, ...hidden.map(([, patterns]) => patterns)];
    const all = lists.map(({ lines }) => [...lines].sort());
    const fingerprint = all.flat().length > 0 ? hashOfJson(all) : "none";
    [this.#inputs, this.#fixed] = [inputs, undefined];
    // The patterns in use keep what they have worked out.
    if (fingerprint === this.fingerprint) return;
    [this.#deny, this.#allow, this.#hidden, this.fingerprint] = [denied, allowed, hidden, fingerprint];
  }

  /** Whether any pattern hides anything. */
  get hasPatterns(): boolean {
    return !this.#deny.isEmpty || this.#hidden.length > 0;
  }

  /** The rule that forbids this access to a real path, which need not exist. */
  ruleAgainst(access: Access, path: string, facts: Facts = {}): Rule | undefined {
    const names = [path, ...(facts.aliases ?? [])];
    const typeMatters = this.hasPatterns || access === "search" || access === "write";
    const isFolder = facts.entry ? facts.entry.type === "folder" : typeMatters && !!lstatIfPresent(path)?.isDirectory();
    const hidden = this.#ruleHidingAny(names, isFolder);
    if (hidden || access === "list") return hidden;
    if (access !== "read" && names.some((name) => this.#repositories.include(name, isFolder)))
      return { name: "repository" };
    if (this.isSecret(path, facts)) return { name: "secret" };
    return access === "write" ? this.#ruleFixing(path) : undefined;
  }

  /** The rule by which not even this name is shown. `real` is what it stands for. */
  ruleHiding(path: string, isFolder: boolean, real: string = path): Rule | undefined {
    if (isWithin(this.options.cacheFolder, path)) return { name: "cache" };
    if (this.options.historyFolders.some((folder) => isWithin(folder, path))) return { name: "history" };
    if (this.#deny.matches(path, isFolder)) return { name: "deny" };
    for (const [source, patterns] of this.#hidden) {
      if (!patterns.matches(path, isFolder)) continue;
      return [path, real].some((each) => this.#allow.matches(each, isFolder)) ? undefined : { name: "hidden", source };
    }
    return undefined;
  }

  /** Whether a search leaves out a file that its walk meets, or all that is in a folder. See `isSecret` too. */
  skips(path: string, isFolder: boolean): boolean {
    const rule = this.ruleHiding(path, isFolder);
    // `--allow-path` may name a file in a hidden folder.
    const mayHoldAllowed = isFolder && rule?.name === "hidden" && !this.#allow.isEmpty;
    return (rule !== undefined && !mayHoldAllowed) || this.#repositories.include(path, isFolder);
  }

  /** Why the history's copy leaves a path out, if it does. It takes in what is only kept from agents. */
  exclusionFromCopy(path: string, isFolder: boolean): "denied" | "skipped" | undefined {
    if (this.options.ownFolders.some((folder) => isWithin(folder, path)) || this.#deny.matches(path, isFolder))
      return "denied";
    return this.#repositories.include(path, isFolder) ? "skipped" : undefined;
  }

  /**
   * Whether a file may be listed but not opened. That can change with no change to the file, so do not store it.
   * `foundAt` is where the file is until it moves to `path`.
   */
  isSecret(
    path: string,
    { session, aliases = [], entry, ignoresAllowPath }: Facts = {},
    foundAt: string = path,
  ): boolean {
    if (aliases.length === 0 && !SUSPECT.test(path.slice(path.lastIndexOf(sep) + 1))) return false;
    const secrecy = [path, ...aliases].map(secrecyOf);
    if (GIT_SETTINGS.test(basename(path)) && this.#repositories.include(foundAt, false)) secrecy.push("always");
    if (!secrecy.some(Boolean) || (!ignoresAllowPath && this.#allow.matches(path, false))) return false;
    const stats = entry ? undefined : lstatIfPresent(foundAt);
    if (entry ? entry.type === "absent" || entry.type === "folder" : !stats || stats.isDirectory()) return false;
    if (this.tracked.include(path) && !(entry?.type === "file" && entry.wasSecret)) return false;
    try {
      const content = (): Entry => entry ?? readEntry(foundAt, foundAt);
      if (isOwn(session, path, content)) return false;
      if (secrecy.includes("always")) return true;
      const found = content();
      return found.type === "file" && holdsKey(sampleOf(foundAt, found));
    } catch {
      // What cannot be looked into stays a secret.
      return true;
    }
  }

  /** Whether a file says what an agent may do, so that it can be read and searched, but not changed. */
  holdsPermissions(path: string): boolean {
    return this.#ruleFixing(path)?.name === "permissions";
  }

  /** Lets a session go on using a secret that it has made. One that git tracks is open only for as long as it does. */
  noteWritten(
    { oldPath, path, before, after }: Pick<FileChange, "oldPath" | "path" | "before" | "after">,
    session: Session,
  ): void {
    if (!secrecyOf(path) || (oldPath === path && before.type !== "absent" && this.tracked.include(path))) return;
    markOwn(session, path, after);
  }

  /**
   * The rule that hides a member of the archive in the file `origin`. One does if it would once the member is unpacked,
   * beside the archive or at the top of a root, with or without the one folder that archives often wrap everything in.
   */
  ruleHidingMember(origin: string, member: string, isFolder: boolean): Rule | undefined {
    if (!this.hasPatterns) return undefined;
    const [top = ""] = this.options.roots;
    const name = posix.normalize(`/${member.replaceAll("\\", "/")}`);
    const places = [join(dirname(origin), name), join(top, name), join(top, name.replace(/^\/[^/]*/, ""))];
    return places.map((path) => this.ruleHiding(path, isFolder, origin)).find(Boolean);
  }

  /** The rule against reading a member. Without its `bytes`, one that is named like a key file counts as one. */
  ruleAgainstOpening(origin: string, member: string, bytes?: Buffer): Rule | undefined {
    const hidden = this.ruleHidingMember(origin, member, false);
    const unpacked = join(dirname(origin), member);
    const secrecy = /(^|\/)\.git\/(.*\/)?config$/i.test(member) ? "always" : secrecyOf(unpacked);
    if (hidden || !secrecy || (secrecy !== "always" && bytes && !holdsKey(bytes))) return hidden;
    const isOpen =
      this.#allow.matches(origin, false) || this.#allow.matches(unpacked, false) || this.tracked.include(origin);
    return isOpen ? undefined : { name: "secret" };
  }

  /** Whether the members of an archive might be less protected at `to`. It saves opening most archives that move. */
  mayOpenMembers(from: string, to: string): boolean {
    const patternsDiffer = this.hasPatterns && (dirname(from) !== dirname(to) || /\.t(gz|zst|xz|bz2?)$/i.test(from));
    return patternsDiffer || !this.#allow.isEmpty || this.tracked.include(to);
  }

  /** The rule against moving a folder, with all that is in it, or a symlink. */
  ruleAgainstMoving(from: string, to: string, isFolder: boolean, session: Session): Rule | undefined {
    if ([from, to].some((path) => this.#repositories.arePointedTo(path))) return { name: "repository" };
    // A symlink would bring the files of another folder with it.
    const brought = isFolder ? undefined : this.#fixedPaths.entries().find(([path]) => isWithin(folded(to), path));
    return brought?.[1] ?? this.#ruleAgainstCarrying(from, to, isFolder, session);
  }

  /** What is protected must stay so, and nothing may become hidden. A file that the session may read stays open to it. */
  #ruleAgainstCarrying(from: string, to: string, isFolder: boolean, session: Session): Rule | undefined {
    const [before, after] = [this.#ruleHidingAny([from], isFolder), this.#ruleHidingAny([to], isFolder)];
    const staysHidden = before?.name === "hidden" && after?.name === "hidden";
    const hidden = staysHidden ? undefined : (before ?? after);
    const rule = hidden ?? this.#ruleFixing(from) ?? this.#ruleFixing(to);
    if (rule) return rule;
    if (isFolder) {
      for (const entry of entriesIn(from)) {
        const name = sep + entry.name;
        const inner = this.#ruleAgainstCarrying(from + name, to + name, entry.isDirectory(), session);
        if (inner) return inner;
      }
      return undefined;
    }
    const isSecretAfter = this.isSecret(to, {}, from);
    if (this.isSecret(from, { session })) return isSecretAfter ? undefined : { name: "secret" };
    if (isSecretAfter && !before) orNothing(() => markOwn(session, to, readEntry(from, from)));
    return undefined;
  }

  /** The first name is the real path. A compressed file also goes by the name that it has once unpacked. */
  #ruleHidingAny(names: string[], isFolder: boolean): Rule | undefined {
    for (const name of isFolder || !this.hasPatterns ? names : new Set([...names, ...names.map(unpackedName)])) {
      const rule = this.ruleHiding(name, isFolder, names[0]);
      if (rule) return rule;
    }
    return undefined;
  }

  /** The paths on which rules depend, folded: the permission files, and the symlinks that they or patterns lead through. */
  get #fixedPaths(): Map<string, Rule> {
    if (this.#fixed) return this.#fixed;
    const fixed = new Map<string, Rule>();
    const add = (paths: string[], rule: Rule): void => paths.forEach((path) => void fixed.set(folded(path), rule));
    for (const [source, { links }] of this.#hidden) add(links, { name: "hidden", source });
    for (const root of this.options.roots) {
      for (const file of PERMISSION_FILES) {
        const { real, links } = this.#inputs.resolve(root, file.split("/"));
        add([real, ...links], { name: "permissions", source: file });
      }
    }
    add(this.#deny.links, { name: "deny" });
    this.#fixed = fixed;
    return fixed;
  }

  #ruleFixing(path: string): Rule | undefined {
    const rule = this.#fixedPaths.get(folded(path));
    return rule && rule.name !== "deny" && this.#allow.matches(path, false) ? undefined : rule;
  }
}
