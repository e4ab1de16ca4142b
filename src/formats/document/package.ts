import { posix } from "node:path";
import { type ZipEntry, zipEntries, zipMember } from "../archive/zip.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import { type Consume, parseXml, type XmlElement } from "../xml.ts";

export interface Relation {
  /** The last word of its type: "slide", "styles". */
  type: string;
  /** A part's name, or an address outside the package. */
  target: string;
}

/** The name of the part that `reference`, a relative URL in the part `from`, leads to. */
export function resolvePart(from: string, reference: string): string {
  const path = reference.replaceAll("\\", "/").replace(/#.*/, "");
  return posix.resolve("/", posix.dirname(from), path).slice(1);
}

/** Office ignores the case of part names, and writers differ on whether they are percent-encoded. */
function keyOf(name: string): string {
  const decoded = name.replace(/(%[0-9a-f]{2})+/gi, (escapes) =>
    Buffer.from(escapes.replaceAll("%", ""), "hex").toString(),
  );
  return decoded.normalize("NFC").toLowerCase();
}

/** The parts of a document that is a zip. Together, those that are read must keep within the limit for one document. */
export class Package {
  /** Whether the text names a picture, which can be read as a member. */
  namesPictures = false;
  readonly #entries: Map<string, ZipEntry>;
  #unpackedBytes = 0;

  constructor(readonly job: Job) {
    this.#entries = new Map(zipEntries(job).map((entry) => [keyOf(entry.name), entry]));
  }

  has(name: string): boolean {
    return this.#entries.has(keyOf(name));
  }

  /** Refuses at once what would pass the limit only after much of it had been converted. */
  requireRoomFor(names: string[]): void {
    const size = names.reduce((sum, name) => sum + (this.#entries.get(keyOf(name))?.size ?? 0), this.#unpackedBytes);
    requireDocumentSize(`Unpacked, ${this.job.shown}`, size);
  }

  bytes(name: string): Buffer {
    const entry = this.#entries.get(keyOf(name));
    if (!entry) throw new Error(`its part ${name} is missing`);
    this.requireRoomFor([name]);
    this.#unpackedBytes += entry.size;
    return zipMember(this.job, entry);
  }

  xml(name: string, consume?: Consume): XmlElement {
    return parseXml(this.bytes(name), name, consume);
  }

  optionalXml(name: string | undefined, consume?: Consume): XmlElement | undefined {
    return name !== undefined && this.has(name) ? this.xml(name, consume) : undefined;
  }

  /** The member that holds a picture. */
  picture(name: string | undefined): string | undefined {
    const member = name && this.#entries.get(keyOf(name))?.name;
    this.namesPictures ||= !!member;
    return member;
  }
}

/** A part of an Office package, and the parts and addresses that it refers to. */
export class Part {
  readonly #relations = new Map<string, Relation>();

  constructor(
    readonly files: Package,
    readonly name: string,
  ) {
    const list = files.optionalXml(posix.join(posix.dirname(name), "_rels", `${posix.basename(name)}.rels`));
    for (const { attributes } of list?.children() ?? []) {
      const { Id = "", Type = "", Target = "", TargetMode } = attributes;
      const target = TargetMode === "External" ? Target : resolvePart(name, Target);
      this.#relations.set(Id, { type: posix.basename(Type), target });
    }
  }

  target(id: string | undefined): string | undefined {
    return this.#relations.get(id ?? "")?.target;
  }

  /** The parts of a type that are there. */
  related(type: string): string[] {
    const relations = [...this.#relations.values()].filter((relation) => relation.type === type);
    return relations.map(({ target }) => target).filter((target) => this.files.has(target));
  }

  /** The first of them, or else the one with the name that Office gives it. */
  companion(type: string): string {
    return this.related(type)[0] ?? resolvePart(this.name, `${type}.xml`);
  }
}
