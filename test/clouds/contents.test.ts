// Whose a container's contents are, by the real tables, with the data sources' answers given.
import { expect, test, vi } from "vitest";
import { reconsider, withoutVanishedPart } from "../../src/clients/absence/vanished.js";
import { ProviderClient } from "../../src/clients/client.js";
import { LoggedAnswers } from "../../src/clients/logged-answers.js";
import { Lister } from "../../src/clients/queries.js";
import { failureWith } from "../../src/clients/replies.js";
import { inventoryOf } from "../../src/clouds/rules/relations.js";
import { findGuards } from "../../src/inventory/guards.js";
import { findStrangers } from "../../src/inventory/strangers.js";
import { providerError } from "../../src/providers/reply.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { blockSchema } from "../../src/values/schema.js";
import { DYNAMIC } from "../../src/values/types.js";

const ARGUMENTS = "api_version kind namespace field_selector name resource_group_name database bucket max_keys";
const block = blockSchema({
  attributes: Object.fromEntries(ARGUMENTS.split(" ").map((name) => [name, { type: DYNAMIC, optional: true }])),
});

/** `answer` gives a data source's attributes, or an error's text. */
function clientOf(name: string, answer: (given) => object | string) {
  const source = `registry.opentofu.org/hashicorp/${name}`;
  const provider = {
    source,
    schema: { resource: () => ({ block }) },
    async readData(_type: string, config) {
      const given = answer(toPlain(config));
      if (typeof given === "string") return { diagnostics: [providerError("Failed", given)] };
      return { value: fromPlain(given), diagnostics: [] };
    },
  };
  const { judgeAbsence } = ProviderClient.prototype;
  return {
    address: { module: [], source },
    judgeAbsence,
    provider,
    process: async () => provider,
    limited: (_, work) => work(),
    loggedAnswers: new LoggedAnswers({ startAnother: async () => undefined }),
  };
}

async function strangers(client, type: string, attributes: object, ours: string[] = [], ourCount?: number) {
  const container = fromPlain(attributes);
  const inventory = inventoryOf({ provider: client.address, address: { type }, value: container })!;
  const lister = new Lister(client, "once");
  const { status, items } = await findStrangers({ lister, inventory, container, ours: [new Set(ours)], ourCount });
  return status === "complete" ? items : status;
}

const object = (kind: string, name: string, metadata = {}, more = {}) => ({
  kind,
  metadata: { name, namespace: "shop", ...metadata },
  ...more,
});
const ownedBy = (kind: string, name: string) => ({ ownerReferences: [{ apiVersion: "v1", kind, name }] });
const ofRelease = (name: string) => ({
  annotations: { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "shop" },
});
const DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget" },
    versions: [{ name: "v1", served: true }],
  },
};

function cluster(objects, { denied = "", hidesNames = false } = {}) {
  return clientOf("kubernetes", ({ kind, field_selector: selector }) => {
    if (!kind) return { namespaces: ["shop"] };
    if (kind === denied) return `${kind} is forbidden`;
    const tests = (selector?.split(",") ?? []).map((one) => /(!?)=(.*)/.exec(one));
    const found = objects.filter(
      (one) => one.kind === kind && tests.every(([, not, name]) => (one.metadata.name === name) === !not),
    );
    return { objects: hidesNames && kind === "Widget" ? found.map(() => ({})) : found };
  });
}

const inNamespace = (client, ours?: string[]) =>
  strangers(client, "kubernetes_namespace_v1", { metadata: [{ name: "shop" }] }, ours);

test.each([
  ["the platform's", [object("ServiceAccount", "default"), object("ConfigMap", "kube-root-ca.crt")], []],
  ["what is being deleted", [object("Secret", "a", { deletionTimestamp: "now" })], []],
  [
    "pods, by their deployment",
    ["ours", "theirs"].flatMap((name) => [
      object("Pod", name, ownedBy("ReplicaSet", name)),
      object("ReplicaSet", name, ownedBy("Deployment", name)),
      object("Deployment", name),
    ]),
    ["Deployment shop/theirs", "Pod shop/theirs", "ReplicaSet shop/theirs"],
  ],
  [
    "a release's records, objects and claims",
    ["ours", "theirs"].flatMap((name) => [
      object("Secret", name, { labels: { owner: "helm", name } }),
      object("StatefulSet", name, ofRelease(name), {
        spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] },
      }),
      object("PersistentVolumeClaim", `data-${name}-0`),
    ]),
    ["PersistentVolumeClaim shop/data-theirs-0", "Secret shop/theirs", "StatefulSet shop/theirs"],
  ],
  [
    "an owner outside the namespace",
    [
      object("Node", "n"),
      object("Secret", "held", ownedBy("Node", "n")),
      object("Secret", "b", ownedBy("Node", "gone")),
    ],
    ["Secret shop/held"],
  ],
  [
    "owners in a loop",
    [object("Secret", "a", ownedBy("Secret", "b")), object("Secret", "b", ownedBy("Secret", "a"))],
    ["Secret shop/a", "Secret shop/b"],
  ],
  ["custom resources", [DEFINITION, object("Widget", "blue")], ["Widget.example.com shop/blue"]],
])("in a namespace: %s", async (_name, objects, expected) => {
  expect(await inNamespace(cluster(objects), ["Deployment shop/ours", "Helm release shop/ours"])).toEqual(expected);
});

test("a listing that fails is not an empty one", async () => {
  expect(await inNamespace(cluster([], { denied: "Secret" }))).toBe("failed");
  const { provider } = clientOf("aws", () => "api error AccessDenied");
  const bucket = { provider, type: "aws_s3_bucket", value: fromPlain({ bucket: "b", force_destroy: false }) };
  const { blocking } = await findGuards({ ...bucket, configured: () => undefined, managed: [], unprotect: false });
  expect(blocking).toHaveLength(1);
});

test("custom resources that come without names are still told from ours", async () => {
  const client = cluster([DEFINITION, object("Widget", "blue")], { hidesNames: true });
  const found = (ours: string[]) => strangers(client, "kubernetes_manifest", { object: DEFINITION }, ours);
  expect(await found(["Widget.example.com shop/blue"])).toEqual([]);
  expect(await found(["Widget.example.com shop/red"])).toHaveLength(1);
});

const WIDGETS = [
  object("Widget", "by-hand"),
  object("Widget", "in-state"),
  object("Widget", "of-a-release", ofRelease("ours")),
  object("Widget", "owned", ownedBy("Secret", "ours")),
];
const OURS = ["Widget.example.com shop/in-state", "Helm release shop/ours", "Secret shop/ours"];
const NAMELESS = [expect.stringContaining("shop/*")];

test.each([
  ["has them", true, WIDGETS, undefined, ["Widget.example.com shop/by-hand"], 1],
  ["lacks one", true, WIDGETS.slice(2), undefined, NAMELESS, 1],
  ["is of a call that fails", true, WIDGETS, "forbidden", NAMELESS, 1],
  ["is not needed", false, [], undefined, ["Widget.example.com shop/by-hand"], 0],
])(
  "custom resources' names and owners, where the log %s",
  async (_name, hidesNames, items, error, expected, starts) => {
    const client = cluster([DEFINITION, ...WIDGETS], { hidesNames });
    const startAnother = vi.fn(async ({ takeLog }) => {
      const { provider } = clientOf("kubernetes", () => {
        const lists = [
          { apiVersion: DEFINITION.apiVersion, items: [] },
          { apiVersion: "example.com/v1", items },
        ];
        for (const body of ["not JSON", ...lists.map((list) => JSON.stringify(list))])
          takeLog({ tf_http_res_body: body });
        return error ?? {};
      });
      return { ...provider, close: async () => {} };
    });
    client.loggedAnswers = new LoggedAnswers({ startAnother });
    expect(await strangers(client, "kubernetes_manifest", { object: DEFINITION }, OURS)).toEqual(expected);
    expect(startAnother).toHaveBeenCalledTimes(starts);
  },
);

test("a database's schemas are foreign, but for the public one and an extension's", async () => {
  const client = clientOf("postgresql", () => ({ schemas: ["public", "cron", "ours", "theirs"] }));
  const ours = ["schema shop/ours", "extension shop/pg_cron"];
  expect(await strangers(client, "postgresql_database", { name: "shop" }, ours)).toEqual(["schema shop/theirs"]);
});

test.each([
  [3, 0],
  [2, 1],
])("a zone of five record sets, %i of them ours, has %i finding", async (ourCount, length) => {
  const client = clientOf("azurerm", () => ({ number_of_record_sets: 5 }));
  const zone = { name: "z", resource_group_name: "g" };
  expect(await strangers(client, "azurerm_dns_zone", zone, [], ourCount)).toHaveLength(length);
});

const failureOf = (text: string) =>
  failureWith("unknown", { ...providerError("Failed", text), code: "provider-error" });
const NO_KIND = 'no matches for kind "Widget" in group "example.com"';
const SERVED_ELSEWHERE = object("APIService", "v1", {}, { spec: { group: "example.com", service: { name: "s" } } });

test.each([
  ["its definition is gone", cluster([]), NO_KIND, undefined, "gone"],
  ["the same in a cluster that is not proved", cluster([]), NO_KIND, "no proof", "unproved"],
  ["its definition serves no version", cluster([DEFINITION]), NO_KIND, undefined, "failed"],
  ["the server behind its group is down", cluster([SERVED_ELSEWHERE]), NO_KIND, undefined, "failed"],
  ["definitions cannot be listed", cluster([], { denied: "CustomResourceDefinition" }), NO_KIND, undefined, "failed"],
  ["its version is not served", cluster([]), "cannot select exact GV from REST mapper", undefined, "failed"],
])("a manifest that cannot be read, where %s", async (_name, client, error, unproved, kind) => {
  const proof = { doubtOfAbsence: async () => unproved && { why: unproved } };
  const value = fromPlain({ object: { apiVersion: "example.com/v1", ...object("Widget", "blue") } });
  expect((await reconsider(client, { type: "kubernetes_manifest", value, proof }, failureOf(error))).kind).toBe(kind);
});

test.each([
  [["orders"], "nothing"],
  [["orders", "refunds"], { objects: ["refunds"] }],
  [["refunds"], undefined],
  [[], undefined],
])("of a grant on %j, with the table orders dropped, %j is left to revoke", (objects, expected) => {
  const failure = failureOf('pq: relation "public.orders" does not exist');
  const rest = withoutVanishedPart(clientOf("postgresql", String), "postgresql_grant", fromPlain({ objects }), failure);
  expect(typeof rest === "object" ? toPlain(rest) : rest).toEqual(expected);
});
