// Asks a model that can see about pictures, through OpenAI's chat completions API, which most model servers offer.

import * as v from "valibot";
import { ToolError } from "../errors.ts";
import type { Image } from "../formats/format.ts";
import { quoted } from "../text/wording.ts";
import { isSuccess, parseJsonResponse, postJson, statusError } from "../web/http/download.ts";
import type { HttpResponse } from "../web/http/request.ts";
import { displayUrl, joinUrl } from "../web/urls.ts";

export interface VisionEndpoint {
  base: URL;
  model: string;
  key: string | undefined;
}

/** Longer than other limits, because a local server may first have to load the model. */
const TIMEOUT_MS = 120_000;

const COMPLETION = v.object({
  choices: v.looseTuple([
    v.object({
      message: v.object({ content: v.nullish(v.string()), refusal: v.nullish(v.string()) }),
      finish_reason: v.nullish(v.string()),
    }),
  ]),
});

async function requestCompletion(
  { base, key }: VisionEndpoint,
  json: object,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const url = joinUrl(base, "chat/completions");
  const headers = { accept: "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const tooSlow = `${displayUrl(url)} did not answer within ${TIMEOUT_MS / 1000} s. Try again, or a smaller model.`;
  const response = await postJson(url, { signal, headers, json, timeoutMs: TIMEOUT_MS, tooSlow });
  if (isSuccess(response)) return response;
  // An error may quote the key, and the caller must not see it.
  const bytes = key ? Buffer.from(response.bytes.toString().replaceAll(key, "[key]")) : response.bytes;
  const { message, details } = statusError({ ...response, bytes }, endpointAdvice(response));
  // Even a 404 is the endpoint's failure. `not_found` would say that the picture is missing.
  throw new ToolError("network", message, details);
}

function endpointAdvice({ status, location }: HttpResponse): string | undefined {
  if (location !== undefined) return "Redirects are not followed. Give the final address as --vision-url.";
  if (status === 401 || status === 403) return "Check FILEWRIGHT_VISION_KEY.";
  if (status === 429 || status >= 500) return undefined;
  return "Check --vision-url, and that --vision-model names a model there that takes images.";
}

export async function askAboutImages(
  endpoint: VisionEndpoint,
  question: string,
  images: Image[],
  signal: AbortSignal,
): Promise<{ answer: string; notes: string[] }> {
  const content = [
    { type: "text", text: question },
    ...images.map(({ mime_type, data }) => ({
      type: "image_url",
      image_url: { url: `data:${mime_type};base64,${data}` },
    })),
  ];
  const request = { model: endpoint.model, messages: [{ role: "user", content }] };
  const response = await requestCompletion(endpoint, request, signal);
  const nextStep = "--vision-url is the base of an OpenAI-compatible API, such as http://localhost:11434/v1.";
  const [{ message, finish_reason }] = parseJsonResponse(response, COMPLETION, nextStep).choices;
  if (!message.content) {
    const reason = quoted(message.refusal ?? finish_reason ?? "");
    throw new ToolError("network", `${endpoint.model} gave no answer, with the reason ${reason}. Ask in other words.`);
  }
  return {
    answer: message.content,
    notes: finish_reason === "length" ? ["The model's token limit cut the answer."] : [],
  };
}
