import { unescape } from "node:querystring";
import { requestHeaders } from "../../backends/gcs/sign-in.js";
import { Calls } from "../../backends/remote.js";
import { Settings } from "../../backends/settings.js";
import { parseUrl } from "../../base/http/url.js";
import type { Environment } from "../../config/files.js";
import { listField, parseJson, textField } from "../../config/json.js";
import { refuseSource, refuseStatus } from "../downloader.js";
import type { Installation } from "../installation.js";
import type { BucketPath } from "./bucket.js";

const READ_SCOPE = "https://www.googleapis.com/auth/devstorage.read_only";

/** Google's own clients take this variable for a stand-in, to which they send no credentials. */
function emulatorOf({ STORAGE_EMULATOR_HOST: host }: Environment): string | undefined {
  return host && (host.includes("://") ? host : `http://${host}`);
}

/** For `https://www.googleapis.com/storage/v1/BUCKET/PATH`, whose fragment may name a generation. */
export async function openGcs(url: URL, installation: Installation): Promise<BucketPath> {
  const { env, services } = installation;
  const [, bucket, path = ""] = /^\/storage\/v\d\w*\/([^/]+)\/(.*)$/.exec(url.pathname) ?? [];
  const emulator = emulatorOf(env);
  const objects = parseUrl(`${emulator || "https://storage.googleapis.com"}/storage/v1/b/${bucket}/o`);
  if (!bucket || !objects || !url.host.endsWith(".googleapis.com"))
    refuseSource("A GCS source is written as gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH.");
  const key = unescape(path);
  // The variables of the gcs backend are not meant for modules.
  const { GOOGLE_OAUTH_ACCESS_TOKEN, GOOGLE_APPLICATION_CREDENTIALS } = env;
  const settings = new Settings(
    "gcs",
    undefined,
    { GOOGLE_OAUTH_ACCESS_TOKEN, GOOGLE_APPLICATION_CREDENTIALS },
    "module source",
  );
  const calls = new Calls(undefined, undefined, "sign-in-failed");
  const headers = emulator
    ? undefined
    : await calls.run("Failed to sign in", `gs://${bucket}`, () =>
        requestHeaders(settings, installation, calls, READ_SCOPE),
      );
  return {
    key,
    async *list(prefix) {
      let pageToken: string | undefined;
      do {
        const query = new URLSearchParams({ prefix, ...(pageToken && { pageToken }) });
        const { status, body } = await services.http.get(new URL(`?${query.toString()}`, objects), { headers });
        const page = status === 200 ? parseJson(body.toString()) : refuseStatus(objects, status);
        for (const item of listField(page, "items"))
          yield { key: textField(item, "name") ?? prefix, size: Number(textField(item, "size")) || 0 };
        pageToken = textField(page, "nextPageToken");
      } while (pageToken);
    },
    save(name, file) {
      const object = new URL(`${objects.href}/${encodeURIComponent(name)}?alt=media`);
      if (name === key && url.hash) object.searchParams.set("generation", url.hash.slice(1));
      return services.http.download(object, file, { headers });
    },
  };
}
