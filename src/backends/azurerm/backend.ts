import type { ContainerClient } from "@azure/storage-blob";
import { codeOf, messageOf } from "../../base/diagnostic.js";
import { StackAgent } from "../../base/http/agent.js";
import { fieldOf } from "../../config/json.js";
import { BOOL, NUMBER, STRING } from "../../values/types.js";
import { DEFAULT_WORKSPACE, type Backend, type BackendContext } from "../backend.js";
import { Calls, httpOptions, lazily, LIST, workspaceList } from "../remote.js";
import { hasPassingStatus } from "../retries.js";
import { settingsSchema, type Settings } from "../settings.js";
import { cloudOf } from "./cloud.js";
import { SIGN_IN_SETTINGS, SignIn } from "./sign-in.js";
import { BlobStore, errorCode } from "./store.js";

const LONGEST_LIMIT_SECONDS = 86_400;

function describeError(error: unknown): string | undefined {
  const status = fieldOf(error, "statusCode");
  if (typeof status !== "number") return undefined;
  return [status, errorCode(error), messageOf(error).split("\n")[0]].filter(Boolean).join(" ");
}

const mayPass = (error: unknown): boolean =>
  hasPassingStatus(error) || /^(E(TIMEDOUT|CONN|PIPE|NOTFOUND|AI_AGAIN)|REQUEST_SEND_ERROR)/.test(codeOf(error) ?? "");

export async function open(settings: Settings, context: BackendContext): Promise<Backend> {
  const account = settings.required("storage_account_name");
  const containerName = settings.required("container_name");
  const key = settings.required("key");
  if (!/^[a-z0-9]{3,24}$/.test(account))
    settings.invalid("storage_account_name", "must be 3 to 24 small letters and digits");
  if (!/^(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*$/.test(containerName)) {
    settings.invalid("container_name", "must be 3 to 63 small letters and digits, with single hyphens between them");
  }
  settings.unsupported("endpoint", "Use environment or metadata_host instead");
  const seconds = settings.wholeNumber("timeout_seconds", "ARM_TIMEOUT_SECONDS");
  const calls = new Calls(
    describeError,
    seconds ? Math.min(seconds, LONGEST_LIMIT_SECONDS) * 1000 : undefined,
    "backend-failed",
    mayPass,
  );
  const http = httpOptions(context);
  const cloud = await cloudOf(settings, http);
  const url = `https://${account}.blob.${cloud.storageSuffix}/${containerName}`;

  const container = lazily(async (): Promise<ContainerClient> => {
    const { ContainerClient, StorageSharedKeyCredential } = await import("@azure/storage-blob");
    // The SDK's own retries ignore `Retry-After`.
    const options = { agent: new StackAgent(http), retryOptions: { maxTries: 1 } };
    const withKey = (secret: string): ContainerClient =>
      new ContainerClient(url, new StorageSharedKeyCredential(account, secret), options);
    const accessKey = calls.secret(settings.string("access_key", "ARM_ACCESS_KEY"));
    if (accessKey) return withKey(accessKey);
    const sas = calls.secret(settings.string("sas_token", "ARM_SAS_TOKEN")?.replace(/^\?/, ""));
    if (sas) return new ContainerClient(`${url}?${sas}`, undefined, options);
    const signIn = new SignIn(settings, context, calls, cloud, http);
    if (!settings.boolean("use_azuread_auth", "ARM_USE_AZUREAD")) return withKey(await signIn.lookUpKey(account));
    return new ContainerClient(url, await signIn.credential(), options);
  });

  const prefix = `${key}env:`;
  function storeOf(workspace: string): BlobStore {
    const name = workspace === DEFAULT_WORKSPACE ? key : prefix + workspace;
    const takesSnapshots = settings.boolean("snapshot", "ARM_SNAPSHOT") ?? false;
    return new BlobStore(`${url}/${name}`, container, name, calls, takesSnapshots);
  }

  return {
    workspaces: () =>
      calls.run(LIST, url, async (abortSignal) => {
        const names: string[] = [];
        for await (const { name } of (await container()).listBlobsFlat({ prefix, abortSignal })) {
          names.push(name.slice(prefix.length));
        }
        return workspaceList(names);
      }),
    store: (workspace) => Promise.resolve(storeOf(workspace)),
    deletesOnlyUnlocked: true,
    deleteWorkspace: (workspace) => storeOf(workspace).delete(),
    close: () => Promise.resolve(),
  };
}

export const schema = settingsSchema({
  storage_account_name: STRING,
  container_name: STRING,
  key: STRING,
  snapshot: BOOL,
  timeout_seconds: NUMBER,
  endpoint: STRING,
  access_key: STRING,
  sas_token: STRING,
  use_azuread_auth: BOOL,
  resource_group_name: STRING,
  ...SIGN_IN_SETTINGS,
});
