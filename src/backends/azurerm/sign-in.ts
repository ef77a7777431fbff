// Entra ID sign-in, by the first method that the settings allow in the stock order.
import { exec } from "node:child_process";
import { promisify } from "node:util";
import type { TokenCredential } from "@azure/identity";
import { fail } from "../../base/diagnostic.js";
import { StackAgent } from "../../base/http/agent.js";
import type { HttpOptions, HttpRequest } from "../../base/http/client.js";
import { listField, parseJson, textField } from "../../config/json.js";
import { BOOL, STRING } from "../../values/types.js";
import type { BackendContext } from "../backend.js";
import { pathIn, readNamedFile, SILENCE_LIMIT_MS, type Calls } from "../remote.js";
import type { Settings } from "../settings.js";
import { askJson, type Cloud } from "./cloud.js";

/** The key provider for Key Vault has these too. */
export const SIGN_IN_SETTINGS = {
  environment: STRING,
  metadata_host: STRING,
  subscription_id: STRING,
  tenant_id: STRING,
  client_id: STRING,
  client_id_file_path: STRING,
  client_certificate: STRING,
  client_certificate_password: STRING,
  client_certificate_path: STRING,
  client_secret: STRING,
  client_secret_file_path: STRING,
  use_oidc: BOOL,
  oidc_token: STRING,
  oidc_token_file_path: STRING,
  oidc_request_url: STRING,
  oidc_request_token: STRING,
  ado_service_connection_id: STRING,
  use_msi: BOOL,
  msi_endpoint: STRING,
  use_aks_workload_identity: BOOL,
  use_cli: BOOL,
};

const variableFor = (setting: string): string => `ARM_${setting.toUpperCase()}`;

const SERVICE_CONNECTION_VARIABLES = [
  "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
  "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
  "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
];

/** How a CI system is asked for a job's OIDC token, and the field of its answer that holds it. */
type Exchange = Omit<HttpRequest, "url"> & Readonly<{ query: Readonly<Record<string, string>>; field: string }>;

const ACTIONS_EXCHANGE: Exchange = {
  method: "GET",
  query: { audience: "api://AzureADTokenExchange" },
  headers: { accept: "application/json; api-version=2.0" },
  field: "value",
};

const pipelinesExchange = (serviceConnectionId: string): Exchange => ({
  method: "POST",
  query: { "api-version": "7.1", serviceConnectionId },
  // Without the second, a bad token is answered with a sign-in page.
  headers: { "content-type": "application/json", "x-tfs-fedauthredirect": "Suppress" },
  body: Buffer.alloc(0),
  field: "oidcToken",
});

/** Undefined when the archive cannot be opened. The SDK reads only PEM. */
async function pemFromPkcs12(archive: Buffer, password: string): Promise<string | undefined> {
  const { asn1, pkcs12, pki } = (await import("node-forge")).default;
  try {
    const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(archive.toString("binary")), password);
    const bags = safeContents.flatMap(({ safeBags }) => safeBags);
    const key = bags.find((bag) => bag.key)?.key;
    const own = bags.find(({ cert }) => cert && "n" in cert.publicKey && key?.n.equals(cert.publicKey.n))?.cert;
    return key && own && pki.privateKeyToPem(key) + pki.certificateToPem(own);
  } catch {
    return undefined;
  }
}

export class SignIn {
  constructor(
    private readonly settings: Settings,
    private readonly context: BackendContext,
    private readonly calls: Calls,
    private readonly cloud: Cloud,
    private readonly http: HttpOptions,
  ) {}

  async credential(): Promise<TokenCredential> {
    const { settings, context, calls } = this;
    const identity = await import("@azure/identity");
    const options = {
      authorityHost: this.cloud.login,
      // The public cloud cannot vouch for a private one.
      disableInstanceDiscovery: this.text("metadata_host") !== undefined,
      agent: new StackAgent(this.http),
    };
    const tenantId = this.text("tenant_id");
    const clientId = this.textOrFile("client_id");
    if (tenantId && clientId) {
      const certificate = await this.certificate();
      if (certificate) return new identity.ClientCertificateCredential(tenantId, clientId, { certificate }, options);
      const secret = calls.secret(this.textOrFile("client_secret"));
      if (secret) return new identity.ClientSecretCredential(tenantId, clientId, secret, options);
      const assertion = this.flag("use_oidc") ? this.assertion() : undefined;
      if (assertion) return new identity.ClientAssertionCredential(tenantId, clientId, assertion, options);
    }
    if (this.flag("use_msi")) {
      settings.unsupported("msi_endpoint", "Set MSI_ENDPOINT instead");
      return new identity.ManagedIdentityCredential({ clientId });
    }
    if (this.flag("use_aks_workload_identity")) {
      const { AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_FEDERATED_TOKEN_FILE: file } = context.env;
      const ids = { tenantId: AZURE_TENANT_ID ?? tenantId, clientId: AZURE_CLIENT_ID ?? clientId };
      return new identity.WorkloadIdentityCredential({
        ...options,
        ...ids,
        tokenFilePath: file && pathIn(context, file),
      });
    }
    if (this.flag("use_cli") ?? true) {
      // The Azure CLI takes only one of the two, and a subscription implies its tenant.
      const subscription = this.text("subscription_id");
      const scope = subscription ? { subscription } : { tenantId };
      return new identity.AzureCliCredential({ ...scope, processTimeoutInMs: SILENCE_LIMIT_MS });
    }
    return fail(
      "sign-in-failed",
      "No valid credential sources found",
      `The ${settings.owner} needs a managed identity, the Azure CLI, ` +
        "or tenant_id and client_id with a certificate, a secret or an OIDC token.",
    );
  }

  /** Asks Resource Manager for the storage account's first key. */
  async lookUpKey(account: string): Promise<string> {
    const group = this.settings.required("resource_group_name");
    const access = await (await this.credential()).getToken(`${this.cloud.audience}/.default`);
    const subscription = this.text("subscription_id") ?? (await this.subscriptionOfCli());
    const parts = ["subscriptions", subscription, "resourceGroups", group, "providers", "Microsoft.Storage"];
    const path = [...parts, "storageAccounts", account, "listKeys"].map(encodeURIComponent).join("/");
    const url = new URL(`/${path}?api-version=2023-01-01`, this.cloud.manager);
    const headers = { authorization: `Bearer ${this.calls.secret(access?.token)}` };
    const purpose = "look up the storage account's key";
    const data = await askJson(purpose, { method: "POST", url, headers, body: Buffer.alloc(0) }, this.http);
    const key = textField(listField(data, "keys")[0], "value");
    return (
      this.calls.secret(key) ?? fail("sign-in-failed", `Failed to ${purpose}`, `Azure lists no key for ${account}.`)
    );
  }

  private text(name: string, ...variables: string[]): string | undefined {
    return this.settings.string(name, variableFor(name), ...variables);
  }

  private flag(name: string): boolean | undefined {
    return this.settings.boolean(name, variableFor(name));
  }

  private textOrFile(name: string, ...fileVariables: string[]): string | undefined {
    const fileSetting = `${name}_file_path`;
    const [text, path] = [this.text(name), this.text(fileSetting, ...fileVariables)];
    const filed = path && readNamedFile(this.context, fileSetting, path).toString().trim();
    if (text && filed && text.trim() !== filed)
      this.settings.invalid(name, `differs from the file in "${fileSetting}"`);
    return filed || text;
  }

  private async certificate(): Promise<string | undefined> {
    const [encoded, path] = [this.text("client_certificate"), this.text("client_certificate_path")];
    const filed = path ? readNamedFile(this.context, "client_certificate_path", path) : undefined;
    const archive = encoded ? Buffer.from(encoded, "base64") : filed;
    if (!archive) return undefined;
    if (filed && !filed.equals(archive)) {
      this.settings.invalid("client_certificate", 'differs from the file in "client_certificate_path"');
    }
    const pem = await pemFromPkcs12(archive, this.text("client_certificate_password") ?? "");
    const name = encoded ? "client_certificate" : "client_certificate_path";
    return pem ?? this.settings.invalid(name, "is not a PKCS #12 archive with an RSA key that the password opens");
  }

  /** Tokens are short-lived, so each sign-in reads the file or asks the CI system again. */
  private assertion(): (() => Promise<string>) | undefined {
    const { calls } = this;
    const given = (): string | undefined => calls.secret(this.textOrFile("oidc_token", "AZURE_FEDERATED_TOKEN_FILE"));
    const connection = this.text("ado_service_connection_id", ...SERVICE_CONNECTION_VARIABLES);
    const address = this.text("oidc_request_url", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI");
    const token = calls.secret(this.text("oidc_request_token", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"));
    if (given() && !(connection && address && token)) return () => Promise.resolve(given() ?? "");
    if (!address || !token) {
      // To go on to the Azure CLI would be to work as someone else.
      if (!connection) return undefined;
      return this.settings.invalid("ado_service_connection_id", "needs SYSTEM_OIDCREQUESTURI and SYSTEM_ACCESSTOKEN");
    }
    if (!connection && address === this.context.env.SYSTEM_OIDCREQUESTURI)
      this.settings.required("ado_service_connection_id", ...SERVICE_CONNECTION_VARIABLES);
    if (!URL.canParse(address)) this.settings.invalid("oidc_request_url", "must be a URL");
    const { query, headers, field, ...rest } = connection ? pipelinesExchange(connection) : ACTIONS_EXCHANGE;
    const url = new URL(address);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const request = { ...rest, url, headers: { ...headers, authorization: `Bearer ${token}` } };
    return async () =>
      calls.secret(textField(await askJson("get an OIDC token", request, this.http), field)) ??
      fail("sign-in-failed", "Failed to get an OIDC token", "The answer holds none.");
  }

  private async subscriptionOfCli(): Promise<string> {
    const options = { env: this.context.env, timeout: SILENCE_LIMIT_MS };
    const [shown] = await Promise.allSettled([promisify(exec)("az account show --output json", options)]);
    const id = shown.status === "fulfilled" ? textField(parseJson(shown.value.stdout), "id") : undefined;
    return id ?? this.settings.required("subscription_id", "ARM_SUBSCRIPTION_ID");
  }
}
