import { UsageError } from "../errors.ts";
import { serviceUrl, tokenFrom } from "../web/web-config.ts";
import type { Settings } from "../workspace/settings.ts";

export interface VisionEndpoint {
  base: URL;
  model: string;
  key: string | undefined;
}

/** Reads the options of `inspect_image`, if there are any. Throws a `UsageError` for an invalid value. */
export function visionEndpointFrom({ visionUrl, visionModel }: Settings): VisionEndpoint | undefined {
  if (visionUrl === undefined && visionModel === undefined) return undefined;
  if (!visionUrl || !visionModel) throw new UsageError("inspect_image needs both --vision-url and --vision-model.");
  const key = tokenFrom("FILEWRIGHT_VISION_KEY");
  // Otherwise every shell command, agent and MCP server would inherit it.
  delete process.env.FILEWRIGHT_VISION_KEY;
  return { base: serviceUrl("--vision-url", visionUrl, "http://localhost:11434/v1"), model: visionModel, key };
}
