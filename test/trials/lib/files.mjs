// What a run leaves on the disk.
import { readFileSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";

/** The files in the stack's folder and the home folder that hold `text`, plain or gzipped. Links and providers are passed over. */
export function filesHolding(t, text) {
  const under = (dir) =>
    readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
      const path = join(dir, entry.name);
      if (entry.isDirectory()) return entry.name === "providers" ? [] : under(path);
      return entry.isFile() ? [path] : [];
    });
  const plain = (bytes) => (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes);
  return [t.dir, t.env.HOME]
    .flatMap(under)
    .filter((path) => plain(readFileSync(path)).includes(text))
    .map((path) => relative(t.root, path));
}
