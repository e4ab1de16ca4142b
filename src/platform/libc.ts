// Calls C library functions through Bun's or Deno's foreign function interface (FFI).
import { constants } from "node:os";
import { isDeno } from "./runtime.ts";
import { system } from "./system.ts";

type CType = "i32" | "u32" | "i64" | "buffer" | "pointer";
type Signature = readonly [parameters: readonly CType[], result: CType];
type ErrorName = keyof typeof constants.errno;
type CFunction = (...args: (number | bigint | Uint8Array | Uint32Array | null)[]) => number;

interface Ffi {
  open(library: string, signatures: Record<string, Signature>): Record<string, CFunction>;
  readInt(pointer: unknown): number;
  bufferAt(address: bigint, length: number): ArrayBuffer;
}

declare const Deno: {
  dlopen(library: string, symbols: object): { symbols: Record<string, CFunction> };
  UnsafePointer: { create(address: bigint): unknown };
  UnsafePointerView: new (pointer: unknown) => { getInt32(): number; getArrayBuffer(length: number): ArrayBuffer };
};

function mapSignatures<T>(signatures: Record<string, Signature>, to: (signature: Signature) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(signatures).map(([name, signature]) => [name, to(signature)]));
}

function denoFfi(): Ffi {
  const declare = ([parameters, result]: Signature): object => ({ parameters, result });
  return {
    open: (library, signatures) => Deno.dlopen(library, mapSignatures(signatures, declare)).symbols,
    readInt: (pointer) => new Deno.UnsafePointerView(pointer).getInt32(),
    bufferAt: (address, length) =>
      new Deno.UnsafePointerView(Deno.UnsafePointer.create(address)).getArrayBuffer(length),
  };
}

function bunFfi(): Ffi {
  const ffi = process.getBuiltinModule("bun:ffi") as typeof import("bun:ffi");
  const declare = ([args, returns]: Signature): import("bun:ffi").FFIFunction => ({ args, returns });
  return {
    open: (library, signatures) => ffi.dlopen(library, mapSignatures(signatures, declare)).symbols as never,
    readInt: (pointer) => ffi.read.i32(pointer as import("bun:ffi").Pointer),
    bufferAt: (address, length) => ffi.toArrayBuffer(Number(address) as import("bun:ffi").Pointer, 0, length),
  };
}

export type Libc<Name extends string> = Record<Name, CFunction> & {
  /** Whether the last call set this error. Ask immediately, since any other system call may overwrite it. */
  failedWith(error: ErrorName): boolean;
  /** The memory at an address, which stays the caller's to free. */
  bufferAt: Ffi["bufferAt"];
};

function bind<Name extends string>(signatures: Record<Name, Signature>): Libc<Name> | undefined {
  if (!system.libc) return undefined;
  const { file, errnoLocation } = system.libc;
  try {
    const { open, readInt, bufferAt } = isDeno ? denoFfi() : bunFfi();
    const symbols = open(file, { ...signatures, [errnoLocation]: [[], "pointer"] });
    const errno = symbols[errnoLocation]?.();
    const failedWith = (error: ErrorName): boolean => readInt(errno) === constants.errno[error];
    return { ...(symbols as Record<Name, CFunction>), failedWith, bufferAt };
  } catch {
    return undefined;
  }
}

/**
 * Returns a getter for the named C functions, which binds them on first use. It gives undefined unless the system
 * offers what they are used for, and its C library has them. An `i64` result arrives as a bigint.
 */
export function bindLibc<Name extends string>(
  signatures: Record<Name, Signature>,
  isOffered = true,
): () => Libc<Name> | undefined {
  let bound: { libc: Libc<Name> | undefined } | undefined;
  return () => {
    bound ??= { libc: isOffered ? bind(signatures) : undefined };
    return bound.libc;
  };
}

export function cString(text: string): Uint8Array {
  return Buffer.from(`${text}\0`);
}
