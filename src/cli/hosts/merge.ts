// Says which keys of a host's settings must change so that they hold ours. All else in them stays.
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../tools/core/arguments.ts";

export type KeyPath = (string | number)[];

/** Without a value, it removes the key. */
export interface SettingEdit {
  path: KeyPath;
  value?: unknown;
}

/** Takes a value that is there and is not null. */
type Merge = (present: unknown, path: KeyPath) => Iterable<SettingEdit>;

/** A setting that has its own way to merge. `value` is what a file gets that lacks the key. */
export class Merged {
  constructor(
    readonly value: unknown,
    readonly merge: Merge,
  ) {}

  toJSON(): unknown {
    return this.value;
  }
}

export class WrongType extends Error {
  constructor(
    readonly path: KeyPath,
    readonly expected: string,
    readonly nextStep?: string,
  ) {
    super();
  }
}

export function asObject(value: unknown, path: KeyPath): Record<string, unknown> {
  if (isRecord(value)) return value;
  throw new WrongType(path, "an object");
}

export function asList(value: unknown, path: KeyPath): unknown[] {
  if (Array.isArray(value)) return value;
  throw new WrongType(path, "a list");
}

export function valueAt(value: unknown, ...path: KeyPath): unknown {
  return path.reduce((outer, key) => (outer as Record<string, unknown> | undefined)?.[key], value);
}

/** A setting that the user may change. */
export function preset(value: unknown): Merged {
  return new Merged(value, () => []);
}

/** Items that a list must have among its others. */
export function including<T>(items: T[], isSame: (present: unknown, item: T) => boolean = Object.is): Merged {
  return new Merged(items, function* (present, path) {
    const list = asList(present, path);
    const missing = items.find((item) => !list.some((each) => isSame(each, item)));
    if (missing !== undefined) yield { path: [...path, list.length], value: missing };
  });
}

/** The settings as a file that has no others would hold them. */
export function asWritten(wanted: unknown): unknown {
  const text = JSON.stringify(wanted);
  return text && JSON.parse(text);
}

/**
 * Objects are merged by key, any other value is replaced, and what is undefined is left as it is. An edit can shift
 * the items of a list, so make the first one and then ask again.
 */
export function* editsFor(present: unknown, wanted: unknown, path: KeyPath = []): Generator<SettingEdit> {
  const value = asWritten(wanted);
  if (present === undefined || (present === null && path.length > 0)) {
    if (value !== undefined) yield { path, value };
  } else if (wanted instanceof Merged) yield* wanted.merge(present, path);
  else if (isRecord(wanted)) {
    const object = asObject(present, path);
    for (const [key, inner] of Object.entries(wanted)) yield* editsFor(object[key], inner, [...path, key]);
  } else if (value !== undefined && !isDeepStrictEqual(present, value)) yield { path, value };
}
