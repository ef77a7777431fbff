// A cloud whose services and controllers leave things behind, with the table that finds them.
import { textAt, textMapAt, textsOf } from "../../../src/clouds/attributes.js";
import { recordedIn } from "../../../src/clouds/cloud.js";
import type { Leftovers, Query } from "../../../src/clouds/leftovers.js";
import { toPlain } from "../../../src/values/plain.js";
import { BOOL, listType, STRING } from "../../../src/values/types.js";
import { CloudError, type Values } from "../world/cloud.js";
import { computed, optional, required, type Kind, type Service } from "../world/service.js";
import { item, sim } from "../world/services.js";
import { World } from "../world/world.js";

/** Its id is its name, so another object can have it later. */
const named: Kind = {
  ...item,
  attributes: {
    ...item.attributes,
    account: computed(),
    attached: optional(BOOL),
    locked: optional(BOOL),
    skip_destroy: optional(BOOL),
  },
  create: (_, { place }) => ({ account: place }),
  delete(object, session) {
    if (object.values.locked) throw new CloudError("status 403: it is locked");
    item.delete!(object, session);
  },
};

/** What `holds` a network is inside it. */
const network: Kind = { ...named, create: ({ uid }, { place }) => ({ id: `net:${uid}`, account: place }) };

const TYPES = ["shop_fn", "shop_log", "shop_net", "shop_nic", "shop_vm", "shop_disk", "shop_cluster", "shop_lb"];

const byId = (type: string, id: string): Query => ({ kind: "import", finds: type, object: { types: [type], id } });

/** Like a real filter, a search by tag matches loosely: by the start of the value. */
const find = (type: string, given: object): Query => ({
  kind: "data",
  finds: type,
  dataSource: "shop_find",
  arguments: { type, ...given },
  results: "ids",
  sight: (id) => ({ types: [type], id: textsOf([id])[0]! }),
});

const leftovers: Leftovers = {
  types: TYPES,
  tagsOf: (value) => textMapAt(value, "tags"),
  byTags: (tags) => TYPES.map((type) => find(type, { tag: Object.entries(tags)[0]!.join("=") })),
  trails: [
    {
      from: ["shop_fn"],
      evidence: "derived",
      reads: ["name"],
      queries: (fn) => [byId("shop_log", `/fn/${textAt(fn, "name")}`)],
    },
    {
      from: ["shop_cluster"],
      evidence: "cluster",
      reads: ["name"],
      queries: (cluster) =>
        ["shop_lb", "shop_nic", "shop_disk"].map((type) => find(type, { tag: `cluster=${textAt(cluster, "name")}` })),
      confirms: (tags, cluster) => tags.cluster === textAt(cluster, "name"),
    },
    {
      from: ["shop_net"],
      evidence: "inside",
      reads: ["id"],
      queries: (net) => ["shop_nic", "shop_vm", "shop_lb"].map((type) => find(type, { inside: textAt(net, "id") })),
    },
  ],
  again: {
    reads: ["name"],
    locate: (type, value) => (type === "shop_net" ? undefined : { types: [type], id: textAt(value, "name")! }),
  },
  gone: /NotFound/,
  isIdle: { shop_nic: (nic) => !(toPlain(nic) as Values).attached },
  running: ["shop_fn", "shop_vm", "shop_cluster"],
  holdingData: ["shop_disk"],
  claims: /^(?:cluster|owner)$/,
};

export const shop: Service = {
  name: "shop",
  table: {
    ...sim.table!,
    blockersNamed: { after: /is held by/, id: /\S+$/g },
    ids: { shape: /^net:\S+$/, attributes: ["id"] },
    dimensions: [
      {
        ...sim.table!.dimensions![0]!,
        place: (object) => recordedIn(object.text("account")),
        signedIn: { dataSource: "shop_identity", attributes: ["account"] },
      },
    ],
    guards: [{ kind: "switch", types: ["shop_*"], attribute: "locked", on: true, off: false, inCloud: true }],
    leftovers,
  },
  settings: sim.settings,
  placeOf: sim.placeOf,
  kinds: Object.fromEntries(TYPES.map((type) => [type, type === "shop_net" ? network : named])),
  dataSources: {
    shop_identity: sim.dataSources!.sim_identity!,
    shop_log: { attributes: { name: required(), id: computed() }, read: ({ name }) => ({ id: name }) },
    shop_find: {
      attributes: { type: required(), tag: optional(), inside: optional(), ids: computed(listType(STRING)) },
      read({ type, tag, inside }, { cloud, place }) {
        const fits = ({ tags, holds }: Values) =>
          inside ? holds?.includes(inside) : Object.entries(tags ?? {}).some((one) => one.join("=").startsWith(tag));
        const all = cloud.all().filter((one) => one.place === place && one.type === type && fits(one.values));
        return { ids: all.map(({ values }) => values.id) };
      },
    },
  },
};

export const newWorld = (config: string) => new World([shop]).write(config);

/** Makes an object that no run may delete. */
export const neighbour = (world: World, type: string, values: Values, place = "main") =>
  world.addForeign(place, `shop_${type}`, values);

/** Makes an object as the stack's services would. */
export const stray = (world: World, type: string, values: Values) =>
  world.cloud.put({ ...neighbour(world, type, values), foreign: false });
