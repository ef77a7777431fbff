import { posix } from "node:path";
import type { FileOptions } from "@google-cloud/storage";
import { listType, STRING } from "../../values/types.js";
import type { Backend, BackendContext } from "../backend.js";
import { Calls, lazily, LIST, SILENCE_LIMIT_MS, workspaceList } from "../remote.js";
import { askedWaitOf, RETRY } from "../retries.js";
import { settingsSchema, type Settings } from "../settings.js";
import { PUBLIC_UNIVERSE, signIn, textOrFile } from "./sign-in.js";
import { GcsStore } from "./store.js";

function encryptionOf(settings: Settings, context: BackendContext, calls: Calls): FileOptions {
  const kmsKeyName = settings.string("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
  const given = settings.string("encryption_key", "GOOGLE_ENCRYPTION_KEY");
  if (!given) return { kmsKeyName };
  if (kmsKeyName) settings.invalid("encryption_key", 'cannot be used together with "kms_encryption_key"');
  const encryptionKey = Buffer.from(calls.secret(textOrFile(context, "encryption_key", given).trim()), "base64");
  return encryptionKey.length === 32
    ? { encryptionKey }
    : settings.invalid("encryption_key", "must be 32 bytes in base64");
}

/** The setting includes the API's own path, which the SDK adds. */
function endpointOf(settings: Settings): string | undefined {
  const variables = ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
  return settings.string("storage_custom_endpoint", ...variables)?.replace(/\/storage\/v1(\/b)?\/?$/, "");
}

export function open(settings: Settings, context: BackendContext): Backend {
  const bucketName = settings.required("bucket");
  const prefix = (settings.string("prefix") ?? "").replace(/^\/+/, "");
  const calls = new Calls();
  const encryption = encryptionOf(settings, context, calls);
  const universeDomain = settings.string("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN") ?? PUBLIC_UNIVERSE;
  const bucket = lazily(async () => {
    const { Storage, RETRYABLE_ERR_FN_DEFAULT } = await import("@google-cloud/storage");
    return new Storage({
      authClient: await signIn(settings, context, calls, universeDomain),
      apiEndpoint: endpointOf(settings),
      useAuthWithCustomEndpoint: true,
      universeDomain,
      timeout: SILENCE_LIMIT_MS,
      retryOptions: {
        maxRetries: RETRY.times,
        totalTimeout: SILENCE_LIMIT_MS / 1000,
        retryableErrorFn: (error) => askedWaitOf(error) === undefined && RETRYABLE_ERR_FN_DEFAULT(error),
      },
    }).bucket(bucketName);
  });
  const storeOf = (workspace: string): GcsStore =>
    new GcsStore({ calls, bucket, bucketName, encryption, stem: posix.join(prefix, workspace) });
  return {
    workspaces: () =>
      calls.run(LIST, `gs://${bucketName}/${prefix}`, async () => {
        const [files] = await (await bucket()).getFiles({ prefix: prefix && posix.join(prefix, "/"), delimiter: "/" });
        const states = files.filter(({ name }) => name.endsWith(".tfstate"));
        return workspaceList(states.map(({ name }) => posix.basename(name, ".tfstate")));
      }),
    store: (workspace) => Promise.resolve(storeOf(workspace)),
    deleteWorkspace: (workspace) => storeOf(workspace).delete(),
    close: () => Promise.resolve(),
  };
}

export const schema = settingsSchema({
  bucket: STRING,
  prefix: STRING,
  credentials: STRING,
  access_token: STRING,
  impersonate_service_account: STRING,
  impersonate_service_account_delegates: listType(STRING),
  encryption_key: STRING,
  kms_encryption_key: STRING,
  storage_custom_endpoint: STRING,
  universe_domain: STRING,
});
