// Each provider serves the descriptors that it was built from, so the tables are checked against the real thing.
import { expect, onTestFinished, test } from "vitest";
import { bytes, integer, message, repeated, string, undecoded, type Codec } from "../../src/providers/grpc/protobuf.js";
import { launch } from "../../src/providers/plugin/process/launch.js";
import { METHODS, SCHEMA_MESSAGES } from "../../src/providers/plugin/protocol.js";
import { binary, scratch, source } from "./support.js";

const field = message({
  name: [1, string],
  number: [3, integer],
  label: [4, integer],
  type: [5, integer],
  typeName: [6, string],
});
const descriptor = message({ name: [1, string], fields: [2, repeated(field)], nested: [3, repeated(undecoded)] });
const rpc = message({ name: [1, string], input: [2, string], output: [3, string] });
const service = message({ name: [1, string], methods: [2, repeated(rpc)] });
const file = message({ package: [2, string], messages: [4, repeated(undecoded)], services: [6, repeated(service)] });
const request = message({ symbol: [4, string] });
const response = message({ found: [4, message({ files: [1, repeated(bytes)] })] });

const TYPES = { 3: "integer", 5: "integer", 14: "integer", 8: "bool", 9: "string", 11: "message", 12: "bytes" };
const REPEATED = 3;

test.each([
  ["null", 5],
  ["helm", 6],
] as const)("%s agrees with every field of protocol %i", async (name, protocol) => {
  const options = { dir: scratch(), env: {}, watchLog: false, signal: new AbortController().signal };
  const plugin = await launch(binary(source(name)), options);
  onTestFinished(() => plugin.close());
  expect(plugin.protocol).toBe(protocol);
  const root = `tfplugin${protocol}`;
  const answer = await new Promise((resolve) =>
    plugin.channel.call(
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
      request.encode({ symbol: `${root}.Provider` }),
      resolve,
    ),
  );
  const files = response.decode(answer as Buffer).found!.files!.map(file.decode);

  const messages = new Map<string, ReturnType<typeof descriptor.decode>>();
  const index = (scope: string, encoded: Uint8Array[] = []) => {
    for (const each of encoded.map(descriptor.decode)) {
      messages.set(`${scope}.${each.name}`, each);
      index(`${scope}.${each.name}`, each.nested);
    }
  };
  for (const each of files) index(`.${each.package}`, each.messages);

  let checked = 0;
  const check = (codec: Codec<unknown>, typeName: string) => {
    for (const [name, [number, inner]] of Object.entries(codec.fields ?? {})) {
      const wireName = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      const real = messages.get(typeName)?.fields?.find((each) => each.name === wireName);
      expect([real?.number, TYPES[real?.type], real?.label === REPEATED], `${typeName}.${wireName}`).toEqual([
        number,
        inner.type,
        inner.repeated ?? false,
      ]);
      checked++;
      check(inner, real!.typeName!);
    }
  };
  const { methods } = files.flatMap((each) => each.services ?? []).find((each) => each.name === "Provider")!;
  for (const method of Object.values(METHODS)) {
    const real = methods!.find(({ name }) => method.paths[protocol] === `/${root}.Provider/${name}`)!;
    check(method.request, real.input!);
    check(method.response, real.output!);
  }
  check(SCHEMA_MESSAGES.schema, `.${root}.Schema`);
  check(SCHEMA_MESSAGES.block, `.${root}.Schema.Block`);
  check(SCHEMA_MESSAGES[`attribute${protocol}`], `.${root}.Schema.Attribute`);
  check(SCHEMA_MESSAGES.identity, `.${root}.ResourceIdentitySchema`);
  check(SCHEMA_MESSAGES.function, `.${root}.Function`);
  expect(checked).toBeGreaterThan(300);
});
