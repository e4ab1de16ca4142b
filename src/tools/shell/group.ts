import { artifactScheme } from "../../shell/artifacts.ts";
import type { Group } from "../tool.ts";
import { bash } from "./bash.ts";
import { jobs } from "./jobs.ts";

export function group(): Group {
  return { tools: [bash, jobs], schemes: [artifactScheme] };
}
