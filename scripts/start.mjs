import { ensureBuilt } from "./ensure-built.mjs";

ensureBuilt();
await import("../dist/client/launcher.js");
