import { describe, expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { toStrictJsonSchema } from "openai/lib/transform";
import { everyToolOptions } from "../../scripts/tool-reference.ts";
import { scratch } from "../support/scratch.ts";
import { connect, run } from "../support/server.ts";

const modules = join(import.meta.dir, "../../node_modules");
const OPTIONS = { "the default tools": () => [], "every tool": () => everyToolOptions(scratch().root) };

function definitions(format, options = [], folder = scratch()) {
  const { status, stdout, stderr } = run(folder, ["tools", "--json", "--format", format, ...options]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

/** A schema and all that it holds, each with its depth. */
function nodesOf(schema, depth = 1) {
  const inner = [...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])];
  return [{ schema, depth }, ...inner.flatMap((each) => nodesOf(each, depth + 1))];
}

const PLAIN_KEYWORDS = ["type", "description", "enum", "items", "properties", "required"];

/** The strictest of the three providers' rules, where they have one of the same kind. */
function checkCommonRules(tools, schemaKey, keywords = PLAIN_KEYWORDS) {
  expect(tools.length).toBeLessThanOrEqual(128);
  expect(new Set(tools.map(({ name }) => name)).size).toBe(tools.length);
  for (const { name, description, [schemaKey]: root } of tools) {
    expect(name).toMatch(/^[a-zA-Z_][\w-]{0,63}$/);
    // OpenAI had this limit until 2025, and services that copy its API may still have it.
    expect(description).toMatch(/^.{1,1024}$/s);
    expect(root.type).toBe("object");
    for (const { schema, depth } of nodesOf(root)) {
      expect(depth).toBeLessThanOrEqual(10);
      expect(keywords).toEqual(expect.arrayContaining(Object.keys(schema)));
      const [type] = [schema.type].flat();
      expect(["string", "integer", "number", "boolean", "array", "object"]).toContain(type);
      expect("items" in schema).toBe(type === "array");
      const names = Object.keys(schema.properties ?? {});
      expect(names.length > 0).toBe(type === "object");
      for (const each of names) expect(each).toMatch(/^[a-zA-Z_]\w{0,63}$/);
      expect(names).toEqual(expect.arrayContaining(schema.required ?? []));
      if (schema.enum) expect(type).toBe("string");
      for (const choice of schema.enum ?? []) if (choice !== null) expect(choice).toMatch(/^[^"\n]+$/);
    }
  }
}

describe.each(Object.keys(OPTIONS))("with %s", (which) => {
  test("Anthropic and Gemini get what MCP lists, within their rules", async () => {
    const [folder, options] = [scratch(), OPTIONS[which]()];
    const server = connect(folder, options);
    const { instructions } = await server.call("initialize", { protocolVersion: "2025-11-25" });
    const listed = (await server.call("tools/list")).tools;
    const under = (key) =>
      listed.map(({ name, description, inputSchema }) => ({ name, description, [key]: inputSchema }));

    const anthropic = definitions("anthropic", options, folder);
    expect(anthropic).toEqual({ instructions, tools: under("input_schema") });
    checkCommonRules(anthropic.tools, "input_schema");
    const gemini = definitions("gemini", options, folder);
    expect(gemini).toEqual({ instructions, tools: [{ functionDeclarations: under("parametersJsonSchema") }] });
    checkCommonRules(gemini.tools[0].functionDeclarations, "parametersJsonSchema");
  });

  test("OpenAI's are valid in strict mode, and take null for just what is optional", () => {
    const options = OPTIONS[which]();
    const { tools } = definitions("openai", options);
    const plain = definitions("anthropic", options).tools;
    checkCommonRules(tools, "parameters", [...PLAIN_KEYWORDS, "additionalProperties"]);
    expect(tools).toMatchObject(
      plain.map(({ name, description }) => ({ type: "function", name, description, strict: true })),
    );
    for (const [index, { parameters }] of tools.entries()) {
      // The SDK throws on what strict mode refuses, and adds what it lacks.
      expect(toStrictJsonSchema(parameters)).toEqual(parameters);
      const schemas = nodesOf(parameters).map(({ schema }) => schema);
      const originals = nodesOf(plain[index].input_schema).map(({ schema }) => schema);
      const names = schemas.flatMap(({ properties = {} }) => Object.keys(properties));
      const choices = schemas.flatMap((schema) => schema.enum ?? []);
      expect(names.length).toBeLessThanOrEqual(5000);
      // Past 250 values in one enum, a further limit would apply.
      expect(choices.length).toBeLessThanOrEqual(250);
      expect([...names, ...choices].join("").length).toBeLessThanOrEqual(120_000);
      for (const [at, { properties, required, additionalProperties }] of schemas.entries()) {
        if (!properties) continue;
        expect([required, additionalProperties]).toEqual([Object.keys(originals[at].properties), false]);
        for (const [name, { type, enum: values }] of Object.entries(originals[at].properties)) {
          const isRequired = originals[at].required?.includes(name);
          expect(properties[name].type).toEqual(isRequired ? type : [type, "null"]);
          expect(properties[name].enum).toEqual(isRequired || !values ? values : [...values, null]);
        }
      }
    }
  });
});

test("tsc takes the output as each SDK's tools, with no cast", () => {
  const options = everyToolOptions(scratch().root);
  const tools = (format) => JSON.stringify(definitions(format, options).tools);
  const folder = scratch({
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, module: "nodenext", noEmit: true, skipLibCheck: true, types: [] },
    }),
    "host.mts": `import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
new Anthropic().messages.create({ model: "m", max_tokens: 1, messages: [], tools: ${tools("anthropic")} });
new OpenAI().responses.create({ model: "m", input: "", tools: ${tools("openai")} });
new GoogleGenAI({}).models.generateContent({ model: "m", contents: "", config: { tools: ${tools("gemini")} } });
// @ts-expect-error: this shows that the SDKs' types were found
new OpenAI().responses.create({ model: "m", input: "", tools: ${tools("gemini")} });
`,
  });
  symlinkSync(modules, folder.path("node_modules"));
  const { status, stdout } = spawnSync("node", [join(modules, "typescript/bin/tsc")], {
    cwd: folder.root,
    encoding: "utf8",
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("tools --json follows the options, and refuses a wrong format", () => {
  const folder = scratch({ "sub/a": "" });
  const names = (options) => definitions("openai", options).tools.map(({ name }) => name);
  expect(JSON.parse(run(folder, ["tools", "--json"]).stdout)).toEqual(definitions("anthropic", [], folder));
  expect(names(["--tools", "grep,glob"])).toEqual(["grep", "glob"]);
  expect(names(["grep"])).toEqual(["grep"]);
  expect(names(["--read-only"])).not.toContain("edit_file");
  expect(definitions("openai", ["--style", "plain"]).tools[0].description).not.toContain("^I");
  expect(definitions("gemini", ["--root", "sub"], folder).instructions).toContain(`start at ${folder.path("sub")}.`);
  for (const [args, message] of [
    [["--json", "--format", "claude"], '--format takes anthropic, openai, gemini, not "claude"'],
    [["--format", "openai"], "without --json"],
  ])
    expect(run(folder, ["tools", ...args])).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
});
