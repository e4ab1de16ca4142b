// A plan ties a change to the revisions that its preview showed, and then stands in for reading those files.
import { MIB } from "../../limits.ts";
import { hashOfJson } from "../../platform/hash.ts";
import { listed } from "../../text/wording.ts";
import type { Roots } from "../paths/roots.ts";

/** By real path. Null where there is no file. */
export type Revisions = Map<string, string | null>;

/** A refused patch, held so that it need not be sent again. */
export interface HeldPatch {
  patch: string;
  encoding?: string;
  /** An item with no revision is a filler. */
  revisions?: { file_path?: string; revision?: string }[];
  validate_syntax?: boolean;
}

export interface HeldPlan {
  revisions: Revisions;
  request?: HeldPatch;
  /** The files that the preview covered. The plan stands in for reading these, and no others. */
  covered?: string[];
  /** The files that would lose text which the preview did not show. The plan needs that text read. */
  notShown?: string[];
  isApplied?: boolean;
}

export interface Refusal {
  code: "not_read" | "stale_revision";
  cause: string;
  paths: string[];
}

/** A plan starts with this many digits that depend on the request alone, so that an error can say what has changed. */
const REQUEST_DIGITS = 4;
const MAX_PLANS = 256;
const MAX_BYTES = 32 * MIB;
const BYTES_PER_FILE = 256;

export function planId(request: unknown, files: unknown): string {
  return hashOfJson(request).slice(0, REQUEST_DIGITS) + hashOfJson([request, files]).slice(0, 12);
}

export function parsePlanId(given: string): string {
  return given.trim().toLowerCase();
}

export function changedSince(when: string, paths: string[], roots: Roots): Refusal {
  const shown = paths.map((path) => roots.show(path));
  return { code: "stale_revision", cause: `${listed(shown, 5) || "The files"} changed since ${when}.`, paths };
}

/** Why the plan that was given is not the one that the call comes to now, unless it is. */
export function checkPlan(
  given: { id: string; revisions: Revisions | undefined },
  now: { id: string; revisions: Revisions },
  roots: Roots,
): Refusal | undefined {
  if (given.id === now.id) return undefined;
  if (!given.id.startsWith(now.id.slice(0, REQUEST_DIGITS)))
    return { code: "stale_revision", cause: "That plan is for other arguments.", paths: [] };
  const then = given.revisions ?? now.revisions;
  const paths = [...new Set([...then.keys(), ...now.revisions.keys()])];
  const changed = paths.filter((path) => then.get(path) !== now.revisions.get(path));
  return changedSince("that plan was made", changed, roots);
}

function sizeOf({ revisions, request }: HeldPlan): number {
  return (request?.patch.length ?? 0) + BYTES_PER_FILE * (revisions.size + (request?.revisions?.length ?? 0));
}

/** The latest plans of all sessions, under one limit. Each session finds only its own. */
export class Plans {
  readonly #plans = new Map<string, HeldPlan & { session: string }>();

  get(session: string, id: string): HeldPlan | undefined {
    return this.#plans.get(JSON.stringify([session, id]));
  }

  hold(session: string, id: string, plan: HeldPlan): void {
    const newest = JSON.stringify([session, id]);
    this.#plans.delete(newest);
    this.#plans.set(newest, { ...plan, session });
    let bytes = this.#plans.values().reduce((sum, each) => sum + sizeOf(each), 0);
    for (const [key, oldest] of this.#plans) {
      if (key === newest || (bytes <= MAX_BYTES && this.#plans.size <= MAX_PLANS)) return;
      bytes -= sizeOf(oldest);
      this.#plans.delete(key);
    }
  }

  /** Uses up every plan for this patch, however it came to be written. */
  markApplied(session: string, patch: string): void {
    for (const [key, plan] of this.#plans) {
      if (plan.session === session && plan.request?.patch === patch)
        this.#plans.set(key, { session, revisions: new Map(), isApplied: true });
    }
  }
}
