// TEMPORARY: use limitedTo in turns.ts, which wraps p-limit so that a waiting call can be cancelled.
import { limitedTo, type WhenFree } from "../turns.ts";

export class Semaphore {
  readonly run: WhenFree;

  constructor(count: number) {
    this.run = limitedTo(count);
  }
}
