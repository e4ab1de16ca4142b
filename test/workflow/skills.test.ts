import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const skillFile = (description, body = "Do it.") => `---\nname: any\ndescription: ${description}\n---\n\n${body}\n`;

function withSkills(files, ...args) {
  const skills = scratch(files);
  const { server } = serve({}, ["--enable", "workflow", "--skills", skills.root, ...args]);
  const described = async () =>
    (await server.call("tools/list")).tools.find(({ name }) => name === "skill").description;
  return { skills, server, described, load: (skill, args) => server.call("skill", { skill, args }) };
}

test("skills are described, and load with their arguments taken literally", async () => {
  const { skills, described, load } = withSkills({
    "fix/SKILL.md": skillFile(">\n  Mend a bug,\n  with a test.", "Fix $ARGUMENTS.\n---\nTest $ARGUMENTS."),
    "plain/SKILL.md": skillFile("'Plain: one'"),
    "README.md": "",
    "no-skill/a": "",
  });
  expect(await described()).toEndWith("\n- fix: Mend a bug, with a test.\n- plain: Plain: one");
  expect(await load("fix", "$& $$ $ARGUMENTS")).toEqual({
    name: "fix",
    description: "Mend a bug, with a test.",
    folder: skills.path("fix"),
    content: "Fix $& $$ $ARGUMENTS.\n---\nTest $& $$ $ARGUMENTS.",
    notes: [],
  });
  expect((await load("/fix")).content).toBe("Fix .\n---\nTest .");
  expect((await load("plain", "now")).content).toBe("Do it.\n\nARGUMENTS: now");
});

test("a file as people save it loads like a clean one", async () => {
  const clean = skillFile("Use when: été");
  const windows = `\ufeff${clean.replaceAll("\n", "\r\n")}`;
  const variants = {
    clean,
    windows,
    wide: Buffer.from(windows, "utf16le"),
    spaced: `\n${clean.replaceAll("---", "--- ")}`,
  };
  const { load } = withSkills(
    Object.fromEntries(Object.entries(variants).map(([name, text]) => [`${name}/SKILL.md`, text])),
  );
  for (const name of Object.keys(variants)) {
    expect(await load(name)).toMatchObject({ description: "Use when: été", content: "Do it.", notes: [] });
  }
});

test("a broken skill is named and hides no other; an unknown name lists the known ones", async () => {
  const { server, described, load } = withSkills({
    "good/SKILL.md": skillFile("Fine"),
    "bad-yaml/SKILL.md": skillFile("[open"),
    "bare/SKILL.md": "# No front matter\n",
    "mute/SKILL.md": "---\n---\nNo description\n",
    "odd/SKILL.md/a": "",
  });
  expect(await described()).toMatch(/bad-yaml, bare, mute, odd.*\n- good: Fine$/);
  const { content, notes } = await load("good");
  expect([content, notes.join("\n")]).toEqual([
    "Do it.",
    expect.stringMatching(/bad-yaml.*YAML.*bare.*mute.*description.*odd/s),
  ]);
  expect((await server.fail("skill", { skill: "bare" })).code).toBe("unreadable");
  for (const skill of ["god", "../good", "constructor"]) {
    expect(await server.fail("skill", { skill })).toMatchObject({ code: "not_found", skills: ["good"] });
  }
});

test("skill:// reads the files beside a skill and nothing else", async () => {
  const { server } = withSkills(
    { "a/SKILL.md": skillFile("First"), "a/ref/x.md": "1\n2\n", "a/k.key": "", secret: "" },
    ...["--deny", "*.key"],
  );
  const read = async (file_path) => (await server.call("read_file", { file_path, style: "raw" })).content;
  expect(await read("skill://a/ref/x.md:2")).toBe("2\n");
  expect(await read("skill://")).toBe("skill://a/\tFirst\n");
  expect(await read("skill://a")).toBe("skill://a/SKILL.md\nskill://a/ref/\nskill://a/ref/x.md\n");
  expect(await read("skill://a:2+1")).toBe("skill://a/ref/\n");
  const refused = { "skill://a/../secret": "outside_roots", "skill://../a": "not_found", "skill://a/k.key": "denied" };
  for (const [file_path, code] of Object.entries(refused)) {
    expect((await server.fail("read_file", { file_path })).code).toBe(code);
  }
});

test("the first folder wins a name, links are followed, and changes are seen", async () => {
  const other = scratch({ "a/SKILL.md": skillFile("Second"), "store/b/SKILL.md": skillFile("Linked") });
  const { skills, load } = withSkills({ "a/SKILL.md": skillFile("First") }, "--skills", other.root);
  expect((await load("a")).description).toBe("First");
  symlinkSync(other.path("store/b"), skills.path("b"));
  skills.write("a/SKILL.md", skillFile("Edited"));
  expect([(await load("a")).description, (await load("b")).description]).toEqual(["Edited", "Linked"]);
});

test("long instructions stop at the budget", async () => {
  const { server } = withSkills({ "a/SKILL.md": skillFile("Long", "€".repeat(100)) });
  expect(await server.call("skill", { skill: "a", max_output_bytes: 10 })).toMatchObject({
    content: "€€€",
    truncated: true,
    notes: [expect.stringContaining("skill://a/SKILL.md")],
  });
});

test.each([
  [20, "\n- skill-119: word word"],
  [300, "\n- skill-101\n"],
])("the description of %i skills stays under 2,048 characters", async (count, kept) => {
  const files = Array.from({ length: count }, (_, index) => [
    `skill-${100 + index}/SKILL.md`,
    skillFile("word ".repeat(200)),
  ]);
  const description = await withSkills(Object.fromEntries(files)).described();
  expect(description.length).toBeLessThan(2048);
  expect(description).toContain(kept);
  expect(description).toContain("read_file skill:// has it whole");
});

test("unquoted brackets in argument-hint are forgiven", async () => {
  const { load } = withSkills({ "a/SKILL.md": skillFile("Review.\nargument-hint: [number] [priority]") });
  expect((await load("a")).description).toBe("Review.");
});

test("a skill with disable-model-invocation is neither listed nor loaded", async () => {
  const { server, described, load } = withSkills({
    "deploy/SKILL.md": skillFile("Ship it.\ndisable-model-invocation: true"),
    "fix/SKILL.md": skillFile("Mend it.\ndisable-model-invocation: false"),
  });
  expect(await described()).not.toContain("deploy");
  expect((await server.call("read_file", { file_path: "skill://" })).content).not.toContain("deploy");
  expect(await server.fail("skill", { skill: "deploy" })).toMatchObject({ code: "not_found", skills: ["fix"] });
  expect((await server.fail("read_file", { file_path: "skill://deploy/SKILL.md" })).code).toBe("not_found");
  expect((await load("fix")).content).toBe("Do it.");
});
