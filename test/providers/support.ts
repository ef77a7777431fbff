import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { expect, onTestFinished } from "vitest";
import { fail } from "../../src/base/diagnostic.js";
import { createCatalog, type CatalogOptions } from "../../src/providers/catalog.js";
import { proposedNew } from "../../src/providers/contract/proposed.js";
import type { ProviderBinary } from "../../src/providers/locator.js";
import type { Provider, RemoteObject, Reply } from "../../src/providers/provider.js";
import { ConversionError } from "../../src/values/convert.js";
import { fromPlain } from "../../src/values/plain.js";
import { coerceToSchema, type BlockSchema } from "../../src/values/schema.js";
import { nullValue, type Value } from "../../src/values/value.js";
import { engineEnv, mirror } from "../support/tools.js";

export const source = (name: string) => `registry.opentofu.org/hashicorp/${name}`;

/** The newest version in the mirror. */
export function binary(address: string): ProviderBinary {
  const version = readdirSync(join(mirror, address)).sort().at(-1)!;
  const platform = readdirSync(join(mirror, address, version))[0];
  const dir = join(mirror, address, version, platform);
  const path = join(
    dir,
    readdirSync(dir).find((name) => name.startsWith("terraform-provider-"))!,
  );
  return { kind: "executable", source: address, path, version, cacheKey: path, verify: async () => {} };
}

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "providers-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function open(options: Partial<CatalogOptions> = {}) {
  const dir = options.dir ?? scratch();
  const catalog = createCatalog({
    dir,
    env: engineEnv(dir),
    cacheDir: join(dir, "cache"),
    locate: binary,
    readRemoteState: async () => fail("invalid-configuration", "No state", "There is none."),
    ...options,
  });
  onTestFinished(() => catalog.close());
  return { dir, catalog };
}

export function object(block: BlockSchema, plain: unknown): Value {
  const value = coerceToSchema(fromPlain(plain), block);
  if (value instanceof ConversionError) throw new Error(value.message);
  return value;
}

export async function ok<T extends Reply>(pending: Promise<T>): Promise<T> {
  const reply = await pending;
  expect(reply.diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return reply;
}

export async function configured(name: string, options: Partial<CatalogOptions> = {}) {
  const { dir, catalog } = open(options);
  const provider = await catalog.start(source(name));
  await ok(provider.configure(object(provider.schema.settings, {})));
  return { dir, catalog, provider };
}

export const blockOf = (provider: Provider, type: string) => provider.schema.resource("managed", type)!.block;

export function plan(provider: Provider, type: string, plain: unknown, prior: RemoteObject = { value: nullValue() }) {
  const config = object(blockOf(provider, type), plain);
  return provider.plan({ type, prior, config, proposed: proposedNew(blockOf(provider, type), prior.value, config) });
}

export async function create(provider: Provider, type: string, plain: unknown) {
  const planned = await ok(plan(provider, type, plain));
  return provider.apply({ type, prior: nullValue(), planned, config: object(blockOf(provider, type), plain) });
}

export function remove(provider: Provider, type: string, { value, ...rest }: RemoteObject, onLog?) {
  return provider.apply({ type, prior: value, planned: { ...rest, value: nullValue() }, config: nullValue(), onLog });
}

/** The process ids of the providers that `parent` runs. */
export function providerPids(parent = process.pid): number[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .filter((pid) => {
      const { command, parentPid } = status(pid);
      return parentPid === parent && command.includes("terraform-provider-");
    });
}

export const isRunning = (pid: number) => status(pid).command !== "";

function status(pid: number) {
  try {
    const parentPid = Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]);
    return { parentPid, command: readFileSync(`/proc/${pid}/cmdline`, "utf8") };
  } catch {
    return { parentPid: 0, command: "" };
  }
}
