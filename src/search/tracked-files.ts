// TEMPORARY: use TrackedFiles, withoutTracked in repositories.ts
export { TrackedFiles, withoutTracked } from "./repositories.ts";
