import type { Style } from "../text/styles.ts";

export const GROUPS = ["shell", "web", "workflow"] as const;
export type GroupName = (typeof GROUPS)[number];

/** What the command line chose. Every folder is an absolute, real path. */
export interface Settings {
  roots: [string, ...string[]];
  allowRead: string[];
  deny: string[];
  readOnly: boolean;
  allowUnread: boolean;
  stateless: boolean;
  style: Style;
  maxOutputBytes: number;
  /** How many lines a read with no `limit` gives. */
  lineLimit: number;
  outlineOver: number | undefined;
  index: boolean;
  diff: boolean;
  stateDir: string;
  groups: GroupName[];
  allowHosts: string[];
  searchUrl: string | undefined;
  skills: string[];
  /** Commands by agent type. */
  agents: Map<string, string>;
  /** Folders by scheme. */
  mounts: Map<string, string>;
}
