import type { Style } from "../text/styles.ts";

export const GROUPS = ["shell", "web", "lsp", "workflow"] as const;
export type GroupName = (typeof GROUPS)[number];

/** What the command line chose. Every folder is an absolute, real path. */
export interface Settings {
  /** The first root never changes. The others follow the host's roots, if `followHostRoots` is set. */
  roots: [string, ...string[]];
  /** True when the user named no root, so that an MCP host may add its own. */
  followHostRoots: boolean;
  allowRead: string[];
  deny: string[];
  allowPath: string[];
  /** Where filewright was started, and so where a relative path in those patterns may start. */
  workingDirectory: string;
  readOnly: boolean;
  /** Each change is put to the caller before it is written. */
  approve: boolean;
  allowUnread: boolean;
  stateless: boolean;
  style: Style;
  maxOutputBytes: number;
  /** The budget of a result over MCP. By default it is smaller, since hosts cut a result at 40,000 characters. */
  maxModelBytes: number;
  /** How many lines a read with no `limit` gives. */
  lineLimit: number;
  outlineOver: number | undefined;
  index: boolean;
  /** The process ends after one call, so it uses a stored index but builds none, and watches nothing. */
  singleCall?: boolean;
  diff: boolean;
  logFile: string | undefined;
  stateDir: string;
  historyFolder: string;
  /** Without it, steps are held in memory. */
  keepsHistory: boolean;
  groups: GroupName[];
  /** The only tools to offer. If this is empty, all are offered. */
  tools: string[];
  allowHosts: string[];
  searchUrl: string | undefined;
  /** The commands of language servers, by file extension. */
  lspCommands: Map<string, string>;
  skills: string[];
  /** Commands by agent type. */
  agents: Map<string, string>;
  /** Folders by scheme. */
  mounts: Map<string, string>;
  /** Commands by server name. */
  mcpServers: Map<string, string>;
  visionUrl: string | undefined;
  visionModel: string | undefined;
}
