// Checks each host's files: that they parse, that the server and the hooks can start, and that both use one history.
import { dirname, join } from "node:path";
import { TextDocument } from "../../edit/document.ts";
import { ToolError } from "../../errors.ts";
import { exists, isTooWideForRoot } from "../../files/lookup.ts";
import { peekAt } from "../../files/peek.ts";
import { system } from "../../platform/system.ts";
import { codecFor } from "../../text/encoding.ts";
import { listed } from "../../text/wording.ts";
import type { Settings } from "../../workspace/settings.ts";
import { HOOKS } from "../hook-events.ts";
import { type FoundHook, hooksIn, type Launch, launchOfPlugin, shellWord } from "../hosts/hook-settings.ts";
import { HOSTS, type Host, type SetUpFile } from "../hosts/hosts.ts";
import { valueAt } from "../hosts/merge.ts";
import { claudeCodeFolder, isInProject, locate, shownPath } from "../hosts/places.ts";
import { SettingsFile } from "../hosts/settings-file.ts";
import { type Check, check, type Finding, failed, messageOf, off, ok, warning } from "./check.ts";
import { type Command, commandOf, hookSettingsOf, isPlain, programFault, serverSettings } from "./launch.ts";

/** A host's files are the same whatever is asked for. */
const ANY_REQUEST = { launch: { command: "", args: [], env: {} }, reads: [], replaceBuiltins: false };

interface HostFile {
  name: string;
  /** What it holds, if it is there: its settings, or a plug-in's text. */
  value?: unknown;
  misuse?: string;
}

async function readHostFile(file: SetUpFile, project: string): Promise<HostFile> {
  const path = locate(file, project);
  const [name, bytes] = [shownPath(path, project), peekAt(path)];
  if (!bytes && exists(path))
    throw new ToolError("denied", `${name} cannot be read. Make it a file that you may read.`);
  if (!bytes || !("settings" in file)) return { name, value: bytes?.toString() };
  const parsed = await SettingsFile.parse(name, await TextDocument.of(bytes, codecFor(bytes), () => undefined));
  return { name, value: parsed.value, misuse: parsed.misuseOf(file.rejects) };
}

/** opencode has the arguments in `command`, and calls the variables `environment`. */
function launchOfEntry(entry: unknown): Launch {
  const [command = "", ...args] = [valueAt(entry, "command") ?? [], valueAt(entry, "args") ?? []].flat().map(String);
  const variables = Object.entries(valueAt(entry, "env") ?? valueAt(entry, "environment") ?? {});
  return { command, args, env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])) };
}

/** Codex notes each hook that the user has trusted, under its file, its event and its place. */
function isTrustedByCodex(settings: unknown, event: string, { at }: FoundHook): boolean {
  const ending = `config.toml:${event.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase()}:${at.join(":")}`;
  return Object.keys(valueAt(settings, "hooks", "state") ?? {}).some((key) => key.endsWith(ending));
}

/** The set-up of one host that has an entry for filewright. */
class Examination {
  readonly #project: string;
  readonly #server: Command;
  /** The next step for most faults. It keeps the entry's options. */
  readonly #again: string;

  constructor(
    private readonly name: string,
    private readonly host: Host,
    private readonly files: [HostFile, ...HostFile[]],
    private readonly entry: unknown,
    private readonly own: Settings,
  ) {
    this.#project = own.roots[0];
    this.#server = commandOf(launchOfEntry(entry), "serve", this.#project);
    // config gives the project as the root by itself.
    const words = this.#server.args.filter(
      (word, index, all) => word !== this.#project || index > 0 || /^[^-]/.test(all[1] ?? ""),
    );
    const options = words.map((word) => ` ${shellWord(word)}`).join("");
    this.#again = `Run: filewright config ${name} --write${options.replace(" --style plain", "")}`;
  }

  async findings(): Promise<Finding[]> {
    const { name: file } = this.files[0];
    const faults = this.files.flatMap(({ misuse }) => (misuse ? failed(misuse) : []));
    if (valueAt(this.entry, "enabled") === false || valueAt(this.entry, "disabled") === true)
      faults.push(warning(`filewright is turned off in ${file}. Turn it on there.`));
    if (this.#server.start[0] === "") return [...faults, failed(`The entry in ${file} has no command. ${this.#again}`)];
    const fault = programFault(this.#server, this.#project, `${file} starts`, this.#again);
    if (fault?.status === "failed" || (fault && !isPlain(this.#server))) return [...faults, fault];
    if (fault) faults.push(fault);
    if (!isPlain(this.#server))
      return [...faults, warning(`The options in ${file} hold a variable. Try them by hand.`)];

    let server: Settings;
    try {
      server = await serverSettings(this.#server, this.#project);
    } catch (error) {
      return [
        ...faults,
        failed(`Mend the options in ${file}, with which the server does not start: ${messageOf(error)}`),
      ];
    }
    const lacksShell = this.host.runsHooksInShell && system.hasDriveLetters;
    const needsHooks = this.name in HOOKS && server.keepsHistory && !lacksShell;
    if (needsHooks) faults.push(...(await this.#hookFaults(server)));
    if (server.keepsHistory && server.historyFolder !== this.own.historyFolder) {
      const where = `Its history is in ${shownPath(server.historyFolder)}, where filewright undo does not look`;
      faults.push(
        warning(
          `${where}. Give it --state-dir ${shellWord(dirname(server.historyFolder))}. Or ${this.#again.replace("Run", "run")}`,
        ),
      );
    }
    const [root] = server.roots;
    const serves = root === this.#project ? "" : `, for ${shownPath(root)}`;
    return faults.length > 0 ? faults : [ok(`Set up in ${file}${needsHooks ? ", with hooks" : ""}${serves}.`)];
  }

  /** Our hooks for each event. A plug-in stands for all the events. */
  async #hooks(): Promise<[event: string, hooks: FoundHook[]][]> {
    const values = this.files.map(({ value }) => value);
    if (this.name === "opencode") {
      const launch = launchOfPlugin(String(values[1]));
      return [["any event", launch ? [{ at: [0, 0], launch }] : []]];
    }
    // Claude Code also takes hooks from these.
    const others =
      this.name === "claude-code" ? [".claude/settings.local.json", join(claudeCodeFolder(), "settings.json")] : [];
    for (const path of others) values.push((await readHostFile({ path, settings: {} }, this.#project)).value);
    return Object.keys(HOOKS[this.name as keyof typeof HOOKS].events).map((event) => [
      event,
      values.flatMap((value) => hooksIn(valueAt(value, "hooks", event))),
    ]);
  }

  async #hookFaults(server: Settings): Promise<Finding[]> {
    const [events, again] = [await this.#hooks(), this.#again];
    const missing = events.filter(([, hooks]) => hooks.length === 0).map(([event]) => event);
    if (missing.length > 0)
      return [failed(`There is no hook for ${listed(missing)}, so the host's own changes cannot be undone. ${again}`)];
    const launches = events.flatMap(([, hooks]) => hooks.map(({ launch }) => launch));
    for (const launch of new Map(launches.map((each) => [JSON.stringify(each), each])).values()) {
      const hook = commandOf(launch, "hook", this.#project);
      const fault = programFault(hook, this.#project, "A hook runs", again);
      if (fault && String(hook.start) !== String(this.#server.start)) return [fault];
      const { historyFolder, roots } = hookSettingsOf(hook, this.#project);
      const [theirs, ours] =
        historyFolder === server.historyFolder ? [roots[0], server.roots[0]] : [historyFolder, server.historyFolder];
      // A hook that was written by hand may have a variable for its shell.
      if (theirs !== ours && !theirs.includes("$"))
        return [
          failed(`The hooks and the server have two histories: ${shownPath(theirs)} and ${shownPath(ours)}. ${again}`),
        ];
    }
    const settings = this.files[0].value;
    if (
      this.name === "codex" &&
      !events.every(([event, hooks]) => hooks.some((hook) => isTrustedByCodex(settings, event, hook)))
    )
      return [warning("Set up, but Codex skips the hooks until you trust them. Type /hooks in Codex.")];
    const off = this.files.find(({ value }) => valueAt(value, "disableAllHooks") === true);
    return off ? [warning(`disableAllHooks in ${off.name} turns the hooks off. Remove it.`)] : [];
  }
}

/** It finds nothing if the host has no entry for filewright. */
async function examine(name: string, host: Host, settings: Settings): Promise<Finding[]> {
  const [project] = settings.roots;
  const [main, ...others] = host.setUp(ANY_REQUEST).files;
  if (isInProject(main) && isTooWideForRoot(project)) return [];
  const first = await readHostFile(main, project);
  const rest = await Promise.all(others.map((file) => readHostFile(file, project)));
  const entry = valueAt(first.value, host.servers, "filewright");
  return entry ? new Examination(name, host, [first, ...rest], entry, settings).findings() : [];
}

export async function checkHosts(settings: Settings): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, host] of HOSTS) checks.push(...(await check(name, () => examine(name, host, settings))));
  const unused = [...HOSTS.keys()].filter((host) => !checks.some(({ name }) => name === host));
  if (unused.length === 0) return checks;
  return [
    ...checks,
    { name: "hosts", ...off(`Not set up: ${unused.join(", ")}. See filewright config HOST --write.`) },
  ];
}
