// Treats the keys of a JSON, YAML or TOML file as declarations.
import { ToolError } from "../../errors.ts";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { DataLanguage } from "../languages.ts";
import { singleSpaced } from "../names.ts";
import { SourceLines } from "../parse/source-lines.ts";
import { type Declaration, MAX_VALUE_LENGTH, type Structure } from "../structure/structure.ts";
import { type DataFile, formatOf, type Key, readDataFile } from "./format.ts";

/** An outline shows as many whole levels as have this many keys, and always the first. */
const MAX_OUTLINED_KEYS = 150;

/** So many keys are declared whatever a filter says, for a misspelt name to be compared with. */
const FIRST_KEYS = 10_000;

export type KeyFilter = (declaration: Declaration) => boolean;

/** An item that is a plain value has no name to show. */
function isOutlined(key: Key): boolean {
  return !key.isItem || key.children.length > 0;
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

function declaredKeys({ keys, errors }: DataFile, lines: SourceLines, isWanted: KeyFilter): Declaration[] {
  const declarations: Declaration[] = [];
  const headOf = ({ start, end, value }: Key): Span =>
    lines.trimEnd({ start, end: Math.min(end, lines.lineSpanAt(start).end, (value?.start ?? end) + MAX_VALUE_LENGTH) });
  const add = (key: Key, scope: string, levelsShown: number): void => {
    const { start, end } = key;
    const name = scope + singleSpaced(key.name);
    const signature = levelsShown > 0 && isOutlined(key) ? [headOf(key)] : [];
    const nextError = errors[partitionPoint(errors, (error) => error.start <= start)];
    const isEndUncertain = key.isEndUncertain || (nextError !== undefined && nextError.start <= end);
    const each: Declaration = {
      start,
      end,
      name,
      parts: [name],
      kind: "key",
      signature,
      nameStart: start,
      isEndUncertain,
      key,
    };
    if (declarations.length < FIRST_KEYS || isWanted(each)) declarations.push(each);
    for (const child of key.children) add(child, `${name}.`, levelsShown - 1);
  };
  const depth = outlinedDepth(keys);
  for (const key of keys) add(key, "", depth);
  return declarations;
}

export async function structureOfData(
  language: DataLanguage,
  text: string,
  isWanted: KeyFilter = () => true,
): Promise<Structure> {
  const format = await formatOf(language);
  const lines = new SourceLines(text);
  try {
    const file = readDataFile(format, text);
    const [error] = file.errors;
    const unparsed = error && {
      line: lines.lineAt(Math.min(error.start, text.length - 1)),
      isCertain: !file.isTemplate,
    };
    const comments = file.comments ?? format.commentsIn(text);
    return { lines, declarations: declaredKeys(file, lines, isWanted), comments, unparsed, data: file };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new ToolError("too_large", `The ${language} is nested too deeply to parse. Use grep and line ranges.`);
  }
}
