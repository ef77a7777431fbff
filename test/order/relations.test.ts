// The orders that the real tables' relations give, and what they keep.
import { expect, test } from "vitest";
import { canCoexist } from "../../src/clouds/rules/ids.js";
import { withFreersFirst } from "../../src/order/reordering.js";
import { describeDropped, orderSteps } from "../../src/order/steps.js";
import { Freers } from "../../src/plan/freers.js";
import { neededBy } from "../../src/plan/review/keeping.js";
import { chooseReplacementOrders } from "../../src/plan/review/replacement-order.js";
import { fromPlain } from "../../src/values/plain.js";
import { AZURE, chains, orderOf, planOf, type Spec, type Stack } from "./plans.js";

const typed = (name: string, namespace?: string, more = {}): Spec => ({
  before: { metadata: [{ name, namespace }], ...more },
});
const manifest = (apiVersion: string, kind: string, metadata: object, more = {}): Spec => ({
  before: { object: { apiVersion, kind, metadata, ...more } },
});
const widget = (more = {}) => manifest("example.com/v1", "Widget", { name: "blue", namespace: "shop", ...more });
const DEFINITION = manifest(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  { name: "widgets.example.com" },
  { spec: { group: "example.com", names: { kind: "Widget" } } },
);
const release = (namespace: string): Spec => ({ before: { name: "app", namespace } });
const pods = (spec: object) => ({ spec: [{ template: [{ spec: [spec] }] }] });
const BINDING = typed("binding", undefined, {
  role_ref: [{ kind: "ClusterRole", name: "role" }],
  subject: [{ kind: "ServiceAccount", name: "runner", namespace: "shop" }],
});
const VOLUME = typed("disk", undefined, { spec: [{ claim_ref: [{ name: "data", namespace: "shop" }] }] });
const NETWORK = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n";
const SUBNET: Spec = { before: { id: `${NETWORK}/subnets/a` }, recorded: ["azurerm_virtual_network.network"] };
const network = (after: Spec["after"]): Spec => ({
  action: "update",
  before: { id: NETWORK, address_space: ["10.0.0.0/16"] },
  after,
});
const grant = (objects: string[]) => ({ role: "r", database: "d", schema: "s", object_type: "table", objects });
const aliased = (spec: Spec, type: string): Spec => {
  const { prior, provider } = planOf({ [type]: spec }).changes[0]!;
  const other = { ...provider, alias: "other" };
  return { ...spec, change: { provider: other, prior: { ...prior!, provider: other } } };
};

/** Steps go by their names alone, and a delete without its verb. */
const brief = (pairs: string[]) => pairs.map((pair) => pair.replace(/delete |\w+\./g, "")).sort();

test.each<[string, Stack, string[]]>([
  [
    "a namespace outlasts what any provider keeps in it",
    {
      "kubernetes_namespace_v1.shop": typed("shop"),
      "kubernetes_secret.secret": typed("a", "shop"),
      "kubernetes_secret.elsewhere": typed("a", "other"),
      "helm_release.release": release("shop"),
      "kubectl_manifest.map": { before: { kind: "ConfigMap", api_version: "v1", name: "a", namespace: "shop" } },
    },
    ["secret < shop", "release < shop", "map < shop"],
  ],
  [
    "an object lies in the namespace of its own cluster",
    {
      "kubernetes_namespace_v1.near": typed("shop"),
      "kubernetes_namespace_v1.far": aliased(typed("shop"), "kubernetes_namespace_v1.far"),
      "kubernetes_secret.secret": typed("a", "shop"),
    },
    ["secret < near"],
  ],
  [
    "a custom resource goes before its operator's release, and that before the definition",
    {
      "kubernetes_manifest.definition": DEFINITION,
      "kubernetes_manifest.widget": widget(),
      "helm_release.operator": release("system"),
    },
    ["widget < operator < definition"],
  ],
  [
    "a workload outlasts only the custom resources that have finalizers",
    {
      "kubernetes_manifest.held": widget({ finalizers: ["example.com/clean"] }),
      "kubernetes_manifest.free": widget({ name: "red" }),
      "kubernetes_deployment_v1.operator": typed("operator", "system"),
    },
    ["held < operator"],
  ],
  [
    "a binding and its role outlast what runs or signs in as its subject",
    {
      "kubernetes_cluster_role_v1.role": typed("role"),
      "kubernetes_cluster_role_binding_v1.binding": BINDING,
      "kubernetes_deployment_v1.runs": typed("a", "shop", pods({ service_account_name: "runner" })),
      "kubernetes_deployment_v1.other": typed("b", "shop", pods({ service_account_name: "other" })),
      "kubernetes_token_request_v1.token": typed("runner", "shop"),
      "helm_release.signed": { ...release("far"), providerNeeds: ["kubernetes_token_request_v1.token"] },
    },
    ["runs < binding < role", "signed < binding", "signed < token"],
  ],
  [
    "a grant outlasts what signs in as its role",
    {
      "postgresql_role.role": { before: { name: "r" } },
      "postgresql_grant_role.member": { before: { role: "r", grant_role: "admin" } },
      "postgresql_schema.signed": { before: { name: "s", database: "d" }, providerNeeds: ["postgresql_role.role"] },
    },
    ["signed < member < role"],
  ],
  [
    "a claim goes before its volume, and still after its backup",
    {
      "kubernetes_persistent_volume_claim_v1.claim": typed("data", "shop"),
      "null_resource.backup": { recorded: ["kubernetes_persistent_volume_claim_v1.claim"] },
      "kubernetes_persistent_volume_v1.volume": {
        ...VOLUME,
        recorded: ["null_resource.backup", "kubernetes_persistent_volume_claim_v1.claim"],
      },
    },
    ["backup < claim < volume"],
  ],
  [
    "the update that gives a publication away goes before its owner's delete",
    {
      "postgresql_role.role": { before: { name: "r" } },
      "postgresql_publication.feed": {
        action: "update",
        before: { owner: "r" },
        after: { owner: "other" },
        recorded: ["postgresql_role.role"],
      },
    },
    ["update feed < role"],
  ],
  [
    "a bucket's shields go after it, and its policy and objects before",
    {
      "aws_s3_bucket.bucket": { before: { bucket: "b" } },
      ...Object.fromEntries(
        ["bucket_versioning.versions", "bucket_policy.policy", "object.object"].map((name) => [
          `aws_s3_${name}`,
          { before: { bucket: "b" }, recorded: ["aws_s3_bucket.bucket"] },
        ]),
      ),
    },
    ["policy < bucket < versions", "object < bucket"],
  ],
  [
    "a network's update goes before its subnet's delete",
    { "azurerm_virtual_network.network": network({ tags: { a: "b" } }), "azurerm_subnet.subnet": SUBNET },
    ["update network < subnet"],
  ],
  [
    "unless it gives up the subnet's range",
    {
      "azurerm_virtual_network.network": network({ address_space: ["10.1.0.0/16"] }),
      "azurerm_subnet.subnet": SUBNET,
    },
    ["subnet < update network"],
  ],
  [
    "a create waits for the delete of its kind and name, whatever the type",
    {
      "kubernetes_daemonset.old": typed("a", "shop"),
      "kubernetes_daemon_set_v1.new": { ...typed("a", "shop"), action: "create" },
      "kubernetes_secret_v1.other": { ...typed("a", "shop"), action: "create" },
    },
    ["old < create new"],
  ],
  [
    "in Azure a name counts within its parent",
    {
      "azurerm_subnet.old": { before: { name: "A", virtual_network_name: "n" } },
      "azurerm_subnet.new": { action: "create", before: { name: "a", virtual_network_name: "n" } },
      "azurerm_subnet.far": { action: "create", before: { name: "a", virtual_network_name: "m" } },
    },
    ["old < create new"],
  ],
  [
    "a provider without a table goes by type and name",
    { "acme_disk.old": { before: { name: "a" } }, "acme_disk.new": { action: "create", before: { name: "a" } } },
    ["old < create new"],
  ],
  [
    "a grant is made after the delete of one that overlaps",
    {
      "postgresql_grant.old": { before: grant(["a"]) },
      "postgresql_grant.all": { action: "create", before: grant([]) },
      "postgresql_grant.apart": { action: "create", before: grant(["b"]) },
    },
    ["old < create all"],
  ],
  [
    "Google's contents go first",
    {
      "google_sql_database_instance.server": { before: { project: "p", name: "i" } },
      "google_sql_user.user": { before: { project: "p", instance: "i" } },
      "google_sql_user.far": { before: { project: "q", instance: "i" } },
    },
    ["user < server"],
  ],
])("%s", (_name, stack, expected) => {
  expect(brief(orderOf(orderSteps(planOf(stack))))).toEqual(chains(...expected));
});

test("the plan says which recorded order gives way, and is silent about a shield", () => {
  const graph = orderSteps(
    planOf({
      "kubernetes_persistent_volume_claim_v1.claim": typed("data", "shop"),
      "kubernetes_persistent_volume_v1.volume": {
        ...VOLUME,
        recorded: ["kubernetes_persistent_volume_claim_v1.claim"],
      },
      "aws_s3_bucket.bucket": { before: { bucket: "b" } },
      "aws_s3_bucket_versioning.versions": { before: { bucket: "b" }, recorded: ["aws_s3_bucket.bucket"] },
    }),
  );
  expect(graph.dropped.map(({ outweighedBy }) => outweighedBy?.kind)).toEqual(["holds"]);
  expect(describeDropped(graph).map(({ code }) => code)).toEqual(["order-dropped"]);
});

test("what is kept keeps its namespace, its definition and what may be its operator", () => {
  const plan = planOf({
    "kubernetes_namespace_v1.shop": typed("shop"),
    "kubernetes_manifest.definition": DEFINITION,
    "kubernetes_manifest.widget": widget(),
    "kubernetes_secret_v1.secret": typed("a", "shop"),
    "helm_release.operator": release("system"),
  });
  const kept = [...neededBy(plan, ["kubernetes_manifest.widget"]).keys()];
  expect(brief(kept)).toEqual(["definition", "operator", "shop"]);
});

test.each([
  [["a", "b"], "delete-then-create"],
  [[], "delete-then-create"],
  [["b"], "create-then-delete"],
])("a grant on a, replaced by one on %j, is %s", (objects, action) => {
  const plan = planOf({
    "postgresql_grant.g": { action: "create-then-delete", before: grant(["a"]), after: { objects } },
  });
  expect(chooseReplacementOrders(plan).changes[0]!.action).toBe(action);
});

test.each([
  ["10.0.2.0/24", true],
  ["10.0.0.0/16", false],
  ["10.0.1.128/25", false],
  ["fd00::/64", true],
  ["nonsense", false],
])("a subnet of %s can exist beside 10.0.1.0/24: %s", (range, expected) => {
  const subnet = (name: string, prefix: string) => fromPlain({ name, address_prefixes: [prefix] });
  const reason = canCoexist(AZURE, "azurerm_subnet", subnet("old", "10.0.1.0/24"), subnet("new", range));
  expect(reason !== undefined).toBe(expected);
});

const HOOK = "kubernetes_validating_webhook_configuration_v1.hook";
const BEHIND_HOOK: Stack = {
  [HOOK]: typed("hook", undefined, { webhook: [{ name: "check.example.com" }] }),
  "kubernetes_namespace_v1.shop": { ...typed("shop"), recorded: [HOOK] },
  "kubernetes_secret_v1.refused": { ...typed("a", "shop"), recorded: [HOOK] },
};
const DEPENDED_ON = "pq: cannot drop it because other objects depend on it";

test.each<[string, Stack, string, string[]]>([
  [
    "a dead webhook goes first, and the namespace still last",
    BEHIND_HOOK,
    'Internal error occurred: failed calling webhook "check.example.com": no endpoints',
    ["hook < refused < shop"],
  ],
  [
    "a webhook that denies is not got round",
    BEHIND_HOOK,
    'admission webhook "check.example.com" denied the request',
    ["refused < shop < hook"],
  ],
  [
    "a database frees a role, after its backup",
    {
      "postgresql_database.shop": { before: { name: "shop" } },
      "null_resource.backup": { recorded: ["postgresql_database.shop"] },
      "postgresql_role.refused": { recorded: ["postgresql_database.shop", "null_resource.backup"] },
    },
    DEPENDED_ON,
    ["backup < shop < refused"],
  ],
  [
    "a schema that holds tables goes with its database",
    {
      "postgresql_database.shop": { before: { name: "shop" } },
      "postgresql_schema.refused": { before: { database: "shop" }, recorded: ["postgresql_database.shop"] },
    },
    DEPENDED_ON,
    ["shop < refused"],
  ],
])("%s", (_name, stack, error, expected) => {
  const plan = planOf(stack);
  const graph = orderSteps(plan);
  const idOf = (wanted: string) => graph.nodes.findIndex((node) => "change" in node && node.change.key === wanted);
  const refused = plan.changes.find(({ address }) => address.name === "refused")!;
  const freed = new Freers(plan)
    .of(refused, error)
    .map(({ key, ...why }) => ({ ...why, freer: idOf(key), refused: idOf(refused.key) }));
  expect(brief(orderOf(withFreersFirst(graph, freed)))).toEqual(chains(...expected));
});
