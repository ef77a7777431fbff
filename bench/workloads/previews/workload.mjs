// 50 old workspaces of 20 files each: one `reap`, against a shell loop of `workspace select` and `destroy`.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync, readdirSync, utimesSync } from "node:fs";
import { instance } from "../wide/workload.mjs";

const NAMES = Array.from({ length: 50 }, (_, i) => `pr-${i + 1}`);
const PAGES = 19;
const WEEK_MS = 7 * 24 * 3_600_000;

const LOOP = `for name in ${NAMES.join(" ")}; do "$0" workspace select "$name" && "$0" destroy "$@" || exit; done`;

const stateFile = (name) => `terraform.tfstate.d/${name}/terraform.tfstate`;

function build(t, name) {
  const provider = 'provider["registry.opentofu.org/hashicorp/local"]';
  const index = instance(t, `out/${name}/index.txt`, `preview ${name}`);
  const pages = Array.from({ length: PAGES }, (_, i) => ({
    index_key: i,
    ...instance(t, `out/${name}/${i}.txt`, `page ${i} of ${index.attributes.id}`),
    dependencies: ["local_file.index"],
  }));
  const resources = Object.entries({ index: [index], page: pages }).map(([resource, instances]) => ({
    mode: "managed",
    type: "local_file",
    name: resource,
    provider,
    instances,
  }));
  const state = { version: 4, terraform_version: "1.11.5", serial: 1, lineage: randomUUID(), outputs: {}, resources };
  t.write(stateFile(name), JSON.stringify(state));
  const then = new Date(Date.now() - WEEK_MS);
  utimesSync(t.path(stateFile(name)), then, then);
}

export default {
  size: NAMES.length * (PAGES + 1),
  phases: ["destroy"],
  commandOf: ({ command, stock }) =>
    stock
      ? { program: ["sh", "-c", LOOP, ...command], args: ["-auto-approve"], isLoop: true }
      : { program: command, args: ["reap", "-workspaces=pr-*", "-older-than=72h", "-auto-approve"] },
  prepare: (t) => ({
    build: async () => NAMES.forEach((name) => build(t, name)),
    held: () => NAMES.flatMap((name) => JSON.parse(readFileSync(t.path(stateFile(name)), "utf8")).resources).length,
    check() {
      const left = readdirSync(t.path("out"), { recursive: true }).filter((name) => name.endsWith(".txt"));
      assert.ok(left.length === 0, `${left.length} files exist, not 0`);
    },
  }),
};
