// What `filewright doctor` reports.
import { toToolError, UsageError } from "../../errors.ts";

export interface DoctorCheck {
  name: string;
  /** `off` is for what is not in use. Only `failed` makes the command fail. */
  status: "ok" | "off" | "warning" | "failed";
  /** If something is wrong, it ends with the next step. */
  message: string;
}

export type Diagnosis = Omit<DoctorCheck, "name">;

function diagnosis(status: DoctorCheck["status"]): (message: string) => Diagnosis {
  return (message) => ({ status, message });
}

export const [ok, off, warning, failed] = [
  diagnosis("ok"),
  diagnosis("off"),
  diagnosis("warning"),
  diagnosis("failed"),
];

export function messageOf(error: unknown): string {
  return (error instanceof UsageError ? error : toToolError(error)).message;
}

/** A check that throws has failed, and the others still run. */
export async function check(name: string, find: () => Diagnosis[] | Promise<Diagnosis[]>): Promise<DoctorCheck[]> {
  try {
    return (await find()).map((each) => ({ name, ...each }));
  } catch (error) {
    return [{ name, ...failed(messageOf(error)) }];
  }
}
