import * as v from "valibot";
import { ToolError, UsageError } from "../../errors.ts";
import { read } from "../../read/read.ts";
import { firstBytes } from "../../text/characters.ts";
import { serviceUrl, tokenFrom } from "../../web/web-config.ts";
import type { VisionEndpoint } from "../../workflow/vision.ts";
import type { Settings } from "../../workspace/settings.ts";
import { regionArgument, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

/** Reads the options of `inspect_image`, if there are any. Throws a `UsageError` for an invalid value. */
export function visionEndpointFrom({ visionUrl, visionModel }: Settings): VisionEndpoint | undefined {
  if (visionUrl === undefined && visionModel === undefined) return undefined;
  if (!visionUrl || !visionModel) throw new UsageError("inspect_image needs both --vision-url and --vision-model.");
  const key = tokenFrom("FILEWRIGHT_VISION_KEY");
  // Otherwise every shell command, agent and MCP server would inherit it.
  delete process.env.FILEWRIGHT_VISION_KEY;
  return { base: serviceUrl("--vision-url", visionUrl, "http://localhost:11434/v1"), model: visionModel, key };
}

export function inspectImageTool(endpoint: VisionEndpoint) {
  return defineTool({
    name: "inspect_image",
    description: "Ask a vision model about an image, and get its answer as text. Use it if you cannot see images.",
    schema: v.strictObject({ file_path: string(), question: string(), region: regionArgument }),
    readOnly: true,
    openWorld: () => true,
    order: () => "independent",
    async run({ question, ...request }, call) {
      // The caller sees only the answer, so the session must not count the file as read.
      const unseen = { ...call, remember: () => {} };
      const { path, kind, images, notes } = await read(request, unseen);
      if (kind !== "image" || !images?.length) {
        const message = `${call.workspace.roots.show(path)} is not an image. Use read_file.`;
        throw new ToolError("unsupported", message, { path });
      }
      const { askAboutImages } = await import("../../workflow/vision.ts");
      const reply = await askAboutImages(endpoint, question, images, call.signal);
      const answer = firstBytes(reply.answer, call.budget);
      const cut = answer === reply.answer ? [] : ["The output budget cut the answer."];
      return { answer, notes: [...notes, ...reply.notes, ...cut] };
    },
    present: ({ answer }) => `${endpoint.model} answers:\n${answer}`,
  });
}
