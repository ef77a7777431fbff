import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_WORKSPACE, type Backend, type BackendContext } from "../backend.js";
import { Calls, LIST, workspaceList } from "../remote.js";
import { askedWaitOf } from "../retries.js";
import type { Settings } from "../settings.js";
import { Bucket } from "./bucket.js";
import { describeAwsError } from "./connection.js";
import { lockFile, LockTable } from "./locks.js";
import { schema } from "./schema.js";
import { SignIn } from "./sign-in.js";
import { S3Store } from "./store.js";

/** A bucket's name is unique in AWS, but not among the other servers that speak S3. */
function serverNote(endpoint: string | undefined): string {
  const host = endpoint && new URL(endpoint).host;
  return !host || /\.(amazonaws\.com(\.cn)?|api\.aws)$/.test(host) ? "" : ` on ${host}`;
}

/** The SDK obeys `Retry-After` only up to this long. */
const LONGEST_SDK_WAIT_MS = 5000;
const INSIDE_RETRIES = { step: "finalizeRequest", priority: "low" } as const;

/** Waits for the rest of what a refusal asks, before the SDK sees it. */
function waitAsAsked<Request, Answer>(next: (request: Request) => Promise<Answer>): typeof next {
  return (request) =>
    next(request).catch(async (error: unknown) => {
      const restMs = (askedWaitOf(error) ?? 0) - LONGEST_SDK_WAIT_MS;
      if (restMs > 0) await sleep(restMs);
      throw error;
    });
}

export { schema };

export async function open(settings: Settings, context: BackendContext): Promise<Backend> {
  const key = settings.required("key");
  const prefix = settings.has("workspace_key_prefix") ? (settings.string("workspace_key_prefix") ?? "") : "env:";
  for (const [name, path] of Object.entries({ key, workspace_key_prefix: prefix })) {
    if (/^\/|\/$/.test(path)) settings.invalid(name, 'must not start or end with "/"');
  }
  settings.exclusive("force_path_style", "use_path_style");
  const calls = new Calls(describeAwsError);
  calls.secret(settings.string("sse_customer_key", "AWS_SSE_CUSTOMER_KEY"));
  const signIn = new SignIn(settings, context, calls);
  const { credentials } = signIn;
  const options = await signIn.options("s3");
  const s3 = new (await import("@aws-sdk/client-s3")).S3({
    ...options,
    credentials,
    forcePathStyle: settings.boolean("use_path_style") ?? settings.boolean("force_path_style"),
    expectContinueHeader: false,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: settings.boolean("skip_s3_checksum") ? "WHEN_REQUIRED" : "WHEN_SUPPORTED",
  });
  const bucket = new Bucket(s3, settings);
  const tableName = settings.string("dynamodb_table");
  const dynamo = tableName
    ? new (await import("@aws-sdk/client-dynamodb")).DynamoDB({
        ...(await signIn.options("dynamodb")),
        credentials,
      })
    : undefined;
  s3.middlewareStack.add(waitAsAsked, INSIDE_RETRIES);
  dynamo?.middlewareStack.add(waitAsAsked, INSIDE_RETRIES);
  const locate = (path: string): string => `s3://${bucket.name}/${path}${serverNote(options.endpoint)}`;

  function storeOf(workspace: string): S3Store {
    const path = workspace === DEFAULT_WORKSPACE ? key : posix.join(prefix, workspace, key);
    const table = dynamo && tableName ? new LockTable(dynamo, tableName, `${bucket.name}/${path}`) : undefined;
    const locks = [...(settings.boolean("use_lockfile") ? [lockFile(bucket, path)] : []), ...(table ? [table] : [])];
    return new S3Store(locate(path), { calls, bucket, key: path, table, locks });
  }

  return {
    workspaces: () =>
      calls.run(LIST, locate(prefix), async (signal) => {
        const folder = prefix && `${prefix}/`;
        const names: string[] = [];
        for await (const path of bucket.keys(folder, signal)) {
          if (path.endsWith(`/${key}`)) names.push(path.slice(folder.length, -key.length - 1));
        }
        return workspaceList(names);
      }),
    store: (workspace) => Promise.resolve(storeOf(workspace)),
    deleteWorkspace: (workspace) => storeOf(workspace).delete(),
    close() {
      s3.destroy();
      dynamo?.destroy();
      return Promise.resolve();
    },
  };
}
