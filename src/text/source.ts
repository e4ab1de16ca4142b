/** Bytes that can be read at any position, whether they are in memory or in a file of any size. */
export interface ByteSource {
  readonly size: number;
  /** All the bytes, when they are in memory. */
  readonly whole?: Buffer;
  /** Reads `length` bytes, or fewer at the end. A source that has to copy them uses `scratch`, if it is given. */
  read(position: number, length: number, scratch?: Buffer): Buffer;
}

export function memorySource(bytes: Uint8Array): ByteSource {
  const whole = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return { size: whole.length, whole, read: (position, length) => whole.subarray(position, position + length) };
}
