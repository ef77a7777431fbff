import type { ObservableMiddleware } from "@kubernetes/client-node";
import { fieldOf, textField } from "../../config/json.js";
import { BOOL, listType, mapType, STRING } from "../../values/types.js";
import type { Backend, BackendContext } from "../backend.js";
import { Calls, LIST, workspaceList } from "../remote.js";
import { invalidSettings, settingsSchema, type Settings } from "../settings.js";
import { signIn, type Sdk } from "./sign-in.js";
import { SecretStore, statusOf, type Namespace } from "./store.js";

const PAGE_SIZE = 50;
const DNS_NAME = /^(?=.{1,248}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

/** The SDK's own message repeats the whole answer. */
function describeError(error: unknown): string | undefined {
  const code = fieldOf(error, "code");
  return typeof code === "number" ? `${code} ${textField(statusOf(error), "message") ?? ""}`.trim() : undefined;
}

function abortedBy({ Observable }: Sdk, signal: AbortSignal): ObservableMiddleware {
  return {
    pre(request) {
      request.setSignal(signal);
      return new Observable(Promise.resolve(request));
    },
    post: (response) => new Observable(Promise.resolve(response)),
  };
}

export async function open(settings: Settings, context: BackendContext): Promise<Backend> {
  const suffix = settings.required("secret_suffix");
  const namespace = settings.string("namespace", "KUBE_NAMESPACE") ?? "default";
  const sdk = await import("@kubernetes/client-node");
  const calls = new Calls(describeError);
  const { config, server } = signIn(sdk, settings, context, calls);
  const secrets = `${server}/api/v1/namespaces/${namespace}/secrets`;
  const api: Namespace = {
    namespace,
    core: config.makeApiClient(sdk.CoreV1Api),
    leases: config.makeApiClient(sdk.CoordinationV1Api),
    call: (summary, location, work) =>
      calls.run(summary, location, (signal) =>
        work({ middleware: [abortedBy(sdk, signal)], middlewareMergeStrategy: "append" }),
      ),
  };

  function storeOf(workspace: string): SecretStore {
    const name = `tfstate-${workspace}-${suffix}`;
    if (!DNS_NAME.test(name)) {
      const rule = "The workspace and secret_suffix take small letters, digits, - and . only.";
      invalidSettings(`${JSON.stringify(name)} cannot name a secret. ${rule}`);
    }
    return new SecretStore(`${secrets}/${name}`, api, name, {
      tfstate: "true",
      tfstateSecretSuffix: suffix,
      tfstateWorkspace: workspace,
      "app.kubernetes.io/managed-by": "terraform",
      ...Object.fromEntries(settings.stringMap("labels")),
    });
  }

  return {
    workspaces: () =>
      api.call(LIST, secrets, async (options) => {
        const query = { namespace, labelSelector: `tfstate=true,tfstateSecretSuffix=${suffix}`, limit: PAGE_SIZE };
        const names: string[] = [];
        let next: string | undefined;
        do {
          const page = await api.core.listNamespacedSecret({ ...query, _continue: next }, options);
          names.push(...page.items.map(({ metadata }) => metadata?.labels?.tfstateWorkspace ?? ""));
          next = page.metadata?._continue;
        } while (next);
        return workspaceList(names);
      }),
    store: (workspace) => Promise.resolve(storeOf(workspace)),
    deleteWorkspace: (workspace) => storeOf(workspace).delete(),
    close: () => Promise.resolve(),
  };
}

const exec = settingsSchema({ api_version: STRING, command: STRING, args: listType(STRING), env: mapType(STRING) });

export const schema = settingsSchema({
  secret_suffix: STRING,
  namespace: STRING,
  labels: mapType(STRING),
  in_cluster_config: BOOL,
  load_config_file: BOOL,
  config_path: STRING,
  config_paths: listType(STRING),
  config_context: STRING,
  config_context_auth_info: STRING,
  config_context_cluster: STRING,
  host: STRING,
  insecure: BOOL,
  cluster_ca_certificate: STRING,
  client_certificate: STRING,
  client_key: STRING,
  username: STRING,
  password: STRING,
  token: STRING,
  exec: { nesting: "list", block: exec, minItems: 0, maxItems: 1 },
});
