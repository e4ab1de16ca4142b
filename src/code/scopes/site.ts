// A node together with its place in the tree. tree-sitter finds a node's parent by walking down from the root each time,
// so the way down is kept here.
import type { Node } from "web-tree-sitter";
import { partitionPoint } from "../../text/line-map.ts";

export class Site {
  readonly type: string;
  readonly start: number;
  readonly end: number;
  /** The parent's type and the field that holds this node, as in `pair.key`. With no field, the type alone. */
  readonly slot: string;
  #computed: Map<unknown, unknown> | undefined;
  readonly #children: (Site | undefined)[] = [];

  constructor(
    readonly node: Node,
    /** The whole file. */
    readonly source: string,
    readonly parent?: Site,
    field?: string | null,
  ) {
    this.type = node.type;
    this.start = node.startIndex;
    this.end = node.endIndex;
    this.slot = field ? `${parent?.type}.${field}` : (parent?.type ?? "");
  }

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get root(): Site {
    return this.parent?.root ?? this;
  }

  /** Works something out once for this site, since many tokens under it may ask. */
  once<T>(compute: (site: Site) => T): T {
    this.#computed ??= new Map();
    return this.#computed.getOrInsertComputed(compute, () => compute(this)) as T;
  }

  /** The text of one of its fields. */
  textOf(field: string): string | undefined {
    const node = this.node.childForFieldName(field);
    return node ? this.source.slice(node.startIndex, node.endIndex) : undefined;
  }

  /** The child that holds the character at `index`. */
  childAt(index: number): Site | undefined {
    const { children } = this.node;
    const at = partitionPoint(children, ({ startIndex }) => startIndex <= index) - 1;
    const node = children[at];
    if (!node) return undefined;
    this.#children[at] ??= new Site(node, this.source, this, this.node.fieldNameForChild(at));
    return index < this.#children[at].end ? this.#children[at] : undefined;
  }

  /** The nearest site above this one that has one of the types. */
  above(...types: string[]): Site | undefined {
    let site = this.parent;
    while (site && !types.includes(site.type)) site = site.parent;
    return site;
  }
}
