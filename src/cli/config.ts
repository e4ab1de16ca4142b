import { UsageError } from "../errors.ts";

export async function configCommand(_args: string[], _workingDirectory: string): Promise<number> {
  throw new UsageError("config is not built yet.");
}
