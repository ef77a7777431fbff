import fc from "fast-check";
import { expect, test } from "vitest";
import { formatInstance } from "../../src/addresses/instance.js";
import { formatProvider } from "../../src/addresses/provider.js";
import { DiagnosticError } from "../../src/base/diagnostic.js";
import {
  parseInstanceAddress,
  parseModuleAddress,
  parseProviderAddress,
  parseTarget,
} from "../../src/lang/parse-address.js";

test("an address survives printing and parsing", () => {
  const name = fc.constantFrom("a", "b-1", "größe", "module", "data", "null");
  const text = fc.string({ unit: fc.constantFrom(...'a$%{}"\\\n é😀\u0000') });
  const key = fc.oneof(fc.constant(undefined), fc.nat(), text);
  const mode = fc.constantFrom("managed", "data", "ephemeral");
  const address = fc.record({ module: fc.array(fc.record({ name, key })), mode, type: fc.constant("t"), name, key });
  const property = fc.property(address, (given) => {
    expect(parseInstanceAddress(formatInstance(given))).toEqual(given);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a module is a target, but not an instance", () => {
  expect(parseTarget('module.a["x"]')).toEqual({ module: [{ name: "a", key: "x" }] });
  expect(parseModuleAddress("")).toEqual([]);
  expect(() => parseInstanceAddress("module.a")).toThrow(DiagnosticError);
  expect(() => parseModuleAddress("a.b")).toThrow(DiagnosticError);
});

test.each([
  "",
  "a",
  "module",
  "data.a",
  "a.b.c",
  "a[0].b",
  "a.b[0][1]",
  "a.b[x]",
  "a.b[1.5]",
  "a.b[-1]",
  "a.b['x']",
  "a.b[*]",
])("%j is not an address", (text) => {
  expect(() => parseTarget(text)).toThrow(DiagnosticError);
});

test.each([
  ['provider["example.com/a/b"]', 'provider["example.com/a/b"]'],
  ['module.m.provider["example.com/a/b"].west["x"]', 'module.m.provider["example.com/a/b"].west["x"]'],
  ['provider["A/b"]', 'provider["registry.opentofu.org/a/b"]'],
  ["provider.aws.west", 'provider["registry.opentofu.org/-/aws"].west'],
])("reads the provider address %s", (text, expected) => {
  expect(formatProvider(parseProviderAddress(text))).toBe(expected);
});

test.each(["aws", "provider", "provider[0]", 'module.m[0].provider["a/b"]', 'provider["a/b"].c.d'])(
  "%j is not a provider address",
  (text) => {
    expect(() => parseProviderAddress(text)).toThrow(DiagnosticError);
  },
);
