// The bucket of states on the local AWS: reading it, locking in it, and making its objects look old.
import { texts } from "./aws-inventory.mjs";

export const STATES = "states";

const VERSIONING =
  '<VersioningConfiguration xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Status>Enabled</Status></VersioningConfiguration>';

/**
 * Makes the bucket, and returns:
 * - `keys()`, `get(key)`, `put(key, text)`, `remove(key)`: act out of band.
 * - `objects(key)`: the managed objects of that state, as `{ address, id }`. Addresses leave out modules and keys.
 * - `lock(key)`: takes the lock file as a stock engine would, and returns the lock's id. `unlock(key)` gives it up.
 * - `backdate(key, hours)`: from now on, every answer gives that object's last write as so long ago.
 */
export async function makeStateBucket(aws, { versioned = false } = {}) {
  const s3 = (method, path, body) =>
    aws.rest("s3", method, `/${STATES}${path}`, body, {}, { "content-type": "application/octet-stream" });
  await s3("PUT", "");
  if (versioned) await s3("PUT", "?versioning", VERSIONING);

  const bucket = {
    keys: async () => texts(await s3("GET", ""), "Key").sort(),
    get: (key) => s3("GET", `/${key}`),
    put: (key, text) => s3("PUT", `/${key}`, text),
    remove: (key) => s3("DELETE", `/${key}`),
    objects: async (key) =>
      (JSON.parse(await bucket.get(key)).resources ?? [])
        .filter(({ mode }) => mode === "managed")
        .flatMap(({ type, name, instances }) =>
          instances.map(({ attributes }) => ({ address: `${type}.${name}`, id: attributes.id })),
        ),
    async lock(key) {
      const ID = crypto.randomUUID();
      const Created = new Date().toISOString();
      await bucket.put(
        `${key}.tflock`,
        JSON.stringify({
          ID,
          Operation: "OperationTypeApply",
          Info: "",
          Who: "ci@runner",
          Version: "1.11.5",
          Created,
          Path: `${STATES}/${key}`,
        }),
      );
      return ID;
    },
    unlock: (key) => bucket.remove(`${key}.tflock`),
    backdate(key, hours) {
      const then = new Date(Math.floor(Date.now() / 1000 - hours * 3600) * 1000);
      const isKey = (entry) => decodeURIComponent(texts(entry, "Key")[0]) === key;
      aws.intercept(async ({ service, method, path }, forward) => {
        if (service !== "s3" || !["GET", "HEAD"].includes(method)) return;
        const target = decodeURIComponent(path.split("?")[0]).replace(/\/$/, "");
        if (target === `/${STATES}/${key}`) {
          const { headers } = await forward();
          if (headers["last-modified"]) headers["last-modified"] = then.toUTCString();
        } else if (target === `/${STATES}` && method === "GET") {
          const response = await forward();
          const older = (entry) =>
            isKey(entry) ? entry.replace(/(?<=<LastModified>)[^<]*/, then.toISOString()) : entry;
          response.body = Buffer.from(String(response.body).replace(/<(Contents|Version)>.*?<\/\1>/gs, older));
          if (response.headers["content-length"]) response.headers["content-length"] = response.body.length;
        }
      });
    },
  };
  return bucket;
}
