// The two places where the s3 backend can keep a lock. The table also keeps a digest of the state.
import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import { unless } from "../remote.js";
import type { Bucket } from "./bucket.js";
import { named } from "./connection.js";

export interface LockPlace {
  /** False when there is a record already. */
  create(record: string, signal: AbortSignal): Promise<boolean>;
  read(signal: AbortSignal): Promise<string | undefined>;
  remove(record: string, signal: AbortSignal): Promise<void>;
}

export function lockFile(bucket: Bucket, stateKey: string): LockPlace {
  const key = `${stateKey}.tflock`;
  return {
    async create(record, signal) {
      const written = bucket.put("lock", key, Buffer.from(record), signal).then(() => true);
      return (await unless(named("PreconditionFailed", "ConditionalRequestConflict"), written)) ?? false;
    },
    read: async (signal) => (await bucket.get(key, signal))?.content.toString(),
    remove: (_record, signal) => bucket.delete(key, signal),
  };
}

/** The items of one state in a DynamoDB table. `path` is the bucket and the key. */
export class LockTable implements LockPlace {
  constructor(
    private readonly dynamo: DynamoDB,
    readonly name: string,
    private readonly path: string,
  ) {}

  get digestId(): string {
    return `${this.path}-md5`;
  }

  async create(record: string, abortSignal: AbortSignal): Promise<boolean> {
    const Item = { LockID: { S: this.path }, Info: { S: record } };
    const request = { TableName: this.name, Item, ConditionExpression: "attribute_not_exists(LockID)" };
    const written = this.dynamo.putItem(request, { abortSignal });
    return (await unless(named("ConditionalCheckFailedException"), written)) !== undefined;
  }

  read(signal: AbortSignal): Promise<string | undefined> {
    return this.field(this.path, "Info", signal);
  }

  async remove(record: string, abortSignal: AbortSignal): Promise<void> {
    const request = {
      TableName: this.name,
      Key: { LockID: { S: this.path } },
      ConditionExpression: "Info = :info",
      ExpressionAttributeValues: { ":info": { S: record } },
    };
    await unless(named("ConditionalCheckFailedException"), this.dynamo.deleteItem(request, { abortSignal }));
  }

  /** A role that only reads state often has no access to the table, and goes without the check. */
  digest(signal: AbortSignal): Promise<string | undefined> {
    const unavailable = named("AccessDeniedException", "ResourceNotFoundException");
    return unless(unavailable, this.field(this.digestId, "Digest", signal));
  }

  async setDigest(digest: string | undefined, abortSignal: AbortSignal): Promise<void> {
    const Key = { LockID: { S: this.digestId } };
    if (digest)
      await this.dynamo.putItem({ TableName: this.name, Item: { ...Key, Digest: { S: digest } } }, { abortSignal });
    else await this.dynamo.deleteItem({ TableName: this.name, Key }, { abortSignal });
  }

  private async field(id: string, name: string, abortSignal: AbortSignal): Promise<string | undefined> {
    const request = { TableName: this.name, Key: { LockID: { S: id } }, ConsistentRead: true };
    const { Item } = await this.dynamo.getItem(request, { abortSignal });
    return Item && (Item[name]?.S ?? "");
  }
}
