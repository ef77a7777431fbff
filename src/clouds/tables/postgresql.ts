// What lies inside what on a PostgreSQL server, what holds a role, and which privileges are one.
import { toPlain } from "../../values/plain.js";
import type { Value } from "../../values/value.js";
import { textAt, textsAt, textsOf, valuesAt } from "../attributes.js";
import { allOf, joined, NO_KEYS, ofTypes } from "../keys.js";
import type { Item, Keys, Relations } from "../relations.js";

const DATABASE = ["postgresql_database"];
const SCHEMA = ["postgresql_schema"];
const ROLE = ["postgresql_role"];
const GRANT = ["postgresql_grant"];
const DEFAULTS = ["postgresql_default_privileges"];
const MEMBERSHIP = ["postgresql_grant_role"];

const labelled =
  (label: string, keys: Keys): Keys =>
  (type, value) =>
    keys(type, value).map((key) => `${label} ${key}`);

const named = (label: string, ...paths: readonly string[]): Keys =>
  labelled(label, joined([`postgresql_${label.replaceAll(" ", "_")}`], ...paths));

const textsOfAll =
  (...paths: readonly string[]): Keys =>
  (_, value) =>
    paths.flatMap((path) => textsAt(value, path));

/** A revoke on a table takes the privileges on its columns too. */
function privilegeOf(type: string, value: Value): string | undefined {
  const [role, database, kind] = ["role", "database", "object_type"].map((path) => textAt(value, path));
  if (role === undefined || database === undefined || kind === undefined) return undefined;
  const schema = kind === "database" ? undefined : textAt(value, "schema");
  return JSON.stringify([type, role, textAt(value, "owner"), database, schema, kind === "column" ? "table" : kind]);
}

/** A grant that names no objects covers all of its schema. */
const privileges = (ifSome: readonly string[], ifAll: readonly string[]): Keys =>
  ofTypes([...GRANT, ...DEFAULTS], (type, value) => {
    const privilege = privilegeOf(type, value);
    const objects = textsAt(value, "objects").map((object) => `on ${object}`);
    const parts = objects.length > 0 ? [...objects, ...ifSome] : ifAll;
    return privilege === undefined ? NO_KEYS : parts.map((part) => `${privilege} ${part}`);
  });

const membership = named("grant role", "role", "grant_role");

/** The schemas that common extensions make for themselves. */
const EXTENSION_SCHEMAS: readonly (readonly [extension: string, schemas: RegExp])[] = [
  ["citus", /^(?:citus|citus_internal|columnar|columnar_internal)$/],
  ["pg_cron", /^cron$/],
  ["pg_repack", /^repack$/],
  ["pglogical", /^pglogical$/],
  ["postgis_tiger_geocoder", /^tiger(?:_data)?$/],
  ["postgis_topology", /^topology$/],
  ["timescaledb", /^_?timescaledb_/],
];

const STILL_NEEDED = /because (?:some|other) objects depend on it/;

export const POSTGRESQL_RELATIONS: Relations = {
  serviceOf: (settings) => JSON.stringify([textAt(settings, "host"), ...valuesAt(settings, "port").map(toPlain)]),
  names: allOf(
    named("database", "name"),
    named("role", "name"),
    named("physical replication slot", "name"),
    named("replication slot", "name"),
    membership,
    ...["schema", "extension", "publication", "subscription"].map((label) => named(label, "database", "name")),
  ),
  contains: [
    {
      noun: "database",
      containers: joined(DATABASE, "name"),
      contents: joined(["postgresql_*"], "database"),
      cannotGoAlone: STILL_NEEDED,
    },
    {
      noun: "schema",
      containers: joined(SCHEMA, "database", "name"),
      contents: joined(["postgresql_extension", "postgresql_function", ...GRANT, ...DEFAULTS], "database", "schema"),
    },
    {
      noun: "role",
      containers: joined(ROLE, "name"),
      contents: ofTypes([...GRANT, ...DEFAULTS, ...MEMBERSHIP], textsOfAll("role", "grant_role")),
    },
    {
      noun: "foreign server",
      containers: joined(["postgresql_server"], "server_name"),
      contents: joined(["postgresql_user_mapping"], "server_name"),
    },
  ],
  holds: [
    {
      how: "a role cannot go while it owns something",
      holders: textsOfAll("owner", "server_owner", "policy.role", "user_name"),
      held: joined(ROLE, "name"),
    },
    {
      how: "a slot cannot go while its subscription uses it",
      holders: ofTypes(["postgresql_subscription"], textsOfAll("slot_name")),
      held: joined(["postgresql_replication_slot"], "name"),
    },
  ],
  supports: [
    {
      how: "a grant outlasts what signs in as its role",
      supporters: joined([...GRANT, ...DEFAULTS, ...MEMBERSHIP], "role"),
      hosts: ofTypes(ROLE, textsOfAll("name", "roles")),
    },
  ],
  // The provider's error leaves out which database the role's objects are in.
  frees: [
    {
      how: "the role may own objects in it",
      pointsTo: (type, error) => (ROLE.includes(type) && STILL_NEEDED.test(error) ? ["any"] : NO_KEYS),
      freers: ofTypes([...DATABASE, ...SCHEMA], () => ["any"]),
    },
  ],
  overlap: {
    undoes: allOf(privileges(["some"], ["all"]), membership),
    needs: allOf(privileges(["all"], ["all", "some"]), membership),
  },
  inventories: [
    {
      applies: (type) => DATABASE.includes(type),
      queries(container) {
        const database = textAt(container, "name");
        const itemOf = (schema: string): Item => ({
          name: `schema ${database}/${schema}`,
          belongsTo: EXTENSION_SCHEMAS.flatMap(([extension, schemas]) =>
            schemas.test(schema) ? `extension ${database}/${extension}` : [],
          ),
          isExempt: schema === "public",
        });
        return [
          {
            dataSource: "postgresql_schemas",
            arguments: { database },
            results: "schemas",
            read: (schema) => textsOf([schema]).map(itemOf),
            none: /database ".*" does not exist/,
          },
        ];
      },
    },
  ],
  vanishings: [
    { types: GRANT, error: /(?:relation|sequence) "(?:[^".]+\.)?([^"]+)" does not exist/, partOf: "objects" },
    { types: GRANT, error: /could not find a \w+ named "(?:[^".]+\.)?([^"]+)"/, partOf: "objects" },
  ],
};
