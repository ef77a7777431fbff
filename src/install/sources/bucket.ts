import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fail } from "../../base/diagnostic.js";
import { mapAtOnce } from "../../base/errors.js";
import { entryCounter } from "../archives/archive.js";
import { DOWNLOADS_AT_ONCE } from "../installation.js";

/** An object or a folder in a bucket, as a module's source names it. */
export interface BucketPath {
  readonly key: string;
  list(prefix: string): AsyncIterable<Readonly<{ key: string; size: number }>>;
  save(key: string, path: string): Promise<void>;
}

/** Copies every object under the path. */
export async function copyFolder(bucket: BucketPath, target: string): Promise<void> {
  const prefix = bucket.key && bucket.key.replace(/\/?$/, "/");
  const refuse = (why: string): never => fail("install-failed", "Module not found", `The folder "${prefix}" ${why}.`);
  const count = entryCounter(refuse);
  const keys: string[] = [];
  for await (const { key, size } of bucket.list(prefix)) {
    count(size);
    if (key.slice(prefix.length).split(/[/\\]/).includes("..")) refuse(`holds "${key}", which leads outside it`);
    if (!key.endsWith("/")) keys.push(key);
  }
  if (keys.length === 0) refuse("holds nothing. The name of an archive ends in .zip, .tar.gz or the like");
  await mapAtOnce(keys, DOWNLOADS_AT_ONCE, async (key) => {
    const path = join(target, key.slice(prefix.length));
    await mkdir(dirname(path), { recursive: true });
    await bucket.save(key, path);
  });
}
