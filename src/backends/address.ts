// Turns the address of one state, as `-from` gives it, into a backend's settings.
import { fail } from "../base/diagnostic.js";
import { DEFAULT_WORKSPACE, type BackendContext } from "./backend.js";

/** The state is the backend's `workspace`. `defaults` give way to the environment's and to `-backend-config`. */
export type StateAddress = Readonly<{
  type: string;
  workspace: string;
  settings: Readonly<Record<string, string | Readonly<Record<string, string>>>>;
  defaults?: (given: ReadonlySet<string>, env: BackendContext["env"]) => Readonly<Record<string, string>>;
}>;

type Scheme = Readonly<{ form: string; read: (rest: string) => Partial<StateAddress> | undefined }>;

/** A scheme whose address is all in one pattern. */
function scheme(
  form: string,
  pattern: RegExp,
  make: (...parts: (string | undefined)[]) => Partial<StateAddress>,
): Scheme {
  return {
    form,
    read(rest) {
      const parts = pattern.exec(rest);
      return parts ? make(...parts.slice(1)) : undefined;
    },
  };
}

const S3 = scheme("s3://BUCKET/KEY", /^([^/]+)\/(.+)$/s, (bucket = "", key = "") => ({
  type: "s3",
  settings: { bucket, key },
  // A lock table cannot be found from the address, and a lock file can.
  defaults: (given) => ({ use_lockfile: String(!given.has("dynamodb_table")) }),
}));

const GCS = scheme(
  "gs://BUCKET/PREFIX/WORKSPACE.tfstate",
  /^([^/]+)\/(?:(.*)\/)?([^/]+)\.tfstate$/s,
  (bucket = "", prefix = "", workspace) => ({
    type: "gcs",
    workspace,
    settings: { bucket, prefix },
  }),
);

const blob = (account = "", container = "", key = ""): Partial<StateAddress> => ({
  type: "azurerm",
  settings: { storage_account_name: account, container_name: container, key },
});

const AZURE = scheme("azurerm://ACCOUNT/CONTAINER/KEY", /^([^/]+)\/([^/]+)\/(.+)$/s, blob);
const BLOB_URL = /^https:\/\/(\w+)\.blob\.core\.windows\.net\/([^/?]+)\/([^?]+)$/s;

const CONSUL = scheme("consul://HOST:PORT/PATH", /^([^/]+)\/(.+)$/s, (address = "", path = "") => ({
  type: "consul",
  settings: { address, path },
}));

const POSTGRES = scheme(
  "postgres://HOST:PORT/DATABASE/SCHEMA.TABLE/WORKSPACE",
  /^([^/?]+\/[^/?]+)\/(?:([^/?.]+)\.([^/?]+)\/)?([^/?]+)(\?.*)?$/s,
  (database, schema, table, workspace, query = "") => ({
    type: "pg",
    workspace,
    settings: {
      conn_str: `postgres://${database}${query}`,
      ...(schema && table && { schema_name: schema, table_name: table }),
      // A slip in the address must leave nothing behind.
      ...{ skip_schema_creation: "true", skip_table_creation: "true", skip_index_creation: "true" },
    },
  }),
);

const KUBERNETES = scheme(
  "kubernetes://NAMESPACE/SECRET_SUFFIX/WORKSPACE",
  /^([^/]+)\/([^/]+)(?:\/([^/]+))?$/,
  (namespace = "", suffix = "", workspace) => ({
    type: "kubernetes",
    workspace,
    settings: { namespace, secret_suffix: suffix },
  }),
);

const REMOTE = scheme(
  "remote://HOST/ORGANIZATION/WORKSPACE",
  /^([^/]+)\/([^/]+)\/([^/]+)$/,
  (hostname = "", organization = "", name = "") => ({
    type: "remote",
    settings: { hostname, organization, workspaces: { name } },
  }),
);

function http(name: string): Scheme {
  return scheme(`${name}://HOST/PATH`, /^(.+)$/s, (rest) => {
    const address = `${name}://${rest}`;
    return {
      type: "http",
      settings: { address },
      // Without a lock address this backend does not lock, and would not say so.
      defaults: (given, env): Record<string, string> =>
        given.has("lock_address") || env.TF_HTTP_LOCK_ADDRESS ? {} : { lock_address: address, unlock_address: address },
    };
  });
}

const FILE = scheme("file://PATH", /^(.+)$/s, (path = "") => ({ type: "local", settings: { path } }));

const SCHEMES = new Map<string, Scheme>([
  ["s3", S3],
  ["gs", GCS],
  ["gcs", GCS],
  ["azurerm", AZURE],
  ["consul", CONSUL],
  ["postgres", POSTGRES],
  ["postgresql", POSTGRES],
  ["kubernetes", KUBERNETES],
  ["remote", REMOTE],
  ["cloud", REMOTE],
  ["http", http("http")],
  ["https", http("https")],
  ["file", FILE],
]);

/** The address is not quoted back, since it may hold a secret. */
function refuse(detail: string): never {
  return fail("invalid-backend", "Invalid state address", detail);
}

export function parseStateAddress(text: string): StateAddress {
  const [, name = "file", rest = text] = /^([a-z][\w+.-]*):\/\/(.*)$/is.exec(text) ?? [];
  const known = SCHEMES.get(name.toLowerCase());
  const forms = [...new Set([...SCHEMES.values()].map(({ form }) => `  ${form}`))].join("\n");
  if (!known) refuse(`-from takes the path of a file, or one of these:\n${forms}`);
  if (known !== FILE && /^[^/@]*:[^/@]*@|[?&]password=/.test(rest)) {
    refuse("It holds a password, which other users of this machine can see. Give that through the environment.");
  }
  const inAzure = BLOB_URL.exec(text);
  const found = inAzure ? blob(...inAzure.slice(1)) : known.read(rest);
  if (!found?.type || !found.settings) refuse(`-from takes it in the form ${known.form}.`);
  return { ...found, type: found.type, settings: found.settings, workspace: found.workspace ?? DEFAULT_WORKSPACE };
}
