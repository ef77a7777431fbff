// What lies inside what in a cluster, and what must outlast what, across the three providers that reach one.
import type { Value } from "../../../values/value.js";
import { textAt, textMapAt, textsAt, valuesAt } from "../../attributes.js";
import { NO_KEYS } from "../../keys.js";
import type { Keys, Relations, Supporting } from "../../relations.js";
import { aliasesOf, INVENTORIES, VANISHINGS } from "./containers.js";
import { clusterObject, definedBy, isCustom, nameOf, ownName, RELEASE, type ClusterObject } from "./objects.js";

type Reader = (object: ClusterObject) => readonly string[];

const each =
  (read: Reader): Keys =>
  (type, value) =>
    read(clusterObject(type, value));

const ofKinds = (kinds: readonly string[], read: Reader = ownName): Keys =>
  each((object) => (object.kind !== undefined && kinds.includes(object.kind) ? read(object) : NO_KEYS));

/** The key of a rule that ties all on its one side to all on the other. */
const ANY = ["any"];

const CONTROLLERS = ["DaemonSet", "Deployment", "StatefulSet"];
const WORKLOADS = [...CONTROLLERS, "CronJob", "Job", "Pod", "ReplicaSet", "ReplicationController"];
const BINDINGS = ["RoleBinding", "ClusterRoleBinding"];
const WEBHOOKS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

const POD_SPECS = [
  ["spec", "spec"],
  ["spec.template.spec", "spec.template.spec"],
  ["spec.jobTemplate.spec.template.spec", "spec.job_template.spec.template.spec"],
] as const;

const inPods = ({ at }: ClusterObject, path: string, typed: string): string[] =>
  POD_SPECS.flatMap(([spec, typedSpec]) => at(`${spec}.${path}`, `${typedSpec}.${typed}`));

/** The objects of one kind that references such as `{ namespace, name }` point to. */
function referredTo(kind: string, { body, isManifest }: ClusterObject, path: string, typed: string): string[] {
  return valuesAt(body, isManifest ? path : typed).flatMap((reference) =>
    textsAt(reference, "name").map((name) => nameOf(kind, textAt(reference, "namespace") ?? "default", name)),
  );
}

const account = (namespace: string | undefined, name: string): string => nameOf("ServiceAccount", namespace, name);

/** A release does not show which accounts its pods run as. */
const someAccount = (namespace: string | undefined): string => `some account in ${namespace}`;
const everyAccount = (namespace: string | undefined): string => `system:serviceaccounts:${namespace}`;

function subjectsOf({ body, isManifest, namespace }: ClusterObject): string[] {
  return valuesAt(body, isManifest ? "subjects" : "subject").flatMap((subject) => {
    const name = textAt(subject, "name") ?? "";
    const [, userIn, user] = /^system:serviceaccount:([^:]+):(.+)$/.exec(name) ?? [];
    if (user !== undefined) return [account(userIn, user), someAccount(userIn)];
    if (textAt(subject, "kind") !== "ServiceAccount") return [name];
    const within = textAt(subject, "namespace") ?? namespace ?? "default";
    return [account(within, name), someAccount(within)];
  });
}

function runsAs(object: ClusterObject): string[] {
  const { kind, namespace } = object;
  if (kind === RELEASE) return [someAccount(namespace), everyAccount(namespace)];
  const [name = "default"] = inPods(object, "serviceAccountName", "service_account_name");
  return [account(namespace, name), everyAccount(namespace)];
}

/** An account, or a token of one, from which a provider may be set up. */
const signsInAs: Keys = (type, value) => {
  const { kind, namespace, name = "", body } = clusterObject(type, value);
  const isAccount = kind === "ServiceAccount" || type === "kubernetes_token_request_v1";
  const own = isAccount ? name : textMapAt(body, "metadata.annotations")["kubernetes.io/service-account.name"];
  return own === undefined ? NO_KEYS : [account(namespace, own), everyAccount(namespace)];
};

function roleOf({ namespace, at }: ClusterObject): string[] {
  const [kind = "ClusterRole"] = at("roleRef.kind");
  return at("roleRef.name").map((name) => nameOf(kind, kind === "Role" ? namespace : undefined, name));
}

const SUPPORTS: readonly Supporting[] = [
  {
    how: "a binding outlasts what runs or signs in as its subject",
    supporters: ofKinds(BINDINGS, subjectsOf),
    users: ofKinds([...WORKLOADS, RELEASE], runsAs),
    hosts: signsInAs,
  },
  {
    how: "a service account outlasts what runs as it",
    supporters: ofKinds(["ServiceAccount"]),
    users: ofKinds(WORKLOADS, runsAs),
  },
  {
    how: "a role outlasts its bindings",
    supporters: ofKinds(["Role", "ClusterRole"]),
    users: ofKinds(BINDINGS, roleOf),
  },
  {
    how: "a webhook's service outlasts its configuration",
    supporters: ofKinds(["Service"]),
    users: ofKinds(WEBHOOKS, (object) =>
      referredTo("Service", object, "webhooks.clientConfig.service", "webhook.client_config.service"),
    ),
  },
  // State does not say which release or workload is the operator of a kind, so each may be.
  {
    how: "a release may run the operator that finalizes a custom resource",
    supporters: ofKinds([RELEASE], () => ANY),
    users: each((object) => (isCustom(object) ? ANY : NO_KEYS)),
  },
  {
    how: "a workload may be the operator that finalizes a custom resource",
    supporters: ofKinds(CONTROLLERS, () => ANY),
    users: each((object) => (isCustom(object) && object.at("metadata.finalizers").length > 0 ? ANY : NO_KEYS)),
  },
  {
    how: "Helm cannot uninstall a custom resource whose definition is gone",
    supporters: ofKinds(["CustomResourceDefinition"], () => ANY),
    users: ofKinds([RELEASE], () => ANY),
  },
];

const LOCATING = ["host", "config_path", "config_paths", "config_context", "config_context_cluster"];

function serviceOf(settings: Value): string {
  return JSON.stringify(
    LOCATING.map((name) => [...textsAt(settings, name), ...textsAt(settings, `kubernetes.${name}`)]),
  );
}

export const CLUSTER_RELATIONS: Relations = {
  serviceOf,
  names: each(ownName),
  aliases: each(aliasesOf),
  contains: [
    {
      noun: "namespace",
      containers: ofKinds(["Namespace"], ({ name }) => (name === undefined ? NO_KEYS : [name])),
      contents: each(({ namespace }) => (namespace === undefined ? NO_KEYS : [namespace])),
    },
    {
      noun: "definition",
      containers: each(definedBy),
      contents: each((object) => (isCustom(object) ? [object.kind ?? ""] : NO_KEYS)),
    },
  ],
  holds: [
    {
      how: "a bound volume cannot go until its claim has",
      holders: ofKinds(["PersistentVolumeClaim"], (claim) => [
        ...ownName(claim),
        ...claim.at("spec.volumeName").map((name) => nameOf("PersistentVolume", undefined, name)),
      ]),
      held: ofKinds(["PersistentVolume"], (volume) => [
        ...ownName(volume),
        ...referredTo("PersistentVolumeClaim", volume, "spec.claimRef", "spec.claim_ref"),
      ]),
    },
    {
      how: "a claim cannot go while a pod uses it",
      holders: ofKinds(WORKLOADS, (workload) =>
        inPods(workload, "volumes.persistentVolumeClaim.claimName", "volume.persistent_volume_claim.claim_name").map(
          (name) => nameOf("PersistentVolumeClaim", workload.namespace, name),
        ),
      ),
      held: ofKinds(["PersistentVolumeClaim"]),
    },
  ],
  supports: SUPPORTS,
  // A webhook that answers, and denies the delete, is never got round.
  frees: [
    {
      how: "the refusal names its webhook, which does not answer",
      pointsTo: (_, error) => [...error.matchAll(/failed calling webhook \\*"([^"\\]+)/g)].map(([, name = ""]) => name),
      freers: ofKinds(WEBHOOKS, ({ at }) => at("webhooks.name", "webhook.name")),
      holdsNoData: true,
    },
  ],
  inventories: INVENTORIES,
  vanishings: VANISHINGS,
};
