// Checks a configuration without state, sign-in or variables: each block once, over unknown values of the right types.
import type { Resource } from "../config/model.js";
import { allModules } from "../config/tree.js";
import { Diagnostics, isError } from "../diagnostics/diagnostic.js";
import type { FunctionContext } from "../lang/functions/function.js";
import { LOCAL_EXEC_SCHEMA } from "../providers/local-exec.js";
import type { Provider } from "../providers/provider.js";
import { withMarks } from "../values/marks.js";
import { markBySchema } from "../values/schema-operations.js";
import { EPHEMERAL, objectValue, unknownValue, type Value } from "../values/value.js";
import { accepted } from "./access/replies.js";
import { providerFor } from "./access/settings.js";
import { checkAttributeReferences } from "./attribute-references.js";
import type { RunContext } from "./context.js";
import { describeLoop } from "./dependencies/cycles.js";
import type { ConfigNode } from "./dependencies/graph.js";
import { checkDeclared } from "./dependencies/undeclared.js";
import { CheckLog } from "./evaluation/check-log.js";
import { anyInstance, SINGLE } from "./evaluation/expansion.js";
import { ModuleInstance, valueOf } from "./evaluation/module-instance.js";
import { sweep } from "./evaluation/sweep.js";
import type { Settled, World } from "./evaluation/world.js";
import { everyOne, NO_FAULTS, throwFaults, type Faults } from "./faults.js";
import type { PlannedWorld } from "./planned-world.js";
import { refuseEphemeral, subjectOf } from "./proposal.js";
import { remember } from "./remember.js";
import { checkPostconditions, checkPreconditions, placeOf, withSelf } from "./resource-conditions.js";
import { installedName } from "./state-index.js";
import { providerSchema, resourceSchema } from "./stored-values.js";

/** What is wrong with the configuration as it is written. */
export function staticFaults(context: RunContext): Faults {
  const found = new Diagnostics();
  found.addAll(context.config.problems);
  if (!found.hasErrors) checkDeclared(context.graph, found);
  if (!found.hasErrors) found.addAll(context.cycles.loops.map(describeLoop));
  for (const diagnostic of found.all) if (!isError(diagnostic)) context.warn(diagnostic);
  return found.all.filter(isError);
}

type RunningProvider = (source: string) => Provider | undefined;

class AbstractWorld implements World {
  readonly tolerant = false;
  readonly abstract = true;
  readonly functions: FunctionContext;
  readonly checks: CheckLog;
  readonly #providers = new Map<string, Promise<Provider>>();

  /** `examines` says which blocks are checked; the others only give their type. `running` saves starting a process. */
  constructor(
    readonly context: RunContext,
    private readonly examines: (resource: Resource) => boolean,
    private readonly running?: RunningProvider,
  ) {
    this.functions = context.functions("validate");
    this.checks = new CheckLog(context.graph);
  }

  provider(source: string): Promise<Provider> {
    return remember(this.#providers, source, async () => this.running?.(source) ?? this.context.catalog.start(source));
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Settled> {
    const place = placeOf(module, resource, anyInstance(resource.repetition));
    const { source } = await providerFor(module, resource, place.instance);
    const { block } = await resourceSchema(this.context, source, resource);
    const attributes = [...block.type.attributes].map(([name, type]): [string, Value] => [name, unknownValue(type)]);
    const self = withMarks(objectValue(attributes), resource.mode === "ephemeral" ? EPHEMERAL : 0);

    if (this.examines(resource)) {
      await module.expand(resource.repetition);
      const config = valueOf(await module.decode(resource.body, block, place.instance));
      refuseEphemeral(resource, block, config);
      this.context.secrets.learn(markBySchema(config, block));
      const provider = await this.provider(source);
      accepted(this.context, await provider.validate(resource.mode, resource.type, config), subjectOf(place));
      await checkPreconditions(place);
      await checkPostconditions(place, self);
      for (const { body } of resource.provisioners)
        valueOf(await module.decode(body, LOCAL_EXEC_SCHEMA, withSelf(place, self)));
    }
    return { value: resource.repetition ? withMarks(unknownValue(), self.marks) : self, faults: NO_FAULTS };
  }
}

async function validateProviders(
  world: AbstractWorld,
  root: ModuleInstance,
  nodes: readonly ConfigNode[],
): Promise<void> {
  const { context } = world;
  const checks = nodes.map(async (node) => {
    if (node.kind !== "provider") return;
    const { body, name, forEach, range } = node.block;
    const source = installedName(context.catalog, node.module.module.requiredProviders.get(name)?.source ?? name);
    const [module] = await root.instancesOf(node.module.path);
    const { attributes, blocks } = body.survey();
    // An empty block may be a placeholder for one that is passed in, or be filled from the environment.
    if (!module || attributes.size + blocks.length === 0) return;
    const instance = forEach ? anyInstance({ kind: "for_each", expression: forEach }) : SINGLE;
    const schema = (await providerSchema(context, source)).settings;
    const settings = valueOf(await module.decode(body, schema, instance));
    context.secrets.learn(markBySchema(settings, schema));
    accepted(context, await (await world.provider(source)).validateSettings(settings), { body, range });
  });
  await everyOne(checks);
}

export async function validateConfig(context: RunContext): Promise<void> {
  throwFaults(staticFaults(context));
  await checkAttributeReferences(context);
  const world = new AbstractWorld(context, () => true);
  const root = new ModuleInstance(world);
  await everyOne([sweep(root, () => true), validateProviders(world, root, context.graph.all())]);
}

/**
 * A plan evaluates nothing that has no instances, and no provisioner, and only warns of what fails in a check.
 * A mistake in them is still a mistake.
 */
export async function checkUnevaluated(planned: PlannedWorld): Promise<void> {
  const { context, instantiated, wishes, ground } = planned;
  const { graph } = context;
  const examines = (resource: Resource): boolean => !instantiated.has(resource) || resource.provisioners.length > 0;
  const nodes = new Set<ConfigNode>();
  for (const module of allModules(context.config.root)) {
    const wanted = [...graph.nodesIn(module).values()].filter((node) => wishes.selection.wants(node));
    const hasValues = wanted.some(({ kind }) => kind === "local");
    const isUnused = hasValues && (await planned.root.instancesOf(module.path)).length === 0;
    for (const node of wanted) {
      if (node.kind === "resource" ? examines(node.resource) : isUnused || node.kind === "check") nodes.add(node);
    }
  }
  if (nodes.size === 0) return;

  const world = new AbstractWorld(context, examines, (source) => ground.access.running(source));
  const root = new ModuleInstance(world);
  const providers = new Set([...nodes].flatMap((node) => graph.hops(node).map(({ to }) => to)));
  await everyOne([
    sweep(root, (node) => node.kind === "call" || nodes.has(node)),
    validateProviders(world, root, [...providers]),
  ]);
}
