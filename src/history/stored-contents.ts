// The contents of files in the history: compressed, and stored once by hash for all projects. A content has its row from
// when something first names it, and its data only once all of that is stored.
import { ToolError } from "../errors.ts";
import { type FileEntry, PIECE_BYTES, piecesOf, sizeOf } from "../files/entry.ts";
import { orNothing } from "../files/lookup.ts";
import { reviseHash } from "../files/revision.ts";
import { createHasher } from "../platform/hash.ts";
import { compress, decompress } from "../platform/zstd.ts";
import type { Database } from "./database.ts";

/** The details of this error mark it, so that a diff can go on without the file. */
export function lostContent(): ToolError {
  return new ToolError("nothing_to_undo", "Its stored content is damaged or gone.", { lost: true });
}

export function isLostContent(error: unknown): boolean {
  return error instanceof ToolError && error.details.lost === true;
}

function hashOf({ fullRevision }: FileEntry): Buffer {
  return Buffer.from(fullRevision.slice("sha256:".length), "hex");
}

/** The compressed pieces of a file that is in memory. Make them before a transaction, which holds other processes up. */
export function pack(file: FileEntry): Buffer[] {
  return [...piecesOf(file)].map(compress);
}

export function totalSize(pieces: Buffer[]): number {
  return pieces.reduce((sum, { length }) => sum + length, 0);
}

export class StoredContents {
  constructor(private readonly database: Database) {}

  idIfStored(file: FileEntry): number | undefined {
    const sql = "SELECT id FROM contents WHERE hash = ? AND data IS NOT NULL";
    return this.database.get<{ id: number }>(sql, hashOf(file))?.id;
  }

  /** The id by which a row names this content. Call it in the transaction that writes that row, or a sweep may come between. */
  idOf(file: FileEntry, data: Buffer | null = null): number {
    const { database } = this;
    const hash = hashOf(file);
    const id = database.get<{ id: number }>("SELECT id FROM contents WHERE hash = ?", hash)?.id;
    if (!id) return database.run("INSERT INTO contents (hash, size, data) VALUES (?, ?, ?)", hash, sizeOf(file), data);
    if (data) database.run("UPDATE contents SET data = ? WHERE id = ? AND data IS NULL", data, id);
    return id;
  }

  /** As `idOf`, and stores what `pack` has made. */
  put(file: FileEntry, [first, ...later]: Buffer[]): number {
    const id = this.idOf(file, first);
    for (const [index, data] of later.entries())
      this.database.run("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?)", id, index + 1, data);
    return id;
  }

  /**
   * Stores a content that a row names already, and that is not in memory. Before each piece, it yields the bytes that it
   * needs room for. It stores nothing usable if the file is no longer what its hash says.
   */
  *stream(file: FileEntry): Generator<number> {
    const sql = "INSERT OR REPLACE INTO pieces SELECT id, ?, ? FROM contents WHERE hash = ? AND data IS NULL";
    const hasher = createHasher("sha256");
    let [first, position]: [Buffer | undefined, number] = [undefined, 0];
    for (const piece of piecesOf(file)) {
      const data = compress(piece);
      hasher.update(piece);
      yield data.length + (first?.length ?? 0);
      if (position > 0) this.database.run(sql, position, data, hashOf(file));
      first ??= data;
      position++;
    }
    if (hasher.digest("hex") === hashOf(file).toString("hex")) this.database.transaction(() => this.idOf(file, first));
  }

  /** See `FileEntry.wasSecret`. */
  setSecret(file: FileEntry, wasSecret: boolean): void {
    this.database.run(
      "UPDATE contents SET was_secret = ?1 WHERE hash = ?2 AND was_secret != ?1",
      Number(wasSecret),
      hashOf(file),
    );
  }

  /** The file with this content. It is `stored` unless the content was not kept. */
  fileOf(id: number | null, mode: number | undefined): FileEntry {
    const sql =
      "SELECT lower(hex(hash)) AS hash, size, was_secret, data IS NOT NULL AS isKept FROM contents WHERE id = ?";
    // A row that damage has taken is not the same as a content that was never kept, so it gets a hash that nothing has.
    const missing = { hash: id === null ? "" : `${id}`.padEnd(64, "f"), size: 0, was_secret: 0, isKept: 0 };
    const { hash, size, was_secret, isKept } = this.database.get<typeof missing>(sql, id) ?? missing;
    const stored = isKept ? { size, pieces: () => this.#pieces(hash, size) } : undefined;
    return { type: "file", bytes: undefined, stored, mode, wasSecret: !!was_secret, ...reviseHash(hash) };
  }

  /** The id of a content whose hash starts with these digits. */
  find(digits: string): number | undefined {
    const [low, high] = ["0", "f"].map((digit) => Buffer.from(digits.padEnd(64, digit), "hex")) as [Buffer, Buffer];
    return this.database.get<{ id: number }>("SELECT id FROM contents WHERE hash BETWEEN ? AND ? LIMIT 1", low, high)
      ?.id;
  }

  /** Deletes the contents that no step and no copy names. */
  sweep(): void {
    this.database.exec(`
      DELETE FROM contents WHERE id IN (
        SELECT id FROM contents INDEXED BY contents_by_hash
        EXCEPT SELECT before_value FROM parts WHERE before_type = 'file'
        EXCEPT SELECT after_value FROM parts WHERE after_type = 'file'
        EXCEPT SELECT value FROM files WHERE type = 'file');
      DELETE FROM pieces WHERE content NOT IN (SELECT id FROM contents)`);
  }

  /** Throws unless the pieces add up to the hash. A damaged content is dropped, so that it is stored again when next seen. */
  *#pieces(digest: string, size: number): Generator<Buffer> {
    const { database } = this;
    const [hash, hasher] = [Buffer.from(digest, "hex"), createHasher("sha256")];
    const later = "SELECT pieces.data FROM pieces JOIN contents ON id = content WHERE hash = ? AND position = ?";
    for (let position = 0; ; position++) {
      const row =
        position === 0
          ? database.get<{ data: Uint8Array }>("SELECT data FROM contents WHERE hash = ?", hash)
          : database.get<{ data: Uint8Array }>(later, hash, position);
      const piece = row && orNothing(() => decompress(row.data));
      if (!piece) break;
      hasher.update(piece);
      const isLast = (position + 1) * PIECE_BYTES >= size;
      if (isLast && hasher.digest("hex") !== digest) break;
      yield piece;
      if (isLast) return;
    }
    orNothing(() => database.run("UPDATE contents SET data = NULL WHERE hash = ?", hash));
    throw lostContent();
  }
}
