// How to list what is in a namespace or of a definition's kind, and tell whose it is.
import type { Value } from "../../../values/value.js";
import { textAt, textMapAt, textsAt, valuesAt } from "../../attributes.js";
import type { Inventory, Item, LoggedAnswer, Query, Vanishing } from "../../relations.js";
import {
  clusterObject,
  definedBy,
  fromManifest,
  groupOf,
  isCustom,
  manifestOf,
  nameOf,
  NAMESPACED_KINDS,
  qualified,
  RELEASE,
  type ClusterObject,
} from "./objects.js";

const NOT_SERVED = /no matches for kind/;

/** What the cluster, or a service mesh, puts in every namespace. */
const THE_PLATFORM_S =
  /^(?:ServiceAccount default|ConfigMap (?:kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert))$/;

type Selection = Readonly<{ namespace?: string; name?: string; except?: readonly string[] }>;

function select(apiVersion: string, kind: string, selection: Selection, read: Query["read"]): Query {
  const { namespace, name, except = [] } = selection;
  const test = (operator: string, text: string): string => `metadata.name${operator}${text.replace(/[\\,=]/g, "\\$&")}`;
  const tests = name === undefined ? except.map((other) => test("!=", other)) : [test("=", name)];
  return {
    dataSource: "kubernetes_resources",
    arguments: {
      api_version: apiVersion,
      kind,
      ...(namespace === undefined ? {} : { namespace }),
      ...(tests.length === 0 ? {} : { field_selector: tests.join(",") }),
    },
    results: "objects",
    read,
  };
}

/** The provider logs the API's answers only at trace level. */
function loggedList(apiVersion: string, kind: string): LoggedAnswer {
  return {
    env: { TF_LOG_PROVIDER_KUBERNETES: "trace" },
    field: "tf_http_res_body",
    read(list) {
      const items = valuesAt(list, "items");
      const fits = (item: Value): boolean =>
        textAt(item, "kind") === kind && textAt(item, "metadata.name") !== undefined;
      if (textAt(list, "apiVersion") !== apiVersion || !items.every(fits)) return undefined;
      return items.map((item) => {
        const { name, belongsTo, owners } = itemOf(qualified(kind, groupOf(apiVersion)), item);
        return { name, belongsTo, owners };
      });
    },
  };
}

/** The provider leaves out the metadata of a custom resource whose definition does not declare any. */
function objects(apiVersion: string, kind: string, selection: Selection): Query {
  const known = qualified(kind, groupOf(apiVersion));
  const { namespace, name } = selection;
  const prefix = nameOf(known, namespace, "");
  const nameless: Item = {
    name: name === undefined ? `${prefix}* (its definition hides the names from the provider)` : prefix + name,
    without(names) {
      const except = names.filter((one) => one.startsWith(prefix)).map((one) => one.slice(prefix.length));
      return objects(apiVersion, kind, { ...selection, except });
    },
  };
  const query = select(apiVersion, kind, selection, (object) => [
    textAt(object, "metadata.name") === undefined ? nameless : itemOf(known, object),
  ]);
  return { ...query, logged: loggedList(apiVersion, kind) };
}

const definitions = (selection: Selection, read: Query["read"]): Query =>
  select("apiextensions.k8s.io/v1", "CustomResourceDefinition", selection, read);

/** The names by which others belong to an object, where they carry no owner reference. */
export function aliasesOf({ kind, namespace, name, at }: ClusterObject): string[] {
  if (kind === RELEASE) return [`hooks in ${namespace}`];
  const templates = at("spec.volumeClaimTemplates.metadata.name", "spec.volume_claim_template.metadata.name");
  return kind === "StatefulSet" ? templates.map((template) => `claims ${namespace}/${template}-${name}`) : [];
}

function belongsTo(kind: string, namespace: string | undefined, name: string, object: Value): string[] {
  const labels = textMapAt(object, "metadata.labels");
  const notes = textMapAt(object, "metadata.annotations");
  const named = (other: string, text: string | undefined, within = namespace): string[] =>
    text === undefined ? [] : [nameOf(other, within, text)];
  return [
    ...named(RELEASE, notes["meta.helm.sh/release-name"], notes["meta.helm.sh/release-namespace"]),
    ...named(RELEASE, labels.owner === "helm" ? labels.name : undefined),
    // Helm does not mark a hook with its release.
    ...(notes["helm.sh/hook"] === undefined ? [] : [`hooks in ${namespace}`]),
    ...named("Service", kind === "Endpoints" ? name : undefined),
    ...named("ServiceAccount", notes["kubernetes.io/service-account.name"]),
    ...named("Certificate.cert-manager.io", notes["cert-manager.io/certificate-name"]),
    ...(kind === "PersistentVolumeClaim" && /-\d+$/.test(name)
      ? [`claims ${namespace}/${name.replace(/-\d+$/, "")}`]
      : []),
  ];
}

/** An owner is in its object's namespace, or in none. */
function ownerOf(reference: Value, namespace: string | undefined): NonNullable<Item["owners"]>[number] {
  const [apiVersion = "", kind = "", name = ""] = ["apiVersion", "kind", "name"].map((path) => textAt(reference, path));
  const names = [namespace, undefined].map((within) => nameOf(qualified(kind, groupOf(apiVersion)), within, name));
  return { names, query: objects(apiVersion, kind, { namespace, name }) };
}

function itemOf(kind: string, object: Value): Item {
  const view = { ...fromManifest(object), kind };
  const { namespace, name = "" } = view;
  const isLeaving = textAt(object, "metadata.deletionTimestamp") !== undefined;
  const finalizers = isLeaving ? textsAt(object, "metadata.finalizers") : [];
  return {
    name: nameOf(kind, namespace, name),
    aliases: aliasesOf(view),
    belongsTo: belongsTo(kind, namespace, name, object),
    owners: valuesAt(object, "metadata.ownerReferences")
      .filter((reference) => reference.kind !== "null")
      .map((reference) => ownerOf(reference, namespace)),
    isExempt: isLeaving || THE_PLATFORM_S.test(`${kind} ${name}`),
    heldBy: finalizers.length > 0 ? `being deleted, and waiting for the finalizer ${finalizers.join(", ")}` : undefined,
  };
}

const isTrue = (value: Value, path: string): boolean =>
  valuesAt(value, path).some((flag) => flag.kind === "bool" && flag.value);

/** The stored version needs no webhook to convert it. Where no version is served, the listing fails, as it should. */
function customResources(definition: Value, namespace?: string): Query {
  const versions = valuesAt(definition, "spec.versions");
  const served = versions.filter((version) => isTrue(version, "served"));
  const [version = definition] = [...served.filter((one) => isTrue(one, "storage")), ...served, ...versions];
  const apiVersion = `${textAt(definition, "spec.group")}/${textAt(version, "name")}`;
  return objects(apiVersion, textAt(definition, "spec.names.kind") ?? "", { namespace });
}

const isNamespaced = (definition: Value): boolean => textAt(definition, "spec.scope") === "Namespaced";

/** The namespace controller writes here what it is waiting for, of every kind. */
function conditionsOf(namespace: Value): Item[] {
  return valuesAt(namespace, "status.conditions")
    .filter((condition) => textAt(condition, "status") === "True")
    .map((condition) => ({ name: "something inside it", heldBy: textAt(condition, "message") }));
}

const nameIn = (container: Value): string => textAt(manifestOf(container), "metadata.name") ?? "";

/** Only the `kubernetes` provider can list. */
const isListed =
  (kind: string): Inventory["applies"] =>
  (type, value) =>
    type.startsWith("kubernetes_") && clusterObject(type, value).kind === kind;

export const INVENTORIES: readonly Inventory[] = [
  {
    applies: isListed("Namespace"),
    queries(container) {
      const namespace = nameIn(container);
      const builtIn = Object.entries(NAMESPACED_KINDS).flatMap(([apiVersion, kinds]) =>
        kinds.map((kind) => ({ ...objects(apiVersion, kind, { namespace }), none: NOT_SERVED })),
      );
      const custom = definitions({}, (definition) =>
        isNamespaced(definition) ? [{ ...customResources(definition, namespace), none: NOT_SERVED }] : [],
      );
      return [...builtIn, custom];
    },
    explains: (container) => [select("v1", "Namespace", { name: nameIn(container) }, conditionsOf)],
  },
  {
    applies: isListed("CustomResourceDefinition"),
    queries: (container) => [
      definitions({ name: nameIn(container) }, (definition) => [
        isNamespaced(definition)
          ? {
              dataSource: "kubernetes_all_namespaces",
              arguments: {},
              results: "namespaces",
              read: (namespace) => (namespace.kind === "string" ? [customResources(definition, namespace.value)] : []),
            }
          : customResources(definition),
      ]),
    ],
  },
];

/** The same error comes when the definition serves no version, or the server behind an API service is down. */
export const VANISHINGS: readonly Vanishing[] = [
  {
    types: ["kubernetes_manifest"],
    error: NOT_SERVED,
    unlessFound(value) {
      const manifest = manifestOf(value);
      const object = fromManifest(manifest);
      if (!isCustom(object)) return [];
      const group = groupOf(textAt(manifest, "apiVersion"));
      const servesIt = (service: Value): boolean =>
        textAt(service, "spec.group") === group && textAt(service, "spec.service.name") !== undefined;
      return [
        definitions({}, (definition) =>
          definedBy({ ...fromManifest(definition), kind: "CustomResourceDefinition" })
            .filter((kind) => kind === object.kind)
            .map((name) => ({ name })),
        ),
        select("apiregistration.k8s.io/v1", "APIService", {}, (service) =>
          servesIt(service) ? [{ name: group }] : [],
        ),
      ];
    },
  },
];
