// An npm registry on loopback, Verdaccio. It has no uplink, so it serves only what is published to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** The last release that runs on Node 20. It is installed when needed, to keep it out of every build's `npm ci`. */
export const VERDACCIO = "verdaccio@6.8.0";

const SERVE = `require("verdaccio").runServer("./config.yaml").then((server) =>
  server.listen(0, "127.0.0.1", () => process.send(server.address().port)));
  process.on("disconnect", () => process.exit());`;

export interface Registry extends Disposable {
  /** Environment variables that point npm at this registry alone, with an empty cache. */
  environment: Record<string, string>;
}

/** Starts the Verdaccio that is installed in `folder`. */
export async function startRegistry(folder: string): Promise<Registry> {
  const config = {
    storage: "./storage",
    max_body_size: "200mb",
    uplinks: {},
    packages: { "**": { access: "$all", publish: "$all" } },
    web: { enable: false },
    log: { type: "stderr", level: "fatal" },
  };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
  const server = spawn("node", ["--eval", SERVE], {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const [port] = await Promise.race([once(server, "message"), once(server, "exit").then(() => [])]);
  if (!port) throw new Error("Verdaccio did not start.");
  const userconfig = join(folder, "npmrc");
  // npm refuses to publish without a token, although this registry asks for none.
  writeFileSync(userconfig, `//127.0.0.1:${port}/:_authToken=none\naudit=false\nupdate-notifier=false\n`);
  return {
    environment: {
      npm_config_registry: `http://127.0.0.1:${port}/`,
      npm_config_userconfig: userconfig,
      npm_config_cache: join(folder, "cache"),
      npm_config_noproxy: "127.0.0.1",
    },
    [Symbol.dispose]: () => server.kill(),
  };
}
