import { execFileSync } from "node:child_process";

/** Runs git in a scratch folder, untouched by the user's own settings, and returns what it prints. */
export function git(folder, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd: folder.root, env, encoding: "utf8", stdio: "pipe" });
}
