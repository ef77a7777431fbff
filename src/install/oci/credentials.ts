// Finds the sign-in for an OCI repository: in the CLI configuration, or where `docker login` and its like leave one.
import { join, resolve } from "node:path";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, fail } from "../../base/diagnostic.js";
import { parseUrl } from "../../base/http/url.js";
import { readIfPresent, type Environment } from "../../config/files.js";
import { entriesField, fieldOf, isRecord, parseJson, textField } from "../../config/json.js";
import { homeOf } from "../../config/user/cli-config.js";
import {
  findSetting,
  settingsIn,
  settingsUnder,
  textSetting,
  textsSetting,
  type Setting,
} from "../../config/user/settings-syntax.js";
import type { Installation } from "../installation.js";

export type OciCredentials = Readonly<{
  username?: string;
  password?: string;
  accessToken?: string;
  refreshToken?: string;
}>;

/** `prefix` is a host, or a host and the start of a repository's name. An empty one covers all. */
type Entry = OciCredentials & Readonly<{ prefix: string; helper?: string }>;

function configured({ name, value, refuse }: Setting): Entry {
  const text = (setting: string): string | undefined => textSetting(settingsIn(value), setting);
  const entry = {
    prefix: name,
    username: text("username"),
    password: text("password"),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    helper: text("docker_credentials_helper"),
  };
  const ways = [entry.username ?? entry.password, entry.accessToken ?? entry.refreshToken, entry.helper];
  return ways.filter((way) => way !== undefined).length === 1
    ? entry
    : refuse("oci_credentials takes one of: a username and password, tokens, or docker_credentials_helper");
}

function usualFiles(env: Environment): string[] {
  const home = homeOf(env);
  const first = process.platform === "linux" ? env.XDG_RUNTIME_DIR : join(home, ".config");
  const folders = [...(first ? [first] : []), env.XDG_CONFIG_HOME || join(home, ".config")];
  const docker = join(env.DOCKER_CONFIG || join(home, ".docker"), "config.json");
  return [...folders.map((folder) => join(folder, "containers", "auth.json")), docker, join(home, ".dockercfg")];
}

function entriesInFile(path: string): Entry[] {
  const data = parseJson(readIfPresent(path)?.trim() || "{}");
  if (!isRecord(data)) fail("invalid-cli-config", "Invalid OCI credentials", `${path} is not a JSON object.`);
  // Docker once named a registry by a whole URL.
  const prefixOf = (key: string): string => (key.includes("://") ? (parseUrl(key)?.host ?? key) : key);
  const logins = entriesField(data, "auths").flatMap(([key, login]): Entry[] => {
    const refreshToken = textField(login, "identitytoken");
    const [username, password] = Buffer.from(textField(login, "auth") ?? "", "base64")
      .toString()
      .split(/:(.*)/s);
    return username || refreshToken ? [{ prefix: prefixOf(key), username, password, refreshToken }] : [];
  });
  const helpers = [...entriesField(data, "credHelpers"), ["", fieldOf(data, "credsStore")] as const];
  return [
    ...logins,
    ...helpers.flatMap(([key, helper]) =>
      helper && typeof helper === "string" ? { prefix: prefixOf(key), helper } : [],
    ),
  ];
}

function allEntries({ dir, env, cliConfig }: Installation): Entry[] {
  const defaults = settingsUnder(cliConfig.oci, "oci_default_credentials");
  const helper = textSetting(defaults, "docker_credentials_helper");
  const named = findSetting(defaults, "docker_style_config_files");
  const files = named ? textsSetting(defaults, named.name).map((path) => resolve(dir, path)) : usualFiles(env);
  return [
    ...settingsUnder(cliConfig.oci, "oci_credentials").map(configured),
    ...(helper ? [{ prefix: "", helper }] : []),
    ...(textSetting(defaults, "discover_ambient_credentials") === "false" ? [] : files.flatMap(entriesInFile)),
  ];
}

/** What the helper prints is never shown, since it may hold the secret. */
async function askHelper(name: string, host: string, { env, signal }: Installation): Promise<OciCredentials> {
  const program = `docker-credential-${name}`;
  const refuse = (why: string): never =>
    fail("sign-in-failed", "Credentials helper failed", `${program} gave no credentials for ${host}: ${why}.`);
  if (!/^[\w.-]+$/.test(name)) refuse("that is no name of a program");
  const running = promisify(execFile)(program, ["get"], { env, signal });
  running.child.stdin?.on("error", () => undefined).end(`https://${host}`);
  const { stdout } = await running.catch((error: unknown) => {
    if (textField(error, "stdout")?.includes("credentials not found")) return { stdout: "{}" };
    return refuse(codeOf(error) === "ENOENT" ? "it is not on the PATH" : "it ended with an error");
  });
  const answer = parseJson(stdout) ?? refuse("its answer is not JSON");
  const [username, password] = [textField(answer, "Username"), textField(answer, "Secret")];
  return username === "<token>" ? { refreshToken: password } : { username, password };
}

/** The entry that names most of the repository wins, and of equal ones the first. Empty when there is none. */
export async function ociCredentials(host: string, name: string, installation: Installation): Promise<OciCredentials> {
  const [best] = allEntries(installation)
    .filter(({ prefix }) => prefix === "" || `${host}/${name}/`.startsWith(`${prefix}/`))
    .sort((a, b) => b.prefix.length - a.prefix.length);
  return best?.helper ? askHelper(best.helper, host, installation) : (best ?? {});
}
