// Packs what publishing to npm needs: a small main package, and one optional package for each platform's binary.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "./build.ts";
import { CLIENT_FOLDER } from "./build-client.ts";

const { name, version, description, license, type, engines, exports } = JSON.parse(
  readFileSync(join(project, "package.json"), "utf8"),
);

/** `files` gives the source of each path in the package. */
function pack(manifest: object, files: Record<string, string>, destination: string): void {
  mkdirSync(destination, { recursive: true });
  const folder = mkdtempSync(join(destination, "package-"));
  try {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...manifest, version, license }, null, 2)}\n`);
    for (const [path, source] of Object.entries({ ...files, LICENSE: join(project, "LICENSE") }))
      cpSync(source, join(folder, path), { recursive: true });
    execFileSync("npm", ["pack", "--pack-destination", destination, "--loglevel=error"], {
      cwd: folder,
      stdio: ["ignore", "ignore", 2],
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** npm installs only the package whose `os`, `cpu` and `libc` fit. `findBinary` in src/client looks for it by name. */
export function packPlatform(target: string, binary: string, licences: string, destination: string): void {
  const [os, cpu, libc = "glibc"] = target.split("-");
  const manifest = {
    name: `${name}-${target}`,
    description: `The ${name} binary for ${target}.`,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? [libc] : undefined,
    // Yarn would otherwise leave the binary inside a zip, where it cannot be run.
    preferUnplugged: true,
  };
  pack(manifest, { [os === "win32" ? `${name}.exe` : name]: binary, "LICENSES.txt": licences }, destination);
}

/** The main package has no install script, so it also works where those are turned off. */
export function packMain(targets: string[], licences: string, destination: string): void {
  const optionalDependencies = Object.fromEntries(targets.map((target) => [`${name}-${target}`, version]));
  const bin = { [name]: "dist/client/launcher.js" };
  const files = {
    "dist/client": CLIENT_FOLDER,
    docs: join(project, "docs"),
    "README.md": join(project, "README.md"),
    "LICENSES.txt": licences,
  };
  pack({ name, description, type, engines, bin, exports, optionalDependencies }, files, destination);
}
