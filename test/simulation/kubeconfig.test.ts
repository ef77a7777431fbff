// A provider that is given, as Helm 3 is, an object that holds only the path of a kubeconfig which the stack writes.
import { expect, test } from "vitest";
import { apply, destroy, plan } from "../../src/api.js";
import { kubeconfig } from "../../src/clouds/tables/kubernetes/kubeconfig.js";
import { blockSchema } from "../../src/values/schema.js";
import { optional, required, type Service } from "./world/service.js";
import { kube } from "./world/services.js";
import { World } from "./world/world.js";

const block = blockSchema({ attributes: { host: optional(), config_path: optional() } });

const charts: Service = {
  ...kube,
  table: {
    ...kube.table!,
    endpoints: ["kubernetes.host"],
    inputs: { environment: /^KUBE_/, connectionFile: kubeconfig("kubernetes.") },
  },
  settings: { kubernetes: { ...optional(block.type), nested: { nesting: "single", block } } },
};

const local: Service = {
  name: "local",
  settings: {},
  placeOf: () => "disk",
  kinds: { local_file: { attributes: { filename: required(), content: required() }, replacedBy: ["content"] } },
};

const config = (settings: string) => `
  resource "sim_server" "main" { name = "server" }
  resource "local_file" "kubeconfig" {
    name     = "file"
    filename = "kubeconfig"
    content = yamlencode({
      current-context = "a"
      contexts        = [{ name = "a", context = { cluster = "a" } }]
      clusters        = [{ name = "a", cluster = { server = sim_server.main.endpoint } }]
    })
  }
  provider "kube" { kubernetes = ${settings} }
  resource "kube_item" "app" { name = "app" }`;

const BY_PATH = "{ config_path = local_file.kubeconfig.filename }";

async function applied() {
  const world = new World([charts, local]).write({ "main.tf": config(BY_PATH), kubeconfig: "" });
  expect((await world.run(apply)).ok).toBe(true);
  return world;
}

test.each([BY_PATH, `merge(${BY_PATH})`])("it needs no host in %s", async (settings) => {
  const world = (await applied()).write({ "main.tf": config(settings), kubeconfig: "" });
  expect([(await world.run(destroy)).ok, world.cloud.names()]).toEqual([true, []]);
});

test("a host that comes out empty is still refused", async () => {
  const world = (await applied()).write(config("{ host = sim_server.main.zone }"));
  expect((await world.run(destroy)).diagnostics).toMatchObject([{ code: "provider-settings-unknown" }]);
});

test("a missing file is named by its resource", async () => {
  const world = (await applied()).write(config(BY_PATH));
  const { diagnostics } = await world.run(destroy);
  expect(diagnostics).toMatchObject([{ next: [{ words: ["apply", "-target=local_file.kubeconfig"] }] }]);
  expect(world.cloud.deleted).toEqual([]);
});

test.each([
  ["sim_server.main", "delete-then-create"],
  ["local_file.kubeconfig", "no-op"],
])("replacing %s means %s for what is inside", async (address, action) => {
  const planned = await (await applied()).run(plan, { replace: [address] });
  expect(planned.plan?.changes.find(({ key }) => key === "kube_item.app")?.action).toBe(action);
});
