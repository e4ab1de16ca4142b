import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, commandFor } from "../../test/support/client.ts";

export interface Row {
  work: string;
  ours: string;
  baseline?: string;
  result?: string;
  target?: string;
  met?: boolean;
}

/** `scratch` is an empty folder that is removed afterwards; `trees` are the source trees named with --tree. */
export type Section = (given: {
  scratch: string;
  trees: string[];
  /** An earlier build of filewright. */
  baseline?: string;
  labels?: string;
  checkouts?: string;
}) => AsyncIterable<Row>;

export const FILEWRIGHT: string[] = commandFor("bun");
export const PEER: string[] = [
  "node",
  join(import.meta.dirname, "../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
];

/** Starts an MCP server and completes the handshake. */
export async function startMcp(command: string[], args: string[]): Promise<Client> {
  const client = new Client([...command, ...args]);
  const clientInfo = { name: "bench", version: "1" };
  await client.call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  client.notify("notifications/initialized");
  return client;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export async function timed<T>(work: () => T | Promise<T>): Promise<{ ms: number; value: T }> {
  const start = performance.now();
  const value = await work();
  return { ms: performance.now() - start, value };
}

/**
 * Times two implementations alternately, so that both see the same noise, and returns their median times. `check` gets
 * both results of each round.
 */
export async function sideBySide<A, B>(
  rounds: number,
  ours: (round: number) => A | Promise<A>,
  theirs: (round: number) => B | Promise<B>,
  check?: (ours: A, theirs: B, round: number) => void,
): Promise<[ours: number, theirs: number]> {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const a = await timed(() => ours(round));
    const b = await timed(() => theirs(round));
    check?.(a.value, b.value, round);
    times[0].push(a.ms);
    times[1].push(b.ms);
  }
  return [median(times[0]), median(times[1])];
}

export function formatNumber(value: number): string {
  return Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 3 });
}

/** A row whose target is to be at least `minRatio` times as fast as `other`. */
export function speedRow(work: string, [ours, theirs]: [number, number], other: string, minRatio: number): Row {
  const result = `${formatNumber(theirs / ours)}× as fast`;
  const baseline = `${other}: ${formatNumber(theirs)} ms`;
  return {
    work,
    ours: `${formatNumber(ours)} ms`,
    baseline,
    result,
    target: `${minRatio}×`,
    met: theirs / ours >= minRatio,
  };
}

/** A row whose target is to take at most `maxRatio` times as long as `other`. */
export function costRow(work: string, [ours, theirs]: [number, number], other: string, maxRatio: number): Row {
  const result = `${formatNumber(ours / theirs)}× the time`;
  const baseline = `${other}: ${formatNumber(theirs)} ms`;
  return {
    work,
    ours: `${formatNumber(ours)} ms`,
    baseline,
    result,
    target: `at most ${maxRatio}×`,
    met: ours / theirs <= maxRatio,
  };
}

/** Pings the server until `work` is done, and gives the longest wait for an answer. */
export async function whilePinging<T>(server: Client, work: Promise<T>): Promise<{ value: T; wait: number }> {
  let [wait, isDone] = [0, false];
  const stop = (): boolean => (isDone = true);
  work.then(stop, stop);
  while (!isDone) {
    wait = Math.max(wait, (await timed(() => server.call("ping"))).ms);
    await Bun.sleep(5);
  }
  return { value: await work, wait };
}

export function pingRow(work: string, wait: number): Row {
  return {
    work: `Longest wait for \`ping\` during ${work}`,
    ours: `${formatNumber(wait)} ms`,
    target: "under 200 ms",
    met: wait < 200,
  };
}

/** Resident memory in MB: all of it, its peak, or the private part, which leaves out mapped files. Linux only. */
export function memoryOf(client: Client, field: "VmRSS" | "VmHWM" | "RssAnon" = "VmRSS"): number {
  const status = readFileSync(`/proc/${client.process.pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}
