// Which cluster and user a kubeconfig selects.
import { delimiter } from "node:path";
import type { Environment } from "../../../config/files.js";
import { yamlLibrary } from "../../../lang/functions/libraries.js";
import type { Value } from "../../../values/value.js";
import { textAt, textsAt } from "../../attributes.js";
import type { Connection, ConnectionFile } from "../../scope-inputs.js";

function field(data: unknown, name: string): unknown {
  return typeof data === "object" && data !== null ? Reflect.get(data, name) : undefined;
}

function text(data: unknown, name: string): string | undefined {
  const found = field(data, name);
  return typeof found === "string" && found ? found : undefined;
}

/** The provider reports a file that does not parse, so here it only holds nothing. */
export function parseYaml(content: string): unknown {
  try {
    return yamlLibrary().parse(content, { logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** Of several files, the first that has the name decides. */
function entry(files: readonly unknown[], kind: "context" | "cluster" | "user", name: string | undefined): unknown {
  const entries = files.flatMap((file) => field(file, `${kind}s`) ?? []);
  const named = entries.find((one) => text(one, "name") === name);
  return field(named, kind);
}

/** `prefix` leads to the settings, and `otherPaths` gives the files that are read when they name none. */
export function kubeconfig(
  prefix = "",
  otherPaths: (env: Environment) => string | undefined = () => undefined,
): ConnectionFile {
  function paths(settings: Value, env: Environment): readonly string[] {
    const written = ["config_path", "config_paths"].flatMap((name) => textsAt(settings, prefix + name));
    const listed = env.KUBE_CONFIG_PATH || env.KUBE_CONFIG_PATHS || otherPaths(env);
    return written.length > 0 ? written : (listed?.split(delimiter) ?? []);
  }

  function read(texts: readonly string[], settings: Value, env: Environment): Connection | undefined {
    const files = texts.map(parseYaml);
    const chosen = (setting: string, variable: string): string | undefined =>
      textAt(settings, prefix + setting) ?? (env[variable] || undefined);
    const current = files.map((file) => text(file, "current-context")).find(Boolean);
    const context = entry(files, "context", chosen("config_context", "KUBE_CTX") ?? current);
    const cluster = entry(
      files,
      "cluster",
      chosen("config_context_cluster", "KUBE_CTX_CLUSTER") ?? text(context, "cluster"),
    );
    const user = entry(
      files,
      "user",
      chosen("config_context_auth_info", "KUBE_CTX_AUTH_INFO") ?? text(context, "user"),
    );
    const endpoint = text(cluster, "server");
    if (endpoint === undefined) return undefined;
    return { endpoint, authority: text(cluster, "certificate-authority-data"), credentials: JSON.stringify(user) };
  }

  return { name: "kubeconfig", selectedBy: /config_(?:path|context)|^KUBE(?:_CTX|_?CONFIG)/, paths, read };
}
