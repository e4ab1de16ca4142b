// Checks each host's files: that they parse, that the server and the hooks are on and can start, and that both serve
// this project with one history.
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isTooWideForRoot } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { listed, quoted } from "../../text/wording.ts";
import type { Settings } from "../../workspace/settings.ts";
import { HOOKS } from "../hook-events.ts";
import {
  HIDDEN,
  type HostFile,
  type Invocation,
  invocationOf,
  launchOfEntry,
  optionsOf,
  readHostFile,
  shownOptions,
  shownProgram,
  withoutSecrets,
} from "../hosts/entry.ts";
import { type FoundHook, type HookHost, hooksIn, launchOfPlugin, shellWord } from "../hosts/hook-settings.ts";
import { filesOf, HOSTS, type Host, lacksShellForHooks, type SetUpFile } from "../hosts/hosts.ts";
import { asWritten, type KeyPath, valueAt } from "../hosts/merge.ts";
import { claudeCodeFolder, isInProject, shownPath } from "../hosts/places.ts";
import { check, type Diagnosis, type DoctorCheck, failed, messageOf, off, ok, warning } from "./check.ts";
import { hookSettingsOf, isPlain, missingLanguageServers, programFault, serverSettings } from "./launch.ts";
import { historyOf } from "./system.ts";

/** A key, and the value of it, or the item in it, that turns something off. */
type Switch = [path: KeyPath, value: unknown];

const SERVER_SWITCHES: Switch[] = [
  [["disabledMcpjsonServers"], "filewright"],
  [["permissions", "deny"], "mcp__filewright"],
  [["permissions", "deny"], "mcp__filewright__*"],
  [["mcp", "excluded"], "filewright"],
];

const HOOK_SWITCHES: Switch[] = [
  [["disableAllHooks"], true],
  [["hooksConfig", "enabled"], false],
  [["features", "hooks"], false],
];

/** A host joins the lists of its files, and takes any other value from the first file that has one. */
function turnedOff(what: string, switches: Switch[], files: HostFile[]): Diagnosis[] {
  return switches.flatMap(([path, wanted]) => {
    const file = files
      .filter(({ value }) => valueAt(value, ...path) !== undefined)
      .find(({ value }, index) => {
        const found = valueAt(value, ...path);
        return Array.isArray(found) ? found.includes(wanted) : index === 0 && found === wanted;
      });
    return file ? warning(`${path.join(".")} in ${file.name} turns ${what} off. Remove ${wanted} there.`) : [];
  });
}

type PlacedHook = FoundHook & { event: string; file: string };

/** Claude Code also reads these, before and after its project's shared file. `config` does not write them. */
function otherClaudeFiles(): [local: SetUpFile, user: SetUpFile] {
  return [
    { path: ".claude/settings.local.json", settings: {} },
    { path: join(claudeCodeFolder(), "settings.json"), settings: {} },
  ];
}

/** A plug-in stands for all the events. */
function hooksOf(host: string, files: HostFile[]): PlacedHook[] {
  const events = host in HOOKS ? Object.keys(HOOKS[host as HookHost].events) : [];
  return files.flatMap(({ name: file, value }) =>
    events.flatMap((event) => {
      const launch = typeof value === "string" && launchOfPlugin(value);
      const found: FoundHook[] = launch
        ? [{ at: [0, 0], launch, fires: true }]
        : hooksIn(valueAt(value, "hooks", event), host as HookHost, event);
      return found.map((hook) => ({ ...hook, event, file }));
    }),
  );
}

/** Codex notes what the user has decided about a hook under its file, its event and its place. */
function stateInCodex(settings: unknown, { event, at }: PlacedHook): unknown {
  const ending = `config.toml:${event.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase()}:${at.join(":")}`;
  return Object.entries(valueAt(settings, "hooks", "state") ?? {}).find(([key]) => key.endsWith(ending))?.[1];
}

/** The set-up of one host that has an entry for filewright. */
class Examination {
  readonly #project: string;
  readonly #server: Invocation;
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
    this.#server = invocationOf(launchOfEntry(entry), "serve", this.#project);
    const line = optionsOf(this.#server);
    // config gives the project as the root by itself, and another DIR would send it to that project's files.
    if (line?.positionals.length === 1 && (line.positionals[0] === this.#project || isInProject(filesOf(host)[0])))
      line.positionals = [];
    const command = ["filewright config", name, "--write", ...shownOptions(line)].join(" ");
    this.#again = `${command.includes(HIDDEN) ? `Fill in ${HIDDEN} from ${files[0].name}, and run` : "Run"}: ${command}`;
  }

  async diagnose(): Promise<Diagnosis[]> {
    const [{ name: file }, again] = [this.files[0], this.#again];
    const entry = [this.host.servers, "filewright"];
    const switches: Switch[] = [[[...entry, "enabled"], false], [[...entry, "disabled"], true], ...SERVER_SWITCHES];
    const faults = [
      ...this.files.flatMap(({ misuse }) => (misuse ? failed(misuse) : [])),
      ...turnedOff("filewright", switches, this.files),
    ];
    if (this.#server.start[0] === "") return [...faults, failed(`The entry in ${file} has no command. ${again}`)];
    const key = this.#wrongKey();
    if (key) return [...faults, failed(`The entry in ${file} has a wrong ${quoted(key)}. Remove that. ${again}`)];
    const fault = programFault(this.#server, this.#project, `${file} starts`, again);
    if (fault?.status === "failed" || (fault && !isPlain(this.#server))) return [...faults, fault];
    if (fault) faults.push(fault);
    if (!isPlain(this.#server))
      return [...faults, warning(`The options in ${file} hold a variable. Try them by hand.`)];

    let server: Settings;
    try {
      server = await serverSettings(this.#server, this.#project);
    } catch (error) {
      const cause = withoutSecrets(messageOf(error), this.#server);
      return [...faults, failed(`Mend the options in ${file}, with which the server does not start: ${cause}`)];
    }
    const needsHooks = this.name in HOOKS && server.keepsHistory && !lacksShellForHooks(this.host);
    faults.push(...this.#rootFaults(server, needsHooks));
    if (needsHooks) faults.push(...this.#hookFaults(server));
    faults.push(...(await this.#historyFaults(server)));
    for (const program of missingLanguageServers(server))
      faults.push(warning(`--lsp in ${file} names ${shownProgram([program])}, which is not there. Install it.`));
    if (faults.length > 0) return faults;
    const [root] = server.roots;
    const serves = root === this.#project ? "" : `, for ${shownPath(root)}`;
    const trust =
      needsHooks && this.name === "codex" ? " Only /hooks in Codex tells whether it still trusts them." : "";
    return [ok(`Set up in ${file}${needsHooks ? ", with hooks" : ""}${serves}.${trust}`)];
  }

  /** A key that the entry has, and that `--write` would change even for the same command. */
  #wrongKey(): string | undefined {
    const [{ settings }] = filesOf(this.host, launchOfEntry(this.entry));
    const wanted = valueAt(asWritten(settings), this.host.servers, "filewright");
    return ["type", "args", "command", "env", "environment"].find((key) => {
      const [present, ours] = [valueAt(this.entry, key), valueAt(wanted, key)];
      return present && ours && !isDeepStrictEqual(present, ours);
    });
  }

  /** The hooks record only the first root. */
  #rootFaults({ roots }: Settings, hasHooks: boolean): Diagnosis[] {
    const at = roots.findIndex((root) => isWithin(root, this.#project));
    if (at === 0 || (at > 0 && !hasHooks)) return [];
    const names = listed(roots.slice(0, at < 0 ? undefined : 1).map((root) => shownPath(root)));
    const what = at < 0 ? `${this.files[0].name} serves` : "The hooks record";
    return [
      warning(`${what} only ${names}, not this project. Run filewright config ${this.name} --write here, with no DIR.`),
    ];
  }

  async #historyFaults(server: Settings): Promise<Diagnosis[]> {
    if (!server.keepsHistory || server.historyFolder === this.own.historyFolder) return [];
    const { status, message } = await historyOf(server).catch((error) => failed(messageOf(error)));
    if (status === "failed") return [failed(`For the history that ${this.files[0].name} names: ${message}`)];
    const where = `Its history is in ${shownPath(server.historyFolder)}, where filewright undo does not look`;
    const option = `Give undo and doctor --state-dir ${shellWord(dirname(server.historyFolder))}`;
    const or = optionsOf(this.#server)?.flags.has("state-dir") ? "" : ` Or move it. ${this.#again}`;
    return [warning(`${where}. ${option}.${or}`)];
  }

  #hookFaults(server: Settings): Diagnosis[] {
    const hooks = hooksOf(this.name, this.files).filter(({ fires }) => fires);
    const events = Object.keys(HOOKS[this.name as HookHost].events);
    const missing = events.filter((each) => !hooks.some(({ event }) => event === each));
    if (missing.length > 0) {
      const cause = `There is no hook for ${listed(missing)} as config writes it`;
      return [failed(`${cause}, so the host's own changes may not be recorded. ${this.#again}`)];
    }
    for (const { launch, file } of hooks) {
      const isByHand = otherClaudeFiles().some(
        ({ path }) => shownPath(resolve(this.#project, path), this.#project) === file,
      );
      const again = isByHand ? `Mend or remove the hook in ${file}.` : this.#again;
      const hook = invocationOf(launch, "hook", this.#project);
      const fault = programFault(hook, this.#project, `A hook in ${file} runs`, again);
      if (fault && String(hook.start) !== String(this.#server.start)) return [fault];
      let settings: Settings;
      try {
        settings = hookSettingsOf(hook, this.#project);
      } catch (error) {
        return [failed(`A hook in ${file} records nothing: ${withoutSecrets(messageOf(error), hook)} ${again}`)];
      }
      const { historyFolder, roots } = settings;
      const [theirs, ours] =
        historyFolder === server.historyFolder ? [roots[0], server.roots[0]] : [historyFolder, server.historyFolder];
      // A hook that was written by hand may have a variable for its shell.
      if (theirs !== ours && !theirs.includes("$"))
        return [
          failed(`The hooks and the server have two histories: ${shownPath(theirs)} and ${shownPath(ours)}. ${again}`),
        ];
    }
    const isSkipped = (state: unknown): boolean =>
      !valueAt(state, "trusted_hash") || valueAt(state, "enabled") === false;
    const faults = turnedOff("the hooks", HOOK_SWITCHES, this.files);
    if (this.name === "codex" && hooks.some((hook) => isSkipped(stateInCodex(this.files[0].value, hook))))
      faults.push(
        warning("Set up, but Codex skips the hooks until they are trusted and enabled. Type /hooks in Codex."),
      );
    return faults;
  }
}

/** Of a host that has no entry for filewright, only hooks that were left behind matter. */
async function examine(name: string, host: Host, settings: Settings): Promise<Diagnosis[]> {
  const [project] = settings.roots;
  const [main, ...rest] = filesOf(host);
  if (isInProject(main) && isTooWideForRoot(project)) return [];
  const [local, user] = otherClaudeFiles();
  const others = name === "claude-code" ? [local, ...rest, user] : rest;
  const first = await readHostFile(main, project);
  const entry = valueAt(first.value, host.servers, "filewright");
  const reads = others.map((file) => readHostFile(file, project));
  if (entry) return new Examination(name, host, [first, ...(await Promise.all(reads))], entry, settings).diagnose();
  const readable = await Promise.all(reads.map((read) => read.catch(() => [])));
  const nextStep = "The host has no entry for filewright, so remove that hook.";
  return hooksOf(name, [first, ...readable.flat()])
    .flatMap(
      ({ launch, file }) =>
        programFault(invocationOf(launch, "hook", project), project, `A hook in ${file} runs`, nextStep) ?? [],
    )
    .slice(0, 1);
}

export async function checkHosts(settings: Settings): Promise<DoctorCheck[]> {
  const checks: DoctorCheck[] = [];
  for (const [name, host] of HOSTS) checks.push(...(await check(name, () => examine(name, host, settings))));
  const unused = [...HOSTS.keys()].filter((host) => !checks.some(({ name }) => name === host));
  if (unused.length === 0) return checks;
  return [
    ...checks,
    { name: "hosts", ...off(`Not set up: ${unused.join(", ")}. See filewright config HOST --write.`) },
  ];
}
