import { join } from "node:path";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, fail } from "../base/diagnostic.js";
import { userConfigDir, type CliConfig } from "./cli-config.js";
import { namesIn, type Environment } from "./files.js";
import { isRecord, parseJson, textField } from "./json.js";
import { normalizeHost } from "./provider-source.js";

const PREFIX = "TF_TOKEN_";

function tokenFromEnvironment(host: string, env: Environment): string | undefined {
  const hostOf = (name: string): string | undefined =>
    normalizeHost(name.slice(PREFIX.length).replaceAll("__", "-").replaceAll("_", "."));
  return Object.entries(env).findLast(
    ([name, token]) => token && name.startsWith(PREFIX) && hostOf(name) === host,
  )?.[1];
}

function findHelper(name: string, env: Environment): string {
  const plugins = join(userConfigDir(env), "plugins");
  const program = `terraform-credentials-${name}`;
  for (const dir of [plugins, ...namesIn(plugins).map((platform) => join(plugins, platform))]) {
    const found = namesIn(dir).findLast((file) => file.replace(/(_v\d.*|\.exe)$/, "") === program);
    if (found) return join(dir, found);
  }
  return fail(
    "sign-in-failed",
    "Credentials helper not found",
    `The CLI configuration names ${program}, which is not in ${plugins}.`,
  );
}

/** What the helper prints is never shown, since it holds the token. */
async function askHelper(program: string, args: readonly string[], env: Environment): Promise<string | undefined> {
  const refuse = (why: string): never =>
    fail("sign-in-failed", "Credentials helper failed", `${program} gave no token. ${why}`.trim());
  const running = promisify(execFile)(program, args, { env });
  // A helper that reads its input would otherwise wait for ever.
  running.child.stdin?.end();
  const { stdout } = await running.catch((error) => refuse(textField(error, "stderr") || (codeOf(error) ?? "")));
  const answer = parseJson(stdout);
  return isRecord(answer) ? textField(answer, "token") : refuse("Its answer is not a JSON object.");
}

/** The API token for a host: from `TF_TOKEN_`, then the CLI configuration, then its credentials helper. */
export async function tokenFor(host: string, config: CliConfig, env: Environment): Promise<string | undefined> {
  const name = normalizeHost(host) ?? host;
  const token = tokenFromEnvironment(name, env) ?? config.tokens.get(name);
  const helper = config.credentialsHelper;
  if (token !== undefined || !helper) return token;
  return askHelper(findHelper(helper.name, env), [...helper.args, "get", name], env);
}
