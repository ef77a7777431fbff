// The Resource Manager protocol of the local Azure: paths, verbs and long-running operations.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { busy, notFound, refuseDelete, refuseLate, refuseWrite } from "./azure-refusals.mjs";
import { childrenOf, groupOf, kindOf, nameOf, ownerOf, same, within } from "./azure-resources.mjs";
import { TENANT } from "./azure-sign-in.mjs";

const NAMESPACES = ["Microsoft.Authorization", "Microsoft.Compute", "Microsoft.Network", "Microsoft.Resources"];
const LONGEST_POLL = 500;

/** Answers are `{ status, body, headers }`, and a refusal also has `error`. */
export class Manager {
  #operations = new Map();
  /** Seconds that a change takes, by "METHOD kind". Any other is instant. */
  durations = new Map();

  constructor(resources, subscriptions, origin) {
    Object.assign(this, { resources, subscriptions, origin });
  }

  async answer(method, path, body) {
    if (path === "/subscriptions") return ok({ value: this.subscriptions.map(describeSubscription) });
    const [, subscription, rest] = /^\/subscriptions\/([^/]+)(.*)/i.exec(path) ?? [];
    if (!subscription)
      return this.refuse(path, {
        status: 404,
        code: "MissingSubscription",
        message: "The request did not have a subscription or a valid tenant level resource provider.",
      });
    if (!this.subscriptions.includes(subscription)) {
      return this.refuse(path, {
        status: 404,
        code: "SubscriptionNotFound",
        message: `The subscription '${subscription}' could not be found.`,
      });
    }
    if (rest === "") return ok(describeSubscription(subscription));
    if (rest === "/providers") return ok({ value: NAMESPACES.map(describeNamespace) });
    if (/^\/providers\/[^/]+$/.test(rest)) return ok(describeNamespace(nameOf(rest)));
    if (kindOf(path) === "operations") return this.#poll(nameOf(path));

    // An id has an even number of segments. An odd number is a list, a view or an action.
    if (path.split("/").length % 2 === 0) return this.#collection(method, path);
    if (method === "GET") return this.#read(path);
    const running = [...this.#operations.values()].find(
      ({ id, outcome }) => !outcome && same(ownerOf(id), ownerOf(path)),
    );
    if (running) return this.refuse(path, busy(running.url));
    return method === "DELETE" ? this.#delete(path) : this.#write(method, path, body);
  }

  /** With `late`, the request is accepted and its operation then fails. */
  refuse(id, { status = 400, late = false, code, message = code }) {
    if (late)
      return { ...this.#start(id, 0, () => ({ code, message })), status: 200, body: this.resources.find(id) ?? {} };
    return { status, body: { error: { code, message, details: [] } }, error: code };
  }

  async #read(id) {
    // A provider polls without pause for an object to go, so the waiting is done here.
    if (this.resources.find(id)?.properties.provisioningState === "Deleting") await sleep(LONGEST_POLL);
    const object = this.resources.find(id);
    return object ? ok(this.resources.view(object)) : this.refuse(id, notFound(this.resources, id));
  }

  #collection(method, path) {
    const { resources } = this;
    const scope = path.replace(/(\/providers\/[^/]+)?\/[^/]+$/, "");
    if (groupOf(scope) && !resources.find(scope)) return this.refuse(scope, notFound(resources, scope));
    if (method === "POST") return this.#start(scope, 0, () => {});
    const kind = nameOf(path).toLowerCase();
    if (kind === "instanceview")
      return ok({ statuses: [{ code: "ProvisioningState/succeeded" }, { code: "PowerState/running" }] });
    const found =
      kind === "resources"
        ? resources.all().filter(({ id }) => !["resourcegroups", "locks"].includes(kindOf(id)))
        : resources
            .all()
            .flatMap((object) => [object, ...childrenOf(object)])
            .filter(({ id }) => kindOf(id) === kind);
    return ok({ value: found.filter(({ id }) => within(id, scope)).map((object) => resources.view(object)) });
  }

  #write(method, id, body) {
    const { resources } = this;
    const old = resources.find(id);
    if (method === "PATCH" && !old) return this.refuse(id, notFound(resources, id));
    const draft = resources.draft(
      id,
      method === "PATCH" ? { ...old, ...body, properties: merge(old.properties, body.properties) } : body,
    );
    const refusal = refuseWrite(resources, draft);
    if (refusal) return this.refuse(id, refusal);

    const status = old || kindOf(id) === "disks" ? 200 : 201;
    const seconds = old && this.durations.get(`PUT ${kindOf(id)}`);
    if (seconds) {
      const operation = this.#start(
        id,
        seconds,
        () => refuseLate(resources, id) ?? refuseWrite(resources, draft) ?? resources.put(draft),
      );
      return {
        ...operation,
        status,
        body: { ...draft, properties: { ...draft.properties, provisioningState: "Updating" } },
      };
    }
    const late = refuseLate(resources, id);
    if (late) return this.refuse(id, { ...late, late: true });
    resources.put(draft);
    return { status, body: resources.view(draft) };
  }

  #delete(id) {
    const { resources } = this;
    const object = resources.find(id);
    if (!object) return resources.find(groupOf(id) ?? id) ? { status: 204 } : this.refuse(id, notFound(resources, id));
    const refusal = refuseDelete(resources, id);
    if (refusal) return this.refuse(id, refusal);

    const seconds = this.durations.get(`DELETE ${kindOf(id)}`);
    if (!seconds) return (resources.remove(id), { status: 200 });
    object.properties.provisioningState = "Deleting";
    return this.#start(id, seconds, () => resources.remove(id));
  }

  /** Starts an operation on `id` that calls `finish` after `seconds`. It fails if that returns a refusal. */
  #start(id, seconds, finish) {
    const name = randomUUID();
    const url = `${this.origin}/subscriptions/${id.split("/")[2]}/providers/Microsoft.Network/locations/westeurope/operations/${name}?api-version=2024-05-01`;
    const operation = { id, url };
    operation.ended = sleep(seconds * 1000, undefined, { ref: false }).then(() => {
      const error = finish();
      operation.outcome = error
        ? { status: "Failed", error: { code: error.code, message: error.message, details: [] } }
        : { status: "Succeeded" };
      return error?.code;
    });
    this.#operations.set(name, operation);
    return { status: 202, headers: { "azure-asyncoperation": url, "retry-after": "0" }, ended: operation.ended };
  }

  async #poll(name) {
    const operation = this.#operations.get(name);
    await Promise.race([operation.ended, sleep(LONGEST_POLL)]);
    return { ...ok(operation.outcome ?? { status: "InProgress" }), headers: { "retry-after": "0" } };
  }
}

const ok = (body) => ({ status: 200, body });
const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const merge = (old, patch = {}) => ({
  ...old,
  ...Object.fromEntries(
    Object.entries(patch).map(([key, value]) => [
      key,
      isMap(value) && isMap(old[key]) ? merge(old[key], value) : value,
    ]),
  ),
});

const describeNamespace = (namespace) => ({ namespace, registrationState: "Registered", resourceTypes: [] });
const describeSubscription = (id) => ({
  id: `/subscriptions/${id}`,
  subscriptionId: id,
  tenantId: TENANT,
  displayName: `Subscription ${id.slice(0, 4)}`,
  state: "Enabled",
  subscriptionPolicies: {
    locationPlacementId: "Public_2014-09-01",
    quotaId: "PayAsYouGo_2014-09-01",
    spendingLimit: "Off",
  },
});
