// The world of the workloads that use the local provider: one file under out/ for each resource.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";

export function filesWorld(t, size) {
  const names = () =>
    (existsSync(t.path("out")) ? readdirSync(t.path("out"), { recursive: true }) : []).filter((name) =>
      name.endsWith(".txt"),
    );
  return {
    check({ alive }) {
      const found = names().length;
      assert.ok(found === (alive ? size : 0), `${found} files exist, not ${alive ? size : 0}`);
      for (const { address, attributes } of t.objects()) {
        assert.ok(
          readFileSync(t.path(attributes.filename), "utf8") === attributes.content,
          `${address} differs from its file`,
        );
      }
    },
    drift() {
      const name = `out/${names().at(-1)}`;
      const content = readFileSync(t.path(name));
      t.remove(name);
      return () => t.write(name, content);
    },
  };
}
