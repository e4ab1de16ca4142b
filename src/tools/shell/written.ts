import type { Written } from "../../shell/jobs.ts";

/** A summary line, then what the command wrote. */
export function withWritten(summary: string, { artifact, output, stderr }: Written): string {
  const first = artifact ? `${summary} | all output at ${artifact}` : summary;
  return [first, output, stderr && `The end of stderr:\n${stderr}`].filter(Boolean).join("\n");
}
