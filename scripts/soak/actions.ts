// Draws what tools, commands and outside programs do. Names are few, so that they keep meeting on the same paths.
import { createHash } from "node:crypto";
import type { Manifest } from "./project.ts";

const NAMES = ["a", "b", "c", "d.txt", "e.log", "é f"];

export class Dice {
  #throws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return (
      createHash("sha256")
        .update(`${this.seed} ${this.#throws++}`)
        .digest()
        .readUInt32LE() % limit
    );
  }

  pick<T>(items: T[]): T {
    return items[this.below(items.length)] as T;
  }
}

/** Paths of each kind, as of the start of the round. By the time of their use, they may be something else. */
function draw(dice: Dice, files: Manifest): Record<"file" | "other" | "folder" | "any" | "fresh" | "text", string> {
  const paths = Object.keys(files).filter((path) => path.split("/").every((name) => NAMES.includes(name)));
  const of = (type: string): string[] => paths.filter((path) => files[path]?.startsWith(type));
  const some = (type: string): string => dice.pick(of(type).length > 0 ? of(type) : NAMES);
  const parent = dice.pick([".", ...of("folder").filter((path) => path.split("/").length < 3)]);
  const fresh = [parent, ...Array.from({ length: 1 + dice.below(2) }, () => dice.pick(NAMES))].join("/");
  // Some texts come again, as equal contents are stored once.
  const text = `text ${dice.below(dice.pick([3, 1e6]))}`;
  return { file: some("file"), other: some("file"), folder: some("folder"), any: some(""), fresh, text };
}

export function toolCall(dice: Dice, files: Manifest): [tool: string, args: object] {
  const { file, other, folder, any, fresh, text } = draw(dice, files);
  const patch = (...lines: string[]): object => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
  return dice.pick<[string, object]>([
    ["write_file", { file_path: fresh, content: `${text}\nend\n` }],
    ["write_file", { file_path: fresh, content: `${text}\r\nend` }],
    ["write_file", { file_path: file, content: `${text}\nend\n` }],
    ["edit_file", { file_path: file, command: "insert", insert_line: 0, new_str: text }],
    ["edit_file", { file_path: file, old_str: "end", new_str: `${text}\nend`, replace_all: true }],
    ["edit_file", { file_path: file, command: "undo_edit" }],
    ["move_file", { file_path: any, destination: fresh }],
    ["move_file", { file_path: folder, destination: fresh }],
    ["delete_file", { file_path: any }],
    ["delete_file", { file_path: folder, recursive: true }],
    ["apply_patch", patch(`*** Add File: ${fresh}`, `+${text}`, "+end", `*** Delete File: ${file}`)],
    ["apply_patch", patch(`*** Update File: ${other}`, `*** Move to: ${fresh}`, "@@", `+${text}`, " end")],
    ["changes", { action: "undo", who: dice.pick(["me", "agents", "all"]), force: dice.below(4) === 0 }],
  ]);
}

/** Symlinks lead only to names beside them, so no script can leave the project. */
export function script(dice: Dice, files: Manifest): string {
  const line = (): string => {
    const { file, other, folder, any, fresh, text } = draw(dice, files);
    const parent = `mkdir -p '${fresh.replace(/\/[^/]*$/, "")}'`;
    return dice.pick([
      `${parent}; printf '${text}\\nend\\n' > '${fresh}'`,
      `${parent}; printf '\\357\\273\\277${text}\\r\\nend\\r\\n' > '${fresh}'`,
      `${parent}; printf '\\000\\377\\376${text}' > '${fresh}'`,
      `echo ${text} >> '${file}'`,
      `true > '${file}'`,
      `cp -p '${file}' saved && echo ${text} >> saved; mv -f saved '${file}' || rm -f saved`,
      `touch -r '${file}' stamp && printf ${dice.below(10)} 1<> '${file}' && touch -r stamp '${file}'; rm -f stamp`,
      `chmod ${dice.pick(["u+x", "go-rx", "go+r", "g+w"])} '${any}'`,
      `find '${file}' -prune -type f -exec chmod a-w,u+x {} +`,
      `mkdir -p '${fresh}'`,
      `${parent}; ln -s '${dice.pick(NAMES)}' '${fresh}'`,
      `${parent}; mv -f '${any}' '${fresh}'`,
      `mv -f '${file}' '${other}'`,
      `rm -rf '${dice.pick([file, folder, any])}'`,
      `rm -f '${file}'; mkdir '${file}' && echo ${text} > '${file}/a'`,
      `rm -rf '${any}'; ln -s '${dice.pick(NAMES)}' '${any}'`,
      `rm -rf '${any}'; echo ${text} > '${any}'`,
    ]);
  };
  return `{ ${Array.from({ length: 1 + dice.below(3) }, line).join("; ")}; } > /dev/null 2>&1 || true`;
}
