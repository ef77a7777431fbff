// Which cluster, and as whom: kubeconfig files or the pod's own account, then the settings over them.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { isIPv6 } from "node:net";
import type { Cluster, KubeConfig, User } from "@kubernetes/client-node";
import { trustedAuthorities } from "../../base/http/authorities.js";
import { proxyFor } from "../../base/http/proxy.js";
import { fieldOf, isRecord, listField, textField } from "../../config/json.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile, type Calls } from "../remote.js";
import { invalidSettings, type Settings } from "../settings.js";

export type Sdk = typeof import("@kubernetes/client-node");
/** The SDK does not know a kubeconfig's `tokenFile`. */
type Account = User & Readonly<{ tokenFile?: string }>;
type Choice = Readonly<{ cluster?: Cluster; user?: Account }>;
type ConfigFile = Pick<KubeConfig, "currentContext" | "contexts" | "clusters"> & Readonly<{ users: Account[] }>;

const ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount";

function ofPod(settings: Settings, { env }: BackendContext): Choice {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) settings.invalid("in_cluster_config", "is set, but this is not a pod");
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { name: "pod", server, caFile: `${ACCOUNT_DIR}/ca.crt`, skipTLSVerify: false },
    user: { name: "pod", tokenFile: `${ACCOUNT_DIR}/token` },
  };
}

/** A command with a folder in its name is found from `dir`. */
function execFrom(dir: string, exec: unknown): unknown {
  const command = textField(exec, "command");
  return isRecord(exec) && command && /[/\\]/.test(command) ? { ...exec, command: resolve(dir, command) } : exec;
}

function readConfigFile(sdk: Sdk, path: string): ConfigFile {
  const file = new sdk.KubeConfig();
  let written: readonly unknown[];
  try {
    file.loadFromFile(path, { onInvalidEntry: "filter" });
    written = listField(sdk.loadYaml(readFileSync(path, "utf8")), "users");
  } catch {
    // The parser's message quotes the file.
    return invalidSettings(`${path} cannot be read as a kubeconfig file.`);
  }
  const dir = dirname(path);
  const users = file.users.map((user): Account => {
    const entry = written.find((one) => textField(one, "name") === user.name);
    const tokenFile = textField(entry, "user", "tokenFile");
    return { ...user, exec: execFrom(dir, user.exec), tokenFile: tokenFile && resolve(dir, tokenFile) };
  });
  return { currentContext: file.currentContext, contexts: file.contexts, clusters: file.clusters, users };
}

function ofFiles(settings: Settings, files: readonly ConfigFile[]): Choice {
  // The first file that has a name wins.
  function find<T extends { name: string }>(kind: string, name: string | undefined, all: T[]): T | undefined {
    if (!name) return undefined;
    const found = all.find((one) => one.name === name);
    return found ?? invalidSettings(`The kubeconfig has no ${kind} ${JSON.stringify(name)}.`);
  }
  const contexts = files.flatMap((file) => file.contexts);
  const clusters = files.flatMap((file) => file.clusters);
  const users = files.flatMap((file) => file.users);
  const current = files.map((file) => file.currentContext).find(Boolean);
  const chosen = find("context", settings.string("config_context", "KUBE_CTX") ?? current, contexts);
  const cluster = settings.string("config_context_cluster", "KUBE_CTX_CLUSTER") ?? chosen?.cluster;
  const user = settings.string("config_context_auth_info", "KUBE_CTX_AUTH_INFO") ?? chosen?.user;
  return { cluster: find("cluster", cluster, clusters), user: find("user", user, users) };
}

function baseChoice(sdk: Sdk, settings: Settings, context: BackendContext): Choice {
  if (settings.boolean("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG")) return ofPod(settings, context);
  const single = settings.string("config_path", "KUBE_CONFIG_PATH");
  const listed = settings.has("config_paths")
    ? settings.strings("config_paths")
    : context.env.KUBE_CONFIG_PATHS?.split(delimiter);
  const paths = (single ? [single] : (listed ?? [])).filter(Boolean).map((path) => pathIn(context, path));
  const files = paths.filter((path) => existsSync(path)).map((path) => readConfigFile(sdk, path));
  if (files.length > 0) return ofFiles(settings, files);
  const inPod = context.env.KUBERNETES_SERVICE_HOST && paths.length === 0 && !settings.string("host", "KUBE_HOST");
  return inPod ? ofPod(settings, context) : {};
}

/** The SDK would give the program the process's environment, and not the stack's. */
function execOf(settings: Settings, context: BackendContext, inherited: unknown): unknown {
  const block = settings.nested("exec");
  const exec = settings.has("exec")
    ? execFrom(context.dir, {
        apiVersion: block.required("api_version"),
        command: block.required("command"),
        args: block.strings("args"),
        env: [...block.stringMap("env")].map(([name, value]) => ({ name, value })),
      })
    : inherited;
  if (!isRecord(exec)) return undefined;
  const request = { kind: "ExecCredential", apiVersion: fieldOf(exec, "apiVersion"), spec: { interactive: false } };
  const variables = Object.entries({ ...context.env, KUBERNETES_EXEC_INFO: JSON.stringify(request) });
  return { ...exec, env: [...variables.map(([name, value]) => ({ name, value })), ...listField(exec, "env")] };
}

function tokenOf(settings: Settings, context: BackendContext, user: Account | undefined): string | undefined {
  const given = settings.string("token", "KUBE_TOKEN");
  if (given || !user?.tokenFile) return given ?? user?.token;
  return readNamedFile(context, "tokenFile", user.tokenFile).toString().trim();
}

export function signIn(
  sdk: Sdk,
  settings: Settings,
  context: BackendContext,
  calls: Calls,
): Readonly<{ config: KubeConfig; server: string }> {
  const { cluster, user } = baseChoice(sdk, settings, context);
  const host = settings.string("host", "KUBE_HOST") ?? cluster?.server;
  if (!host) settings.invalid("host", "is required, unless config_path names a kubeconfig file that has a cluster");
  const address = host.includes("://") ? host : `https://${host}`;
  if (!URL.canParse(address)) settings.invalid("host", "must be a URL");
  const url = new URL(address);
  const server = (url.origin + url.pathname).replace(/\/$/, "");
  const pem = (field: string, name: string, variable: string): Record<string, string | undefined> => {
    const text = settings.string(name, variable);
    return text ? { [`${field}Data`]: Buffer.from(text).toString("base64"), [`${field}File`]: undefined } : {};
  };
  const currentToken = (): string | undefined => calls.secret(tokenOf(settings, context, user));
  const needsSystemAuthorities = url.protocol === "https:" && !cluster?.caData && !cluster?.caFile;
  const config = new sdk.KubeConfig();
  config.loadFromClusterAndUser(
    {
      ...cluster,
      ...(needsSystemAuthorities && { caData: Buffer.from(trustedAuthorities(context).join("\n")).toString("base64") }),
      ...pem("ca", "cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"),
      name: "cluster",
      server,
      // The SDK speaks plain HTTP only with this set.
      skipTLSVerify:
        url.protocol === "http:" || !!settings.boolean("insecure", "KUBE_INSECURE") || !!cluster?.skipTLSVerify,
      proxyUrl: cluster?.proxyUrl ?? proxyFor(url, context.env)?.href,
    },
    {
      ...user,
      ...pem("cert", "client_certificate", "KUBE_CLIENT_CERT_DATA"),
      ...pem("key", "client_key", "KUBE_CLIENT_KEY_DATA"),
      name: "user",
      // The SDK asks before each request, and a token in a file is renewed during a run.
      get token() {
        return currentToken();
      },
      username: settings.string("username", "KUBE_USER") ?? user?.username,
      password: calls.secret(settings.string("password", "KUBE_PASSWORD") ?? user?.password),
      exec: currentToken() ? undefined : execOf(settings, context, user?.exec),
    },
  );
  return { config, server };
}
