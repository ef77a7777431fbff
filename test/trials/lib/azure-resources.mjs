// The objects of the local Azure, as Resource Manager documents. Ids are compared without regard to case.
// A child (a subnet, a rule, an IP configuration) lives inside its parent's document, as it does in Azure.
import { randomUUID } from "node:crypto";

export const same = (a, b) => a.toLowerCase() === b.toLowerCase();
export const within = (id, scope) => `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
export const nameOf = (id) => id.split("/").at(-1);
/** The last type in an id, in lower case: "subnets", "publicipaddresses", "resourcegroups". */
export const kindOf = (id) => id.split("/").at(-2).toLowerCase();
export const groupOf = (id) => /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+/i.exec(id)?.[0];
/** The top-level object that an id is or is a child of. */
export const ownerOf = (id) => /^.*\/providers\/[^/]+\/[^/]+\/[^/]+/i.exec(id)?.[0] ?? id;

const CHILDREN = {
  virtualnetworks: ["subnets", "virtualNetworkPeerings"],
  networksecuritygroups: ["securityRules"],
  routetables: ["routes"],
  networkinterfaces: ["ipConfigurations"],
  loadbalancers: [
    "frontendIPConfigurations",
    "backendAddressPools",
    "loadBalancingRules",
    "probes",
    "inboundNatRules",
    "outboundRules",
  ],
};

/** Read-only properties that point back at whatever holds an object: property -> kind of holder. */
const HOLDERS = {
  subnets: { ipConfigurations: /ipconfigurations$/ },
  publicipaddresses: { ipConfiguration: /ipconfigurations$/ },
  networkinterfaces: { virtualMachine: /^virtualmachines$/ },
  networksecuritygroups: { networkInterfaces: /^networkinterfaces$/, subnets: /^subnets$/ },
  routetables: { subnets: /^subnets$/ },
};

export class Resources {
  #documents = new Map();
  #addresses = 3;

  /** Every top-level object. */
  all() {
    return [...this.#documents.values()];
  }

  find(id) {
    const owner = this.#documents.get(ownerOf(id).toLowerCase());
    return owner && [owner, ...childrenOf(owner)].find((object) => same(object.id, id));
  }

  /** The ids of the objects and children that refer to `id`. */
  holders(id) {
    return this.all()
      .flatMap(references)
      .filter(({ target }) => same(target, id))
      .map(({ holder }) => holder);
  }

  /** An object as a GET shows it. */
  view(object) {
    const shown = structuredClone(object);
    for (const part of [shown, ...childrenOf(shown)]) {
      for (const [property, kind] of Object.entries(HOLDERS[kindOf(part.id)] ?? {})) {
        const links = this.holders(part.id)
          .filter((id) => kind.test(kindOf(id)))
          .map((id) => ({ id }));
        if (links.length > 0) part.properties[property] = property.endsWith("s") ? links : links[0];
      }
    }
    if (kindOf(shown.id) === "disks") shown.managedBy = this.holders(shown.id)[0];
    return shown;
  }

  /** The document that a PUT of `body` would store. */
  draft(id, body) {
    const old = this.find(id);
    const object = { ...structuredClone(body), id: old?.id ?? id, name: nameOf(id), type: typeOf(id) };
    const properties = (object.properties = { ...object.properties, provisioningState: "Succeeded" });
    const kind = kindOf(id);
    for (const property of Object.keys(HOLDERS[kind] ?? {})) delete properties[property];
    for (const collection of CHILDREN[kind] ?? []) {
      properties[collection] = (properties[collection] ?? []).map((child) =>
        this.draft(`${object.id}/${collection}/${child.name}`, child),
      );
    }

    if (kind === "publicipaddresses")
      properties.ipAddress = old?.properties.ipAddress ?? `203.0.113.${++this.#addresses}`;
    if (kind.endsWith("ipconfigurations") && properties.subnet && !properties.privateIPAddress) {
      const subnet = this.find(properties.subnet.id)?.properties;
      const prefix = subnet?.addressPrefix ?? subnet?.addressPrefixes[0];
      properties.privateIPAddress = old?.properties.privateIPAddress ?? prefix?.replace(/\d+\/\d+$/, ++this.#addresses);
    }
    if (kind === "networkinterfaces" && properties.ipConfigurations.length === 1)
      properties.ipConfigurations[0].properties.primary = true;
    if (kind === "virtualmachines") {
      properties.vmId = old?.properties.vmId ?? randomUUID();
      if (Object.keys(properties.additionalCapabilities ?? {}).length === 0) delete properties.additionalCapabilities;
    }
    return object;
  }

  put(object) {
    const owner = ownerOf(object.id);
    if (owner === object.id) this.#documents.set(owner.toLowerCase(), object);
    else this.#editSiblings(object.id, (siblings) => [...siblings, object]);
    if (kindOf(object.id) === "virtualmachines") this.#addSystemDisk(object);
  }

  /** Removes an object with everything under it. */
  remove(id) {
    if (ownerOf(id) !== id) this.#editSiblings(id, (siblings) => siblings);
    for (const key of this.#documents.keys()) if (within(key, id)) this.#documents.delete(key);
  }

  #editSiblings(id, edit) {
    const { properties } = this.find(ownerOf(id));
    const collection = id.split("/").at(-2);
    properties[collection] = edit((properties[collection] ?? []).filter((child) => !same(child.id, id)));
  }

  /** Azure makes a machine's system disk with it, and leaves it behind when the machine goes. */
  #addSystemDisk({ id, name, location, properties }) {
    const disk = properties.storageProfile.osDisk;
    disk.name ??= `${name}_OsDisk_1`;
    disk.diskSizeGB ??= 30;
    disk.managedDisk = { ...disk.managedDisk, id: `${groupOf(id)}/providers/Microsoft.Compute/disks/${disk.name}` };
    const sku = { name: disk.managedDisk.storageAccountType };
    this.put(
      this.draft(disk.managedDisk.id, {
        location,
        sku,
        properties: { diskSizeGB: disk.diskSizeGB, creationData: { createOption: "FromImage" } },
      }),
    );
  }
}

export const childrenOf = (object) =>
  (CHILDREN[kindOf(object.id)] ?? []).flatMap((collection) => object.properties[collection]);

/** Every link in a document, as `{ holder, target }`; the holder is the object itself or one of its children. */
export function references(object) {
  const children = childrenOf(object);
  const targets = (value) => {
    if (typeof value !== "object" || value === null || children.includes(value)) return [];
    return value.id?.startsWith("/subscriptions/") ? [value.id] : Object.values(value).flatMap(targets);
  };
  return [
    ...targets(object.properties).map((target) => ({ holder: object.id, target })),
    ...children.flatMap(references),
  ];
}

function typeOf(id) {
  const [namespace, ...path] = id.split("/providers/").slice(1).at(-1)?.split("/") ?? [
    "Microsoft.Resources",
    "resourceGroups",
  ];
  return [namespace, ...path.filter((_, index) => index % 2 === 0)].join("/");
}
