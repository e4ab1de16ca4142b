import { ToolError } from "../errors.ts";
import { reviseBytes } from "../files/revision.ts";
import type { Kind, Resource } from "../formats/format.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

/** What an address leads to. */
export interface Located {
  resource: Resource;
  /** What followed the resource's name: a selector, a member or a query. */
  suffix: string;
  /** Set when the bytes are UTF-8 text that has been converted already, such as an article or a listing. */
  kind?: Kind;
  /** What that text was converted from. */
  original?: ByteSource;
  notes: string[];
}

/** Serves `NAME://…` to the one read path, which adds formats, selectors, paging and the budget. */
export interface Scheme {
  name: string;
  /** Whether reading it may wait on the network, so that no other call should wait for it. */
  remote?: boolean;
  open(address: string, call: Call): Promise<Located>;
}

/** Makes bytes that are no file's into something that the read path can read. */
export function resourceOf(path: string, name: string, bytes: Buffer): Resource {
  return { path, name, bytes: memorySource(bytes), revision: reviseBytes(bytes).revision };
}

export const WEB_SCHEMES: string[] = ["http", "https", "issue", "pr"];

/** The schemes that are on, by name. */
export const schemesOf: (workspace: Workspace) => Map<string, Scheme> = perWorkspace(() => new Map());

export function schemeNamed(name: string, workspace: Workspace): Scheme {
  const schemes = schemesOf(workspace);
  const scheme = schemes.get(name);
  if (scheme) return scheme;
  const on = ["file", ...schemes.keys()];
  const hint = WEB_SCHEMES.includes(name) ? " It needs filewright started with --enable web." : "";
  const message = `${name}:// cannot be read here.${hint} These can: ${listed(on.map((each) => `${each}://`))}.`;
  throw new ToolError("unsupported", message, { schemes: on });
}
