// Treats the keys of a JSON, YAML or TOML file as declarations.
import { ToolError } from "../../errors.ts";
import { partitionPoint } from "../../text/line-map.ts";
import type { DataLanguage } from "../languages.ts";
import { singleSpaced } from "../names.ts";
import { SourceLines } from "../parse/source-lines.ts";
import { type Declaration, MAX_VALUE_LENGTH, type Structure } from "../structure/structure.ts";
import { type DataFile, formatOf, type Key, readDataFile } from "./format.ts";

/** An outline shows as many whole levels as have this many keys, and always the first. */
const MAX_OUTLINED_KEYS = 150;

/** An item that is a plain value has no name to show. */
function isOutlined({ isItem, children }: Key): boolean {
  return !isItem || children.length > 0;
}

function outlinedDepth(keys: Key[]): number {
  let [depth, count] = [0, 0];
  for (let level = keys; level.length > 0; level = level.flatMap(({ children }) => children)) {
    count += level.filter(isOutlined).length;
    if (count > MAX_OUTLINED_KEYS) break;
    depth++;
  }
  return Math.max(1, depth);
}

function declarationsOf({ keys, errors }: DataFile, lines: SourceLines): Declaration[] {
  const declarations: Declaration[] = [];
  const add = (key: Key, scope: string, levelsShown: number): void => {
    const { start, end, value } = key;
    const name = scope + singleSpaced(key.name);
    const shownEnd = Math.min(end, lines.lineSpanAt(start).end, (value?.start ?? end) + MAX_VALUE_LENGTH);
    const signature = levelsShown > 0 && isOutlined(key) ? [lines.trimEnd({ start, end: shownEnd })] : [];
    const nextError = errors[partitionPoint(errors, (error) => error.start <= start)];
    const isEndUncertain = key.isEndUncertain || (nextError !== undefined && nextError.start <= end);
    declarations.push({
      start,
      end,
      name,
      parts: [name],
      kind: "key",
      signature,
      nameStart: start,
      isEndUncertain,
      key,
    });
    for (const child of key.children) add(child, `${name}.`, levelsShown - 1);
  };
  const depth = outlinedDepth(keys);
  for (const key of keys) add(key, "", depth);
  return declarations;
}

export async function structureOfData(language: DataLanguage, text: string): Promise<Structure> {
  const format = await formatOf(language);
  const lines = new SourceLines(text);
  try {
    const file = readDataFile(format, text);
    const [error] = file.errors;
    const unparsed = error && {
      line: lines.lineAt(Math.min(error.start, text.length - 1)),
      isCertain: !file.isTemplate,
    };
    return {
      lines,
      declarations: declarationsOf(file, lines),
      comments: format.commentsIn(text),
      unparsed,
      data: file,
    };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new ToolError("too_large", `The ${language} is nested too deeply to parse. Use grep and line ranges.`);
  }
}
