import { createWriteStream } from "node:fs";
import { unescape } from "node:querystring";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Calls } from "../../backends/remote.js";
import { describeAwsError } from "../../backends/s3/connection.js";
import { SignIn } from "../../backends/s3/sign-in.js";
import { Settings } from "../../backends/settings.js";
import { fromPlain } from "../../values/plain.js";
import { MAX_UNPACKED_GIB } from "../archives/archive.js";
import { refuseSource } from "../downloader.js";
import type { Installation } from "../installation.js";
import type { BucketPath } from "./bucket.js";

/** The bucket, if it is in the host's name, and the region: `b.s3.eu-west-1`, `s3-eu-west-1` or `s3`. */
const AWS_HOST = /^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-]([a-z\d-]+))?\.amazonaws\.com(?:\.cn)?$/;
const PRIVATE_LINK_REGION = /\.s3\.([a-z\d-]+)\.vpce\.amazonaws\.com$/;

export type S3Address = Readonly<{ bucket: string; key: string; region: string; endpoint?: string }>;

/** Any host but AWS's own is a server that speaks S3, with the bucket first in the path. */
export function parseS3Address(url: URL): S3Address {
  const aws = AWS_HOST.exec(url.host);
  const steps = url.pathname
    .slice(1)
    .split("/")
    .map((step) => unescape(step));
  const bucket = aws?.[1] ?? steps.shift();
  if (!bucket || steps.length === 0 || (!aws && !/^https?:$/.test(url.protocol)))
    refuseSource("An S3 source is written as s3::https://s3.REGION.amazonaws.com/BUCKET/KEY.");
  const region = aws?.[2] ?? url.searchParams.get("region") ?? PRIVATE_LINK_REGION.exec(url.host)?.[1] ?? "us-east-1";
  return { bucket, key: steps.join("/"), region, endpoint: aws ? undefined : url.origin };
}

/** Signs in as the s3 backend does, unless the query has keys or a profile. */
export async function openS3(url: URL, installation: Installation): Promise<BucketPath> {
  const { bucket: Bucket, key, region, endpoint } = parseS3Address(url);
  // A key is in base64, whose "+" is no space.
  const query = new URLSearchParams(url.search.replaceAll("+", "%2B"));
  const given = fromPlain({
    region,
    endpoint,
    profile: query.get("aws_profile"),
    access_key: query.get("aws_access_key_id"),
    secret_key: query.get("aws_access_key_secret"),
    token: query.get("aws_access_token"),
  });
  const calls = new Calls(describeAwsError, undefined, "install-failed");
  const signIn = new SignIn(new Settings("s3", given, installation.env, "module source"), installation, calls);
  const options = await signIn.options("s3");
  const { S3 } = await import("@aws-sdk/client-s3");
  const s3 = new S3({ ...options, credentials: signIn.credentials, forcePathStyle: options.endpoint !== undefined });
  const call = <T>(name: string, work: (abortSignal: AbortSignal) => Promise<T>): Promise<T> =>
    calls.run("Download failed", `s3://${Bucket}/${name}`, (late) =>
      work(installation.signal ? AbortSignal.any([late, installation.signal]) : late),
    );
  return {
    key,
    async *list(Prefix) {
      let ContinuationToken: string | undefined;
      do {
        const page = await call(Prefix, (abortSignal) =>
          s3.listObjectsV2({ Bucket, Prefix, ContinuationToken }, { abortSignal }),
        );
        for (const { Key, Size = 0 } of page.Contents ?? []) if (Key) yield { key: Key, size: Size };
        ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
      } while (ContinuationToken);
    },
    save: (Key, path) =>
      call(Key, async (abortSignal) => {
        const VersionId = (Key === key && query.get("version")) || undefined;
        const { Body, ContentLength = 0 } = await s3.getObject({ Bucket, Key, VersionId }, { abortSignal });
        if (!(Body instanceof Readable)) throw new Error("the answer has no content");
        if (ContentLength > MAX_UNPACKED_GIB * 2 ** 30)
          Body.destroy(new Error(`it is larger than ${MAX_UNPACKED_GIB} GiB`));
        await pipeline(Body, createWriteStream(path), { signal: abortSignal });
      }),
  };
}
