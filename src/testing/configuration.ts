// The configuration as one run block sees it: with the test file's providers, and with mocks in place of resources.
import {
  formatModule,
  formatModulePath,
  formatResourceName,
  modulePath,
  within,
  type ModuleAddress,
} from "../addresses/instance.js";
import { isMock, type ProviderSource } from "../addresses/provider.js";
import { fail, isError, type Diagnostic, type Diagnostics } from "../base/diagnostic.js";
import { textOf, type SourceRange } from "../base/source.js";
import { providerKey } from "../config/blocks/arguments.js";
import type { Condition, Config, Module, ModuleNode, Output } from "../config/model.js";
import { resolveProvider, sourceOf } from "../config/provider-resolution.js";
import type { Override, Overrides, RunBlock, TestFile, TestProvider } from "../config/tests/model.js";
import { allModules, moduleAt } from "../config/tree.js";
import type { Expression } from "../hcl/ast.js";
import type { Reference } from "../lang/reference.js";
import { referencesIn, referencesInBody } from "../lang/references.js";
import { conditionExpressions } from "../references/uses.js";
import { nullValue, type Value } from "../values/value.js";
import type { Mocks } from "./mocks/catalog.js";
import { covers, overridesAt, refuseUncovered } from "./mocks/overrides.js";
import type { TestVariables } from "./variables.js";

/** A test file's provider, under the name that the module has for it. */
export type Bindings = ReadonlyMap<string, TestProvider>;

export function bindingsOf(file: TestFile, run: RunBlock): Bindings {
  if (run.providers.size === 0) return file.providers;
  return new Map(
    [...run.providers].map(([key, reference]) => {
      const wanted = providerKey(reference);
      const detail = `${file.source.name} has no provider or mock_provider block for ${wanted}.`;
      const provider =
        file.providers.get(wanted) ??
        fail("provider-block-missing", "Missing provider definition", detail, reference.range);
      const [name = "", alias] = key.split(".");
      return [key, { ...provider, block: { ...provider.block, name, alias } }];
    }),
  );
}

/** A copy of the tree, in which each module is what `change` makes of it. A call that is gone takes its module along. */
function mapModules(node: ModuleNode, change: (node: ModuleNode) => Module, parent?: ModuleNode): ModuleNode {
  const children = new Map<string, ModuleNode>();
  const copy = { ...node, parent, children, module: change(node) };
  for (const [name, child] of node.children) {
    if (copy.module.calls.has(name)) children.set(name, mapModules(child, change, copy));
  }
  return copy;
}

function withRoot(root: ModuleNode, changes: Partial<Module>): ModuleNode {
  return mapModules(root, ({ module, parent }) => (parent ? module : { ...module, ...changes }));
}

export const literal = (value: Value, range: SourceRange): Expression => ({ kind: "literal", value, range });

/** A module that does nothing, and whose outputs are given. */
function hollow(module: Module, overrides: readonly Override[]): Module {
  const valueIn = (instance: ModuleAddress, { name, range }: Output): Expression => {
    const override =
      overrides.find((one) => covers(one, { module: instance })) ??
      refuseUncovered(formatModule(instance), overrides[0]?.range);
    return literal(override.values.get(name) ?? nullValue(), range);
  };
  const usesOnlyVariables = (condition: Condition): boolean =>
    conditionExpressions([condition]).every((part) => referencesIn(part).every(({ kind }) => kind === "variable"));
  const variables = [...module.variables].map(
    ([name, variable]) => [name, { ...variable, validations: variable.validations.filter(usesOnlyVariables) }] as const,
  );
  const outputs = [...module.outputs].map(([name, output]): [string, Output] => [
    name,
    {
      ...output,
      value: literal(nullValue(), output.range),
      overridden: (instance) => valueIn(instance, output),
      dependsOn: [],
      preconditions: [],
    },
  ]);
  return {
    ...module,
    ...{ locals: new Map(), resources: new Map(), calls: new Map(), checks: new Map(), providers: new Map() },
    ...{ actions: new Map(), providerMeta: new Map(), moved: [], removed: [], imports: [] },
    variables: new Map(variables),
    outputs: new Map(outputs),
  };
}

/** An override that names nothing would leave the real thing to be made. */
export function checkOverrides(root: ModuleNode, overrides: Overrides, diagnostics: Diagnostics): void {
  for (const { address, target, values, range } of overrides.values()) {
    const { resource } = target;
    const module = moduleAt(root, modulePath(target.module))?.module;
    if (!module || (resource && !module.resources.has(formatResourceName(resource)))) {
      diagnostics.error("no-such-object", "Invalid override target", `The module under test has no ${address}.`, range);
    } else if (resource === undefined) {
      for (const name of [...values.keys()].filter((one) => !module.outputs.has(one)))
        diagnostics.warn("no-such-object", "Output not found", `${address} has no output "${name}".`, range);
    }
  }
}

export type Substitutes = Readonly<{
  bindings: Bindings;
  overrides: Overrides;
  /** For a clean-up: the resources, as configured, that stay real whatever mocks them. */
  real?: ReadonlySet<string>;
  /** What a provider's name means where the module does not say. */
  sourceNamed: (name: string) => ProviderSource;
}>;

function withProviders(root: ModuleNode, { bindings, sourceNamed }: Substitutes): ModuleNode {
  const providers = new Map(root.module.providers);
  const requiredProviders = new Map(root.module.requiredProviders);
  for (const [key, { block }] of bindings) {
    providers.set(key, block);
    const inside = allModules(root).find(({ module }) => module.requiredProviders.has(block.name));
    const source = inside?.module.requiredProviders.get(block.name)?.source ?? sourceNamed(block.name);
    if (!requiredProviders.has(block.name)) requiredProviders.set(block.name, { source, versions: [], aliases: [] });
  }
  return withRoot(root, { providers, requiredProviders });
}

function withMocks(node: ModuleNode, { bindings, overrides, real }: Substitutes, mocks: Mocks): Module {
  const prefix = formatModulePath(node.path);
  const whole = overridesAt(overrides, prefix);
  if (whole.length > 0 && ![...(real ?? [])].some((address) => address.startsWith(`${prefix}.`)))
    return hollow(node.module, whole);
  const resources = new Map(node.module.resources);
  const requiredProviders = new Map(node.module.requiredProviders);
  for (const [name, resource] of resources) {
    const address = within(prefix, name);
    const resolved = resolveProvider(node, resource.provider);
    const block = resolved?.node.parent ? undefined : resolved?.block;
    const mock = block && bindings.get(providerKey(block))?.mock;
    const own = [overrides, mock?.overrides].flatMap((all) => overridesAt(all, address));
    if ((!mock && own.length === 0) || real?.has(address)) continue;
    // No provider's name can be a source, so the source serves as one.
    const source = mocks.sourceFor(resolved?.source ?? sourceOf(node.module, resource.provider.name), mock, own);
    requiredProviders.set(source, { source, versions: [], aliases: [] });
    resources.set(name, { ...resource, provider: { name: source } });
  }
  const actions = new Map(node.module.actions);
  for (const [name, action] of actions) {
    const resolved = resolveProvider(node, action.provider);
    const block = resolved?.node.parent ? undefined : resolved?.block;
    const mock = block && bindings.get(providerKey(block))?.mock;
    if (!resolved || !mock) continue;
    const source = mocks.sourceFor(resolved.source, mock);
    requiredProviders.set(source, { source, versions: [], aliases: [] });
    actions.set(name, { ...action, provider: { name: source } });
  }
  // In a clean-up, a move could hand a real object to a mock.
  return { ...node.module, resources, actions, requiredProviders, moved: real ? [] : node.module.moved };
}

/** Leaves out the test's providers that nothing uses, which may refer to run blocks that are still to come. */
function withoutIdleProviders(root: ModuleNode, original: Module, bindings: Bindings): ModuleNode {
  const resolved = allModules(root).flatMap((node) =>
    [...node.module.resources.values(), ...node.module.actions.values()].flatMap(
      ({ provider }) => resolveProvider(node, provider) ?? [],
    ),
  );
  const [blocks, sources] = [
    new Set(resolved.map(({ block }) => block)),
    new Set(resolved.map(({ source }) => source)),
  ];
  const providers = [...root.module.providers].filter(([key, block]) => !bindings.has(key) || blocks.has(block));
  const required = [...root.module.requiredProviders].filter(
    ([name, { source }]) => original.requiredProviders.has(name) || sources.has(source),
  );
  const imports = root.module.imports.flatMap((block) => {
    const { module, type, name } = block.to;
    const path = module.map((step) => step.name);
    const resource = moduleAt(root, path)?.module.resources.get(`${type}.${name}`);
    // What an overridden module holds is not there to be imported.
    if (!resource) return path.length > 0 ? [] : block;
    return isMock(resource.provider.name) ? { ...block, provider: undefined } : block;
  });
  return withRoot(root, { providers: new Map(providers), requiredProviders: new Map(required), imports });
}

/** Lets the test file's own expressions see its names. `resolve` gives nothing for those that are the module's. */
export function withTestNames(
  root: ModuleNode,
  references: readonly Reference[],
  resolve: (reference: Reference) => Value | undefined,
): ModuleNode {
  const locals = new Map(root.module.locals);
  const testNames = new Map(root.module.testNames);
  for (const reference of references) {
    const value = resolve(reference);
    if (!value) continue;
    const { range } = reference;
    // No local value can have such a name.
    const name = `${textOf(range)} (${testNames.size})`;
    locals.set(name, { name, value: literal(value, range), range });
    testNames.set(reference, name);
  }
  return withRoot(root, { locals, testNames });
}

/** A reference to an alias that only the test file defines is no mistake. If it is still missing, planning says so. */
function problemsUnderTest({ root, problems, deferred }: Config): Diagnostic[] {
  const ranges = new Set(
    allModules(root).flatMap(({ module }) => [
      ...[...module.resources.values()].map(({ provider }) => provider.range),
      ...[...module.calls.values()].flatMap(({ providers = [] }) => [...providers].map(([, { range }]) => range)),
    ]),
  );
  return problems.filter((one) => isError(one) && !(deferred.has(one) && one.range && ranges.has(one.range)));
}

/** A test has a state of its own, so the backend and its encryption are left out too. */
export function configUnderTest(
  config: Config,
  substitutes: Substitutes,
  variables: TestVariables,
  mocks: Mocks,
): Config {
  const { bindings } = substitutes;
  const mocked = mapModules(withProviders(config.root, substitutes), (node) => withMocks(node, substitutes, mocks));
  const lean = withoutIdleProviders(mocked, config.root.module, bindings);
  const references = [...lean.module.providers].flatMap(([key, { body, forEach }]) =>
    bindings.has(key) ? [...referencesInBody(body), ...(forEach ? referencesIn(forEach) : [])] : [],
  );
  const named = withTestNames(lean, references, (reference) => variables.resolve(reference));
  const root = withRoot(named, { backend: undefined, encryption: undefined });
  return { ...config, root, problems: problemsUnderTest(config) };
}
