// Where `login` keeps tokens: the stock engines' file, or the credentials helper that the CLI configuration names.
import { join } from "node:path";
import { fail } from "../../base/diagnostic.js";
import { readIfPresent, type Environment } from "../../config/files.js";
import { entriesField, fieldOf, isRecord, parseJson } from "../../config/json.js";
import { normalizeHost } from "../../config/sources/provider-source.js";
import { userConfigDir, type CliConfig } from "../../config/user/cli-config.js";
import { runHelper } from "../../config/user/credentials.js";
import { writePrivateFile } from "../../state/private-file.js";

export type TokenStore = Readonly<{
  /** For messages. */
  place: string;
  save(token: string): Promise<void>;
  /** False when it is known that there was none. */
  forget(): Promise<boolean>;
}>;

export function tokenStore(host: string, config: CliConfig, env: Environment): TokenStore {
  const path = join(userConfigDir(env), "credentials.tfrc.json");
  const read = (): Readonly<{ data: object; others: [string, unknown][]; hasHost: boolean }> => {
    const data = parseJson(readIfPresent(path)?.trim() || "{}");
    if (!isRecord(data) || !isRecord(fieldOf(data, "credentials") ?? {}))
      fail(
        "invalid-cli-config",
        "Invalid credentials file",
        `${path} is not a JSON object with an object in "credentials".`,
      );
    const all = entriesField(data, "credentials");
    const others = all.filter(([name]) => normalizeHost(name) !== host);
    return { data, others, hasHost: others.length < all.length };
  };
  const { hasHost } = read();
  if (!hasHost && config.tokens.has(host)) {
    const detail = `The token for ${host} is in a credentials block of the CLI configuration. Change or remove it there.`;
    fail("invalid-cli-config", "Credentials are configured by hand", detail);
  }
  const helper = config.credentialsHelper;
  if (!hasHost && helper) {
    return {
      place: `the credentials helper "${helper.name}"`,
      save: async (token) => void (await runHelper(helper, ["store", host], env, JSON.stringify({ token }))),
      forget: () => runHelper(helper, ["forget", host], env).then(() => true),
    };
  }
  // It is read again, since a login may wait for minutes.
  const write = (own: [string, unknown][]): Promise<void> => {
    const { data, others } = read();
    const credentials = Object.fromEntries([...others, ...own]);
    return writePrivateFile(path, JSON.stringify({ ...data, credentials }, null, 2));
  };
  return {
    place: path,
    save: (token) => write([[host, { token }]]),
    forget: async () => hasHost && write([]).then(() => true),
  };
}
