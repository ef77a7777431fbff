// Every type, attribute, setting and data source that a cloud's tables name exists in the real provider.
import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { isOneOf } from "../../src/clouds/attributes.js";
import type { Cloud, Lookup, PathsByType, Types } from "../../src/clouds/cloud.js";
import {
  ARN_IS_HELD,
  CROSS_ACCOUNT,
  GLOBAL,
  GLOBALLY_NAMED,
  REGION_IS_HELD,
} from "../../src/clouds/tables/aws/scope.js";
import { LEFT_ALIVE } from "../../src/clouds/tables/left-alive.js";
import { cloudOf } from "../../src/clouds/tables/registry.js";
import type { ProviderSchema } from "../../src/providers/provider.js";
import { fromPlain } from "../../src/values/plain.js";
import type { Type } from "../../src/values/types.js";
import { TRIED, TYPES_INTRODUCTION } from "./leftover-types.js";
import { openProviders, sourceOf } from "./support.js";

const providers = openProviders();
afterAll(() => providers.close());

function typeAt(type: Type | undefined, path: string): Type | undefined {
  for (const name of path.split(".")) {
    while (type?.kind === "list" || type?.kind === "set") type = type.element;
    if (type?.kind === "dynamic") return type;
    type = type?.kind === "object" ? type.attributes.get(name) : undefined;
  }
  return type;
}

function mistakesIn(cloud: Cloud, schema: ProviderSchema): string[] {
  const mistakes: string[] = [];
  const names = schema.typeNames("managed");

  /** Each pattern matches a type that has every path. */
  const check = (types: Types, paths: readonly (string | undefined)[] = [], kind?: string) => {
    for (const pattern of types.map((type) => [type])) {
      const matching = names.filter((name) => isOneOf(pattern, name));
      if (matching.length === 0) mistakes.push(`no type ${pattern}`);
      for (const path of matching.length > 0 ? paths : []) {
        const fits = (name: string) => {
          const found = typeAt(schema.resource("managed", name)!.block.type, path!);
          return found && (kind === undefined || found.kind === kind);
        };
        if (path !== undefined && !matching.some(fits)) mistakes.push(`${pattern} has no ${kind ?? ""} ${path}`);
      }
    }
  };
  const checkTable = (table: PathsByType = {}) =>
    Object.entries(table).forEach(([type, paths]) => check([type], paths));
  const checkData = (dataSource: string, paths: readonly string[], mode: Lookup["mode"] | "data" = "data") => {
    const type = schema.resource(mode, dataSource)?.block.type;
    for (const path of paths) if (!typeAt(type, path)) mistakes.push(`data.${dataSource} has no ${path}`);
  };
  const checkLookup = (types: Types, lookup: Lookup) => {
    checkData(lookup.dataSource, [...Object.keys(lookup.arguments), lookup.results], lookup.mode);
    check(
      types,
      [...JSON.stringify(lookup.arguments).matchAll(/"\{([\w.]+)\}"/g)].map((match) => match[1]),
    );
  };
  const checkSettings = (paths: readonly string[] = []) => {
    for (const path of paths) if (!typeAt(schema.settings.type, path)) mistakes.push(`no setting ${path}`);
  };

  checkSettings(cloud.endpoints);
  checkSettings(cloud.probes?.settings);
  if (cloud.probes) check(["*"], [cloud.probes.uid]);
  for (const { settings, signedIn, followedBy } of cloud.dimensions ?? []) {
    checkSettings([...settings, ...(followedBy ? [followedBy] : [])]);
    if (typeof signedIn !== "function") checkData(signedIn.dataSource, signedIn.attributes);
  }
  if (cloud.absenceCheck) check(cloud.absenceCheck.types, cloud.absenceCheck.importId, "string");
  check([...(cloud.servers ?? []), ...(cloud.lateDeletes?.except ?? [])]);
  for (const { types, when, partOf } of LEFT_ALIVE) {
    if (types[0]!.startsWith(`${cloud.providers[0]}_`)) check(types, [when?.[0], partOf]);
  }
  check(cloud.ids?.borrowed ?? []);
  check(cloud.ids?.repeated ?? []);
  checkTable(cloud.ids?.backReferences);
  checkTable(cloud.locks);
  check(Object.keys(cloud.seconds ?? {}));
  for (const [type, stated] of Object.entries(cloud.statedDurations ?? {})) check([type], Object.values(stated));
  for (const { types } of cloud.leavesOutside ?? []) check(types);
  for (const { types, by, exclusive = [], ranges = [], generatedBy } of cloud.naming ?? []) {
    check(types, [...by, ...exclusive, generatedBy], "string");
    check(types, ranges);
  }
  for (const { types, path } of cloud.fingerprints ?? []) check(types, [path], "string");
  checkTable(cloud.relations?.namedBy);
  for (const search of cloud.blockers ?? []) {
    checkLookup(search.types, search);
    check(search.types, search.except);
    if (search.describedBy) checkLookup([], search.describedBy);
  }
  for (const { supporters, users, hosts, links = [] } of [...(cloud.supports ?? []), ...(cloud.safeguards ?? [])]) {
    [supporters, users, hosts].forEach((table) => checkTable(table));
    for (const { type, from, to } of links) check([type], [from, to]);
  }
  for (const guard of cloud.guards ?? []) {
    const { types, attribute } = guard;
    check(types, [attribute], guard.kind === "switch" && typeof guard.on === "string" ? "string" : "bool");
    if (guard.kind === "switch") check(types, [guard.forcedBy], "bool");
    else if (guard.kind === "final-snapshot") check(types, [guard.name], "string");
    else if (typeof guard.revealedBy === "string") check(types, [guard.revealedBy], "number");
    else if (guard.revealedBy) {
      const { dataSource, limit, members } = guard.revealedBy;
      checkLookup(types, guard.revealedBy);
      checkData(dataSource, limit ? [limit] : []);
      check(types, [members?.of]);
      check(members?.types ?? [], [members?.container]);
    }
  }
  return mistakes;
}

for (const name of ["aws", "azurerm", "google", "oci", "kubernetes", "helm", "postgresql", "time"]) {
  test(`the tables for ${name} fit its schema`, async () => {
    expect(mistakesIn(cloudOf(sourceOf(name))!, await providers.schema(name))).toEqual([]);
  });
}

/** An object with every attribute set, to text that passes for an id or a link. */
function sampleOf(type: Type, depth = 0): unknown {
  if (type.kind === "string") return "/subscriptions/s/resourceGroups/g/projects/p/x/y";
  if (type.kind === "list" || type.kind === "set") return [sampleOf(type.element, depth)];
  if (type.kind !== "object" || depth > 1) return null;
  return Object.fromEntries([...type.attributes].map(([name, part]) => [name, sampleOf(part, depth + 1)]));
}

// Relations are functions, so they are tried on a sample of each type that their file names.
test.each([
  ["aws", "aws/containers.ts"],
  ["azurerm", "azure/containers.ts"],
  ["google", "google-containers.ts"],
  ["kubernetes", "kubernetes/relations.ts"],
  ["postgresql", "postgresql.ts"],
])("the relations for %s fit its schema", async (name, file) => {
  const schema = await providers.schema(name);
  const { contains = [], holds = [], namedBy = {}, names, inventories = [] } = cloudOf(sourceOf(name))!.relations!;
  const sample = (type: string) => fromPlain(sampleOf(schema.resource("managed", type)!.block.type));
  const sides = [
    names,
    ...contains.flatMap((one) => [one.containers, one.contents]),
    ...holds.map((one) => one.holders),
  ];
  const isRelated = (type: string) => type in namedBy || sides.some((keys) => keys?.(type, sample(type)).length);
  const source = readFileSync(new URL(`../../src/clouds/tables/${file}`, import.meta.url), "utf8");
  const patterns = source.match(new RegExp(`(?<=")${name}_[\\w*]+(?=")`, "g")) ?? [];
  const fits = (pattern: string[]) =>
    schema.resource("data", pattern[0]!) ??
    schema.typeNames("managed").some((type) => isOneOf(pattern, type) && isRelated(type));
  expect(patterns.filter((pattern) => !fits([pattern]))).toEqual([]);

  for (const { applies, queries, explains } of inventories) {
    const types = schema.typeNames("managed").filter((type) => applies(type, fromPlain({})));
    for (const value of types.map(sample)) {
      for (const query of [...queries(value), ...(explains?.(value) ?? [])]) {
        const { type } = schema.resource("data", query.dataSource)!.block;
        for (const path of [...Object.keys(query.arguments), query.results])
          expect(typeAt(type, path), path).toBeDefined();
        expect(Object.values(query.arguments), query.dataSource).not.toContain(undefined);
      }
    }
  }
});

test("a wrong name is found", async () => {
  const cloud: Cloud = { providers: [], remote: false, locks: { time_nap: [], time_sleep: ["snooze"] } };
  expect(mistakesIn(cloud, await providers.schema("time"))).toHaveLength(2);
});

test("AWS's scope tables agree with its schema", async () => {
  const schema = await providers.schema("aws");
  const names = schema.typeNames("managed");
  const attribute = (type: string, name: string) => schema.resource("managed", type)!.block.attributes.get(name);
  // The provider gives every regional type this argument, with one description.
  const isRegional = (type: string) => attribute(type, "region")?.description?.startsWith("Region where this resource");

  expect(names.filter((type) => attribute(type, "arn")?.required)).toEqual(ARN_IS_HELD);
  expect(names.filter((type) => attribute(type, "region")?.optional && !isRegional(type))).toEqual(REGION_IS_HELD);
  expect(names.filter((type) => isOneOf(GLOBAL, type) && isRegional(type))).toEqual([]);
  const patterns = [...CROSS_ACCOUNT, ...GLOBAL, ...GLOBALLY_NAMED].map((pattern) => [pattern]);
  expect(patterns.filter((pattern) => !names.some((type) => isOneOf(pattern, type)))).toEqual([]);
});

/** The page is made from the tables and the schemas. After a change to either, run this test with `-u`. */
test("the leftovers' tables fit the schemas, and docs/reference/leftover-types.md lists their types", async () => {
  const sections: string[] = [];
  for (const [name, title] of [
    ["aws", "AWS"],
    ["azurerm", "Azure"],
    ["kubernetes", "Kubernetes"],
  ] as const) {
    const [schema, table] = [await providers.schema(name), cloudOf(sourceOf(name))!.leftovers!];
    const names = schema.typeNames("managed");
    const { types, trails, running, holdingData, shared = [], isIdle, isPart = {} } = table;
    const patterns = [
      types,
      running,
      holdingData,
      shared,
      Object.keys({ ...isIdle, ...isPart }),
      ...trails.map(({ from }) => from),
    ];
    expect(patterns.flat().filter((pattern) => !names.some((type) => isOneOf([pattern], type)))).toEqual([]);

    const queries = [...table.byTags({ env: "a" })];
    for (const { from, reads, queries: ask } of trails) {
      const { type } = schema.resource(
        "managed",
        names.find((one) => isOneOf(from, one))!,
      )!.block;
      expect(reads.filter((path) => !typeAt(type, path))).toEqual([]);
      queries.push(...ask(fromPlain(sampleOf(type))));
    }
    for (const query of queries) {
      if (query.kind === "import") continue;
      const found = query.kind === "list" ? schema.list(query.finds) : schema.resource("data", query.dataSource);
      const paths = [...Object.keys(query.arguments), ...(query.kind === "data" ? [query.results] : [])];
      expect(
        paths.filter((path) => !typeAt(found!.block.type, path)),
        query.finds,
      ).toEqual([]);
    }

    const line = (type: string) => `- \`${type}\`${TRIED.includes(type) ? " (tried)" : ""}\n`;
    const onlyListed = schema
      .listNames()
      .filter(
        (type) =>
          !types.includes(type) && ![...schema.list(type)!.block.attributes.values()].some(({ required }) => required),
      );
    sections.push(
      `\n## ${title}\n\nThese ${types.length} types can be found by a tag, or by the other evidence that applies to them.\n\n`,
    );
    sections.push(...types.toSorted().map(line));
    if (onlyListed.length === 0) continue;
    sections.push(
      `\nThe provider also lists these ${onlyListed.length}, so the object of an unanswered create can be found.\n\n`,
    );
    sections.push(...onlyListed.map(line));
  }
  await expect(TYPES_INTRODUCTION + sections.join("")).toMatchFileSnapshot("../../docs/reference/leftover-types.md");
});
