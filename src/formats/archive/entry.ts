export interface Entry {
  /** With no leading `./` or `/`, and no closing `/`. */
  name: string;
  type: "file" | "folder" | "link" | "special";
  /** Unpacked. */
  size: number;
  /** Where a link leads, from the top of the archive. */
  target?: string;
  encrypted?: boolean;
}

export function plainName(name: string): string {
  return name.replace(/^(\.?\/)+|^\.$/, "").replace(/\/$/, "");
}
