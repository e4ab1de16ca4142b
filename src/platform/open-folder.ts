// TEMPORARY: in search/index/file-table.ts, call `check(file, tryStat(file.path))` for each file, and delete this file.
export class OpenFolder implements Disposable {
  constructor(readonly path: string) {}
  holds = (_name: string, _known: object): boolean => false;
  [Symbol.dispose](): void {}
}
