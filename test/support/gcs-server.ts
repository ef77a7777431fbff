// Cloud Storage, as far as state needs it: the JSON API, and the XML API's download, which OpenTofu reads with.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { answering, type Answer, type Asked, type Servers } from "./servers.js";

type Stored = { content: Buffer; generation: string; keyHash: unknown; timeCreated: string; timeDeleted?: string };

/** Small, so that every listing needs its page tokens. */
const PAGE_SIZE = 1;

const refusal = (code: number, message: string): Answer => [code, { error: { code, message, errors: [{ message }] } }];
const md5 = (content: Buffer) => createHash("md5").update(content).digest("base64");

function partsOf({ headers, body }: Asked) {
  const boundary = /boundary="?([^";]+)/.exec(headers["content-type"] ?? "")![1];
  const parts = `\r\n${body.toString("latin1")}`.split(`\r\n--${boundary}`).slice(1, 3);
  const [metadata, content] = parts.map((part) => Buffer.from(part.slice(part.indexOf("\r\n\r\n") + 4), "latin1"));
  return { metadata: JSON.parse(metadata!.toString()), content: content! };
}

export async function startGcs(servers: Servers, { bucket, token }: { bucket: string; token: string }) {
  const objects = new Map<string, Stored>();
  /** As in a bucket with versioning. */
  const replaced: [name: string, stored: Stored][] = [];
  let generations = 1_700_000_000_000_000;

  const describe = (name: string, { content, generation, timeCreated, timeDeleted } = objects.get(name)!) => {
    return {
      bucket,
      name,
      generation,
      timeCreated,
      timeDeleted,
      metageneration: "1",
      size: String(content.length),
      md5Hash: md5(content),
    };
  };

  function list(query: URLSearchParams): Answer {
    const prefix = query.get("prefix") ?? "";
    const isListed = (name: string) => !query.get("delimiter") || !name.slice(prefix.length).includes("/");
    const all = [...objects, ...(query.get("versions") ? replaced : [])];
    const names = all
      .filter(([name]) => name.startsWith(prefix) && isListed(name))
      .sort(([a], [b]) => a.localeCompare(b));
    const start = Number(query.get("pageToken"));
    const nextPageToken = start + PAGE_SIZE < names.length ? String(start + PAGE_SIZE) : undefined;
    return [200, { items: names.slice(start, start + PAGE_SIZE).map((entry) => describe(...entry)), nextPageToken }];
  }

  function answer(asked: Asked): Answer {
    const { method, url, headers } = asked;
    const query = url.searchParams;
    if (headers.authorization !== `Bearer ${token}`) return refusal(403, `No access with ${headers.authorization}`);
    const json = /^(?:\/upload)?\/storage\/v1\/b\/([^/]+)\/o\/?(.*)$/.exec(url.pathname);
    const [, bucketName, path = ""] = json ?? /^\/([^/]*)\/?(.*)$/.exec(url.pathname)!;
    if (bucketName !== bucket) return refusal(404, "The specified bucket does not exist.");
    if (method === "GET" && !path) return list(query);
    const upload = method === "POST" ? partsOf(asked) : undefined;
    const name = upload ? (query.get("name") ?? upload.metadata.name) : decodeURIComponent(path);
    const earlier = replaced.find((entry) => entry[0] === name && entry[1].generation === query.get("generation"));
    const stored = earlier?.[1] ?? objects.get(name);
    if (!upload && !stored) return refusal(404, `No such object: ${bucket}/${name}`);
    const expected = query.get("ifGenerationMatch");
    if (expected !== null && expected !== (stored?.generation ?? "0")) return refusal(412, "Precondition failed.");
    const keyHash = headers["x-goog-encryption-key-sha256"];
    if (upload) {
      const { metadata, content } = upload;
      if (metadata.md5Hash && metadata.md5Hash !== md5(content)) return refusal(400, "The MD5 hash does not match.");
      const now = new Date().toISOString();
      if (stored) replaced.push([name, { ...stored, timeDeleted: now }]);
      objects.set(name, { content, generation: String(++generations), keyHash, timeCreated: now });
      return [200, describe(name)];
    }
    if (method === "DELETE") return (objects.delete(name), [204]);
    if (json && query.get("alt") !== "media") return [200, describe(name)];
    if (keyHash !== stored!.keyHash) return refusal(400, "The object is encrypted with another key.");
    return [200, stored!.content, { "x-goog-generation": stored!.generation }];
  }

  return `http://127.0.0.1:${await servers.listen(createServer(answering(answer)))}/storage/v1/`;
}
