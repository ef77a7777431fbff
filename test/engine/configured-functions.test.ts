import { expect, test } from "vitest";
import { HOST } from "../../src/api.js";
import { apply } from "../../src/index.js";
import { systemHost } from "../../src/run/host.js";
import { blockSchema } from "../../src/values/schema.js";
import { mapType, STRING } from "../../src/values/types.js";
import { entryOf, type Value } from "../../src/values/value.js";
import { scratch, textOf } from "../state/support.js";

/** A provider with one function for each entry of its setting `answers`. */
function applyWith(body: string, resourceTypes: string[] = []) {
  const settings = blockSchema({ attributes: { answers: { type: mapType(STRING), optional: true } } });
  const schema = { settings, function: () => undefined, typeNames: () => resourceTypes };
  async function start() {
    let answers: Value | undefined;
    return {
      schema,
      validateSettings: async () => ({ diagnostics: [] }),
      configure: async (given: Value) => ((answers = entryOf(given, "answers")), { diagnostics: [] }),
      configuredFunction: async (name: string) => ({
        diagnostics: [],
        signature: entryOf(answers, name) && { parameters: [], returns: STRING },
      }),
      callFunction: async (name: string) => ({ diagnostics: [], value: entryOf(answers, name) }),
    };
  }
  const catalog = {
    start,
    schema: async () => schema,
    canonical: String,
    isInstalled: () => true,
    variableNames: async () => undefined,
    version() {},
    warm() {},
    close: async () => {},
  };
  const stack = scratch({
    "main.tf": `terraform {\nrequired_providers {\nown = { source = "acme/own" }\n}\n}\n${body}`,
  });
  return apply({ ...stack.options, [HOST]: { ...systemHost, openCatalog: () => catalog } }).then((result) => ({
    ...result,
    stack,
  }));
}

const PROVIDERS =
  'provider "own" {\nanswers = { word = local.first }\n}\nprovider "own" {\nalias = "b"\nanswers = { word = "two" }\n}\n';
const output = (value: string, first = '"one"') =>
  `${PROVIDERS}locals {\nfirst = ${first}\n}\noutput "a" {\nvalue = ${value}\n}`;

test("a function that a provider's settings define is called on that configuration", async () => {
  const { diagnostics, stack } = await applyWith(output("[provider::own::word(), provider::own::b::word()]"));
  expect([diagnostics, JSON.parse(stack.read("terraform.tfstate")).outputs.a.value]).toEqual([[], ["one", "two"]]);
});

test.each([
  ["a name that they do not define", output("provider::own::other()"), []],
  ["settings that call the function", output("local.first", "provider::own::word()"), []],
  ["a provider that has resources", output("provider::own::word()"), ["own_thing"]],
])("%s is an error", async (_name, body, types) => {
  expect(textOf((await applyWith(body, types)).diagnostics)).toContain("no function named");
});
