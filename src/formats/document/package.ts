// The zip that holds an Office, OpenDocument or EPUB document, and the links between its parts.
import { posix } from "node:path";
import { type ZipEntry, zipEntries, zipMember } from "../archive/zip.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import { type ElementHandler, parseXml, type XmlElement } from "../xml.ts";

interface Relationship {
  /** The last segment of its type URI, such as "slide" or "styles". */
  type: string;
  /** A part's name, or an address outside the package. */
  target: string;
}

/** Resolves `reference`, a relative URL in the part `from`, to a part name. */
export function resolvePart(from: string, reference: string): string {
  const path = reference.replaceAll("\\", "/").replace(/#.*/, "");
  return posix.resolve("/", posix.dirname(from), path).slice(1);
}

/** Office ignores the case of part names, and writers differ on whether they are percent-encoded. */
function partKey(name: string): string {
  const decoded = name.replace(/(%[0-9a-f]{2})+/gi, (escapes) =>
    Buffer.from(escapes.replaceAll("%", ""), "hex").toString(),
  );
  return decoded.normalize("NFC").toLowerCase();
}

/** A zipped document. Its files are called parts, and the parts that are read share one size limit. */
export class Package {
  /** Whether the converted text refers to a picture, in which case a note explains how to read it. */
  namesPictures = false;
  /** The same, for an embedded object. */
  namesObjects = false;
  hasTrackedChanges = false;
  readonly #entries: Map<string, ZipEntry>;
  #unpackedBytes = 0;

  constructor(readonly job: Job) {
    this.#entries = new Map(zipEntries(job).map((entry) => [partKey(entry.name), entry]));
  }

  has(name: string): boolean {
    return this.#entries.has(partKey(name));
  }

  get names(): string[] {
    return [...this.#entries.values()].map(({ name }) => name);
  }

  /** Throws if these parts would exceed the size limit, before any time is spent converting them. */
  requireRoomFor(names: string[]): void {
    const size = names.reduce((sum, name) => sum + (this.#entries.get(partKey(name))?.size ?? 0), this.#unpackedBytes);
    requireDocumentSize(`Unpacked, ${this.job.shown}`, size);
  }

  bytes(name: string): Buffer {
    const entry = this.#entries.get(partKey(name));
    if (!entry) throw new Error(`its part ${name} is missing`);
    this.requireRoomFor([name]);
    this.#unpackedBytes += entry.size;
    return zipMember(this.job, entry);
  }

  xml(name: string, consume?: ElementHandler): XmlElement {
    return parseXml(this.bytes(name), name, consume);
  }

  optionalXml(name: string | undefined, consume?: ElementHandler): XmlElement | undefined {
    return name !== undefined && this.has(name) ? this.xml(name, consume) : undefined;
  }

  /** Returns the archive member that holds a picture, and records that the text refers to one. */
  picture(name: string | undefined): string | undefined {
    const member = name && this.#entries.get(partKey(name))?.name;
    this.namesPictures ||= !!member;
    return member;
  }

  /** Returns what stands in the text for an object that is not shown. One that is only linked has no member. */
  embeddedObject(name: string | undefined): string {
    const member = name && this.#entries.get(partKey(name))?.name;
    this.namesObjects ||= !!member;
    return member ? `[Embedded object: ${member}]` : `[Linked object${name ? `: ${name}` : ""}]`;
  }
}

/** A part of an Office package, and the parts and addresses that it refers to. */
export class OfficePart {
  readonly #relations = new Map<string, Relationship>();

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

  /** Returns the related parts of this type that exist in the package. */
  related(type: string): string[] {
    const relations = [...this.#relations.values()].filter((relation) => relation.type === type);
    return relations.map(({ target }) => target).filter((target) => this.files.has(target));
  }

  /** Returns the first related part of this type, or else the default name that Office gives it. */
  companion(type: string): string {
    return this.related(type)[0] ?? resolvePart(this.name, `${type}.xml`);
  }
}
