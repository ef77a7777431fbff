import { join } from "node:path";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, fail } from "../../base/diagnostic.js";
import { namesIn, type Environment } from "../files.js";
import { isRecord, parseJson, textField } from "../json.js";
import { normalizeHost } from "../sources/provider-source.js";
import { userConfigDir, type CliConfig } from "./cli-config.js";

const PREFIX = "TF_TOKEN_";
const HELPER_FAILED = "Credentials helper failed";

type CredentialsHelper = NonNullable<CliConfig["credentialsHelper"]>;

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

/** Gives what the helper prints, which is never shown, since it may hold the token. */
export async function runHelper(
  helper: CredentialsHelper,
  words: readonly string[],
  env: Environment,
  input = "",
): Promise<string> {
  const program = findHelper(helper.name, env);
  const running = promisify(execFile)(program, [...helper.args, ...words], { env });
  // A helper that reads its input would otherwise wait for ever.
  running.child.stdin?.on("error", () => undefined).end(input);
  const { stdout } = await running.catch((error) => {
    // One that is given a token may repeat it.
    const why = (!input && textField(error, "stderr")) || (codeOf(error) ?? "");
    return fail("sign-in-failed", HELPER_FAILED, `${program} could not ${words[0]} the token. ${why}`.trim());
  });
  return stdout;
}

/** The API token for a host: from `TF_TOKEN_`, then the CLI configuration, then its credentials helper. */
export async function tokenFor(host: string, config: CliConfig, env: Environment): Promise<string | undefined> {
  const name = normalizeHost(host) ?? host;
  const token = tokenFromEnvironment(name, env) ?? config.tokens.get(name);
  const helper = config.credentialsHelper;
  if (token !== undefined || !helper) return token;
  const answer = parseJson(await runHelper(helper, ["get", name], env));
  if (isRecord(answer)) return textField(answer, "token");
  return fail("sign-in-failed", HELPER_FAILED, `The answer of the helper "${helper.name}" is not a JSON object.`);
}
