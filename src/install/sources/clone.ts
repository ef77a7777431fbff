// Fetches a module with git or with Mercurial.
import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, fail } from "../../base/diagnostic.js";
import { textField } from "../../config/json.js";
import { holdsCredentials, withoutCredentials } from "../../config/sources/module-source.js";
import type { InstallOptions } from "../installation.js";

const FAILED = "Git failed";

/** Set when rewild runs inside a git hook, where they would send the commands to the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR)$/;

type Repository = Readonly<{ url: string; ref: string | null; depth: string | null; key: string | null }>;

/** Runs a program that fetches a module. `summary` heads its failure. */
async function runProgram(
  program: string,
  args: readonly string[],
  summary: string,
  { dir, env, signal }: Pick<InstallOptions, "dir" | "env" | "signal">,
): Promise<void> {
  await promisify(execFile)(program, args, { cwd: dir, env, signal, maxBuffer: 64 << 20 }).catch((error) => {
    if (codeOf(error) === "ENOENT")
      fail("install-failed", summary, `This source needs the program ${program}, which is not on the PATH.`);
    const said = signal?.aborted ? "It was interrupted." : (textField(error, "stderr") ?? "").trim();
    fail("install-failed", summary, `${program} ${args[0]} did not succeed.\n${withoutCredentials(said)}`);
  });
}

/** Nothing that git could take for an option, or would quote in pieces that hide a password from us, gets through. */
function parseRepository(address: string): Repository {
  const [url = "", query = ""] = address.split(/\?(.*)/s);
  // Any scheme will do, for remote helpers and `insteadOf`. One helper takes a region: codecommit::eu-west-1://NAME.
  if (!/^[a-z][a-z\d+.-]*(?:::[a-z][\w-]*)?:\/\/[^-]/i.test(url)) {
    fail("install-failed", FAILED, "A repository's address is a URL, such as https://example.com/infra.git.");
  }
  if ((url.startsWith("http") && !URL.canParse(url)) || url.includes("\0")) {
    fail("install-failed", FAILED, "The address is not a valid URL. A password in it must be percent-encoded.");
  }
  // A key is in base64, whose "+" is no space.
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  const [ref, depth] = [parameters.get("ref"), parameters.get("depth")];
  if (/^-|\p{Cc}/u.test(ref ?? "") || !/^\d*$/.test(depth ?? ""))
    fail("install-failed", FAILED, "The source's ref or depth is not valid.");
  return { url, ref, depth, key: parameters.get("sshkey") };
}

/** Clones into `target`, whose parent is a private directory. The query takes `ref`, `depth` and `sshkey`. */
export async function cloneRepository(address: string, target: string, options: InstallOptions): Promise<void> {
  const { url, ref, depth, key } = parseRepository(address);
  const env = Object.fromEntries(Object.entries(options.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  if (key) {
    env.REWILD_SSH_KEY = join(dirname(target), "key");
    writeFileSync(env.REWILD_SSH_KEY, Buffer.from(key, "base64"), { mode: 0o600 });
    env.GIT_SSH_COMMAND = `${env.GIT_SSH_COMMAND ?? "ssh"} -i "$REWILD_SSH_KEY"`;
  }
  const git = (dir: string, ...args: string[]): Promise<void> =>
    runProgram("git", args, FAILED, { ...options, dir, env });

  const shallow = depth && depth !== "0" ? [`--depth=${depth}`] : [];
  await git(dirname(target), "clone", "--quiet", ...shallow, "--", url, target);
  if (ref) {
    // A shallow clone, or a ref that is on no branch, has to be fetched by name.
    await git(target, "checkout", "--quiet", ref, "--").catch(async () => {
      await git(target, "fetch", "--quiet", ...shallow, "--", "origin", ref.replace(/^\+/, ""));
      await git(target, "checkout", "--quiet", "FETCH_HEAD", "--");
    });
  }
  await git(target, "submodule", "update", "--quiet", "--init", "--recursive", ...shallow);
  // Git records the URL whole, for the repository and for each submodule with a relative address.
  if (holdsCredentials(url)) chmodSync(join(target, ".git"), 0o700);
}

/** The query takes `rev`. */
export async function cloneMercurial(address: string, target: string, options: InstallOptions): Promise<void> {
  const [url = "", query = ""] = address.split(/\?(.*)/s);
  if (!/^(?:https?|ssh|file):\/\/[^-]/.test(url) || !URL.canParse(url) || /\p{Cc}|%00/u.test(address))
    fail("install-failed", "Mercurial failed", "A repository's address is a URL, such as https://example.com/infra.");
  const revision = new URLSearchParams(query).get("rev");
  const args = ["clone", "--noninteractive", ...(revision ? [`--updaterev=${revision}`] : []), "--", url, target];
  await runProgram("hg", args, "Mercurial failed", { ...options, dir: dirname(target) });
}
