// Keeps a client's ids exact. A number that a double cannot hold stays as the text that was sent.

interface RawJson {
  readonly rawJSON: string;
}

export type Id = string | number | RawJson | null;

// TypeScript's library does not have JSON's access to source text yet.
const json = JSON as unknown as {
  rawJSON(text: string): RawJson;
  isRawJSON(value: unknown): value is RawJson;
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
};

const ID_KEYS = ["id", "requestId", "progressToken"];
const LONG_NUMBER_ID = new RegExp(String.raw`"(?:${ID_KEYS.join("|")})"\s*:\s*-?(?:[\d.]{16}|[\d.]+[eE])`);

export function parseMessage(text: string): unknown {
  // A reviver is slow, and few messages need one.
  if (!LONG_NUMBER_ID.test(text)) return JSON.parse(text);
  return json.parse(text, (key, value, { source }) =>
    ID_KEYS.includes(key) && typeof value === "number" && !Number.isSafeInteger(value) ? json.rawJSON(source) : value,
  );
}

export function isId(id: unknown): id is Id {
  return id === null || typeof id === "string" || typeof id === "number" || json.isRawJSON(id);
}

export function isSameId(a: unknown, b: unknown): boolean {
  return json.isRawJSON(a) && json.isRawJSON(b) ? a.rawJSON === b.rawJSON : a === b;
}

/** Finds the id of an oversized request in its head and tail. Clients put the id either before `params` or last. */
export function findId(headAndTail: Buffer): Id {
  const field = String.raw`"id"\s*:\s*(-?\d+|"[\w .:/-]*")`;
  const text = headAndTail.toString();
  const found = new RegExp(`^[^{]*\\{[^{]*?${field}`).exec(text) ?? new RegExp(`${field}[^{}]*\\}\\s*$`).exec(text);
  if (!found?.[1]) return null;
  return found[1].startsWith('"') ? found[1].slice(1, -1) : json.rawJSON(String(BigInt(found[1])));
}
