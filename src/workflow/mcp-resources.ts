// Serves `mcp://`: the resources of the `--mcp` servers, for the read path.
import { posix } from "node:path";
import { type Client, ProtocolError, type ReadResourceResult, type RequestOptions } from "@modelcontextprotocol/client";
import { ToolError } from "../errors.ts";
import { type Located, resourceOf } from "../read/schemes.ts";
import { clip } from "../text/characters.ts";
import { listed, quoted } from "../text/wording.ts";
import { splitSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { McpServer } from "./mcp-server.ts";
import { generatedText } from "./mount.ts";

const DESCRIPTION_CHARACTERS = 200;

const mcpServersOf = perWorkspace((workspace) => {
  const commands = [...workspace.settings.mcpServers];
  return new Map(commands.map(([name, command]) => [name, new McpServer(name, command, workspace)]));
});

/** For a list that a server need not have, or that is only a help. */
function noneIfRefused(error: unknown): undefined {
  if (error instanceof ProtocolError) return undefined;
  throw error;
}

async function listResources(client: Client, options: RequestOptions, prefix: string): Promise<string> {
  const { resources } = await client.listResources(undefined, options);
  const templates = (await client.listResourceTemplates(undefined, options).catch(noneIfRefused))?.resourceTemplates;
  const entries = [...resources, ...(templates ?? []).map((template) => ({ ...template, uri: template.uriTemplate }))];
  const lines = entries.map(({ uri, name, mimeType, description = "" }) => {
    const fields = [prefix + uri, name, mimeType, clip(description, DESCRIPTION_CHARACTERS)];
    return `${fields.filter(Boolean).join(" | ").replace(/\s+/g, " ")}\n`;
  });
  return lines.join("");
}

/** A URI may itself end like a selector, as `urn:note:7` does. So where it might, the server's list decides. */
async function splitUri(client: Client, options: RequestOptions, rest: string): Promise<[uri: string, suffix: string]> {
  const bySyntax = splitSelector(rest);
  if (!bySyntax[1] && rest.indexOf(":") === rest.lastIndexOf(":")) return bySyntax;
  const { resources = [] } = (await client.listResources(undefined, options).catch(noneIfRefused)) ?? {};
  const [longest] = resources
    .map(({ uri }) => uri)
    .filter((uri) => `${rest}:`.startsWith(`${uri}:`))
    .sort((a, b) => b.length - a.length);
  return longest ? [longest, rest.slice(longest.length)] : bySyntax;
}

function locateContents({ contents }: ReadResourceResult, prefix: string, uri: string, suffix: string): Located {
  const [only] = contents;
  if (!only || contents.length > 1) {
    const parts = contents.map(
      (part) => `==> ${prefix}${part.uri} <==\n${"text" in part ? part.text : "[binary; read this address alone]"}\n`,
    );
    return generatedText(prefix + uri, suffix, "document", parts.join(""));
  }
  const [bytes, encoding] = "text" in only ? [Buffer.from(only.text), "utf-8"] : [Buffer.from(only.blob, "base64")];
  return { resource: { ...resourceOf(prefix + uri, posix.basename(uri), bytes), encoding }, suffix, notes: [] };
}

export function openMcpAddress(address: string, { workspace, signal }: Call): Located | Promise<Located> {
  const servers = mcpServersOf(workspace);
  const [, name = "", rest = ""] = /^mcp:\/\/([^/:]*)\/?(.*)$/is.exec(address) ?? [];
  const addresses = [...servers.keys()].map((each) => `mcp://${each}/`);
  if (!name) return generatedText("mcp://", rest, "directory", `${addresses.join("\n")}\n`);
  const server = servers.get(name);
  if (!server) throw new ToolError("not_found", `No --mcp server is named ${quoted(name)}. Read ${listed(addresses)}.`);
  const prefix = `mcp://${name}/`;
  return server.use(async (client, options) => {
    if (!splitSelector(rest)[0])
      return generatedText(prefix, rest, "directory", await listResources(client, options, prefix));
    const [uri, suffix] = await splitUri(client, options, rest);
    return locateContents(await client.readResource({ uri }, options), prefix, uri, suffix);
  }, signal);
}
