import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, commandFor } from "../client.ts";

export interface Row {
  work: string;
  ours: string;
  beside?: string;
  result?: string;
  target?: string;
  met?: boolean;
}

/** `scratch` is an empty folder that is removed afterwards; `trees` are the source trees named with --tree. */
export type Section = (given: { scratch: string; trees: string[] }) => AsyncIterable<Row>;

export const FILEWRIGHT: string[] = commandFor("bun");
export const PEER: string[] = [
  "node",
  join(import.meta.dirname, "../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
];

/** Starts an MCP server and shakes hands with it. */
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

/** The median times of two sides, taken in turns so that both meet the same noise. `check` sees both answers. */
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

export function figure(value: number): string {
  return Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 3 });
}

/** A row whose target is to be at least `least` times as fast as `rival`. */
export function speedRow(work: string, [ours, theirs]: [number, number], rival: string, least: number): Row {
  const result = `${figure(theirs / ours)}× as fast`;
  const beside = `${rival}: ${figure(theirs)} ms`;
  return { work, ours: `${figure(ours)} ms`, beside, result, target: `${least}×`, met: theirs / ours >= least };
}

/** A row whose target is to take at most `most` times as long as `rival`. */
export function costRow(work: string, [ours, theirs]: [number, number], rival: string, most: number): Row {
  const result = `${figure(ours / theirs)}× the time`;
  const beside = `${rival}: ${figure(theirs)} ms`;
  return { work, ours: `${figure(ours)} ms`, beside, result, target: `at most ${most}×`, met: ours / theirs <= most };
}

/** Resident memory in MB, now or at its peak. Linux only. */
export function memoryOf(client: Client, field: "VmRSS" | "VmHWM" = "VmRSS"): number {
  const status = readFileSync(`/proc/${client.process.pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}
