import { createHash } from "node:crypto";
import type { HeadObjectCommandOutput, ObjectCannedACL, PutObjectCommandInput, S3 } from "@aws-sdk/client-s3";
import { md5, unless } from "../remote.js";
import type { Settings } from "../settings.js";
import { named } from "./connection.js";

type CustomerKey = Pick<PutObjectCommandInput, "SSECustomerAlgorithm" | "SSECustomerKey" | "SSECustomerKeyMD5">;

function customerKeyOf(settings: Settings): CustomerKey {
  const key = settings.string("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  if (!key) return {};
  if (settings.string("kms_key_id")) settings.invalid("kms_key_id", "cannot be used together with a customer key");
  if (!/^[A-Za-z0-9+/]{43}=$/.test(key)) settings.invalid("sse_customer_key", "must be 32 bytes in base64");
  if (!settings.boolean("encrypt")) return {};
  const digest = md5(Buffer.from(key, "base64")).toString("base64");
  return { SSECustomerAlgorithm: "AES256", SSECustomerKey: key, SSECustomerKeyMD5: digest };
}

/** The objects of one bucket, with the encryption and access that the settings ask for. */
export class Bucket {
  readonly name: string;
  private readonly customerKey: CustomerKey;

  constructor(
    private readonly s3: S3,
    private readonly settings: Settings,
  ) {
    this.name = settings.required("bucket");
    this.customerKey = customerKeyOf(settings);
  }

  /** A GET, since the answer to a HEAD cannot tell a missing object from a missing bucket. */
  async get(
    Key: string,
    abortSignal: AbortSignal,
    VersionId?: string,
  ): Promise<{ content: Buffer; tag: string | undefined } | undefined> {
    const request = this.s3.getObject({ Bucket: this.name, Key, VersionId, ...this.customerKey }, { abortSignal });
    const answer = await unless(named("NoSuchKey"), request);
    return answer && { content: Buffer.from((await answer.Body?.transformToByteArray()) ?? []), tag: answer.ETag };
  }

  head(Key: string, abortSignal: AbortSignal): Promise<HeadObjectCommandOutput | undefined> {
    const request = this.s3.headObject({ Bucket: this.name, Key, ...this.customerKey }, { abortSignal });
    return unless(named("NotFound"), request);
  }

  /** The ids of all versions of one key but the current one, newest first. */
  async earlierVersions(Key: string, abortSignal: AbortSignal): Promise<string[]> {
    const ids: string[] = [];
    let markers = {};
    for (;;) {
      const page = await this.s3.listObjectVersions({ Bucket: this.name, Prefix: Key, ...markers }, { abortSignal });
      for (const one of page.Versions ?? [])
        if (one.Key === Key && !one.IsLatest && one.VersionId) ids.push(one.VersionId);
      // The key sorts before all others that begin with it.
      if (!page.IsTruncated || page.NextKeyMarker !== Key) return ids;
      markers = { KeyMarker: Key, VersionIdMarker: page.NextVersionIdMarker };
    }
  }

  /** Gives the new entity tag. A lock is written only where there is none. */
  async put(kind: "state" | "lock", Key: string, Body: Buffer, abortSignal: AbortSignal): Promise<string | undefined> {
    const { settings } = this;
    const tags = [...settings.stringMap(`${kind}_tags`)].map((pair) => pair.map(encodeURIComponent).join("="));
    const request: PutObjectCommandInput = {
      Bucket: this.name,
      Key,
      Body,
      ContentType: "application/json",
      ACL: settings.string("acl") as ObjectCannedACL | undefined,
      Tagging: tags.join("&") || undefined,
      IfNoneMatch: kind === "lock" ? "*" : undefined,
      ...this.customerKey,
    };
    if (!settings.boolean("skip_s3_checksum"))
      request.ChecksumSHA256 = createHash("sha256").update(Body).digest("base64");
    if (settings.boolean("encrypt") && !request.SSECustomerKey) {
      request.SSEKMSKeyId = settings.string("kms_key_id");
      request.ServerSideEncryption = request.SSEKMSKeyId ? "aws:kms" : "AES256";
    }
    return (await this.s3.putObject(request, { abortSignal })).ETag;
  }

  async delete(Key: string, abortSignal: AbortSignal): Promise<void> {
    await this.s3.deleteObject({ Bucket: this.name, Key }, { abortSignal });
  }

  async *keys(Prefix: string, abortSignal: AbortSignal): AsyncGenerator<string> {
    let ContinuationToken: string | undefined;
    do {
      const page = await this.s3.listObjectsV2({ Bucket: this.name, Prefix, ContinuationToken }, { abortSignal });
      for (const { Key } of page.Contents ?? []) if (Key) yield Key;
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken);
  }
}
