// The three providers that every world has.
import { recordedIn } from "../../../src/clouds/cloud.js";
import { listType, mapType, NUMBER, STRING } from "../../../src/values/types.js";
import { CloudError } from "./cloud.js";
import { computed, optional, required, type Kind, type Service, type Session } from "./service.js";

const ERRORS = [
  { codes: ["InUse"], verdict: "blocked" },
  { codes: ["ExpiredToken"], verdict: "expired" },
] as const;

/** `holds` lists ids, whose objects cannot be deleted meanwhile. Deleting a `parent` takes its children along. */
export const item: Kind = {
  attributes: {
    size: optional(NUMBER),
    zone: optional(),
    holds: optional(listType(STRING)),
    parent: optional(),
    tags: optional(mapType(STRING)),
  },
  replacedBy: ["zone", "parent"],
  listed: true,
  delete({ values: { id } }, { cloud, place }) {
    const holder = cloud.all().find((other) => other.place === place && other.values.holds?.includes(id));
    if (holder) throw new CloudError(`InUse: ${id} is held by ${holder.values.id}`);
  },
};

export const thing: Kind = { ...item, create: ({ uid }) => ({ id: `sim:${uid}` }) };

/** Each has an endpoint of its own, and all that is there goes with it. */
export const server: Kind = {
  ...thing,
  attributes: { ...thing.attributes, endpoint: computed() },
  create: ({ uid }) => ({ id: `sim:${uid}`, endpoint: `https://${uid.replace(/\W/g, "-")}.test` }),
};

/** A public cloud. Its ids are unique and name the account, which `account` or `SIM_ACCOUNT` selects. */
export const sim: Service = {
  name: "sim",
  table: {
    remote: true,
    errors: ERRORS,
    servers: ["sim_server"],
    blockersNamed: { after: /is held by/, id: /sim:\S+/g },
    ids: { shape: /^sim:\S+$/, attributes: ["id"] },
    dimensions: [
      {
        name: "account",
        place: (object) => recordedIn(/^sim:([^/]+)/.exec(object.text("id") ?? "")?.[1]),
        signedIn: { dataSource: "sim_identity", attributes: ["account"] },
        settings: ["account"],
        environment: ["SIM_ACCOUNT"],
      },
    ],
  },
  settings: { account: optional() },
  placeOf: ({ account }, env) => account ?? env.SIM_ACCOUNT ?? "main",
  kinds: { sim_thing: thing, sim_server: server },
  dataSources: {
    sim_identity: { attributes: { account: computed() }, read: (_, { place }) => ({ account: place }) },
    sim_server: {
      attributes: { id: required(), endpoint: computed() },
      read({ id }, { cloud, place }) {
        const found = cloud.find(place, "sim_server", id);
        if (!found) throw new CloudError(`NotFound: there is no server ${id}`);
        return { endpoint: found.values.endpoint };
      },
    },
    sim_children: {
      attributes: { parent: required(), ids: computed(listType(STRING)) },
      read: ({ parent }, { cloud }) => ({
        ids: cloud.all().flatMap(({ values }) => (values.parent === parent ? values.id : [])),
      }),
    },
  },
};

/** A place that begins with `https://` answers only while its `sim_server` lives. Any other always does. */
function connect({ world, cloud, place }: Session) {
  if (world.down.has(place)) throw new CloudError(`dial tcp ${place}: connection refused`);
  if (!place.startsWith("https://") || cloud.all().some(({ values }) => values.endpoint === place)) return;
  throw new CloudError(`dial tcp: lookup ${place}: no such host`);
}

/** Like a cluster: ids are mere names, state does not record the host, and only a uid tells namesakes apart. */
export const kube: Service = {
  name: "kube",
  table: {
    remote: true,
    errors: ERRORS,
    endpoints: ["host"],
    probes: { name: "cluster", uid: "uid", settings: ["host"], environment: ["KUBE_HOST"] },
    fingerprints: [{ types: ["kube_*"], path: "uid" }],
  },
  settings: { host: optional(), token: optional() },
  placeOf: ({ host }, env) => host ?? env.KUBE_HOST ?? "cluster",
  connect,
  kinds: { kube_item: item },
};

/** The same without a table. */
export const bare: Service = {
  name: "bare",
  settings: { endpoint: optional(), token: optional() },
  placeOf: ({ endpoint }, env) => endpoint ?? env.BARE_ENDPOINT ?? "server",
  connect,
  kinds: { bare_item: item },
};
