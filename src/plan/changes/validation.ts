// Checks a configuration without state, sign-in or variables: each block once, over unknown values of the right types.
import { Diagnostics, isError, type Diagnostic } from "../../base/diagnostic.js";
import { NO_ERRORS, settleAll, throwErrors, type Errors } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import { subjectOf } from "../../clients/proposal.js";
import { accepted } from "../../clients/replies.js";
import type { ModuleNode, Resource } from "../../config/model.js";
import { allModules } from "../../config/tree.js";
import { decodeAction } from "../../evaluate/actions.js";
import { checkAttributeReferences } from "../../evaluate/attribute-references.js";
import { CheckLog } from "../../evaluate/check-log.js";
import { evaluateAll } from "../../evaluate/evaluate-all.js";
import { anyInstance, SINGLE } from "../../evaluate/instances/expansion.js";
import {
  checkPostconditions,
  checkPreconditions,
  refuseEphemeral,
  resourceInstance,
  withSelf,
  type ResourceInstance,
} from "../../evaluate/instances/resource-instance.js";
import { ModuleInstance, valueOf } from "../../evaluate/module-instance.js";
import { providerFor } from "../../evaluate/provider-settings.js";
import { provisionerSettings } from "../../evaluate/provisioners.js";
import type { EvalContext, Evaluated, ResourceValues } from "../../evaluate/resource-values.js";
import type { FunctionContext } from "../../lang/functions/function.js";
import { decodeList } from "../../prior/listed-values.js";
import type { Provider } from "../../providers/provider.js";
import { describeLoop, type Loop } from "../../references/cycles.js";
import type { ConfigNode } from "../../references/graph.js";
import { checkDeclared } from "../../references/undeclared.js";
import { withMarks } from "../../values/marks.js";
import { markBySchema } from "../../values/schema.js";
import { EPHEMERAL, objectValue, unknownValue, type Value } from "../../values/value.js";
import type { PlannedValues } from "./planned-values.js";

/** What is wrong with the configuration as it is written. The stock engines refuse a self-reference only in a plan. */
export function staticErrors(context: EvalContext, command: "plan" | "validate" = "plan"): Errors {
  const describe = (loop: Loop): Diagnostic => {
    const onlyWarns = command === "validate" && context.graph.cycles.selfReferences.has(loop);
    return { ...describeLoop(loop), severity: onlyWarns ? "warning" : "error" };
  };
  const found = new Diagnostics();
  found.addAll(context.config.problems);
  if (!found.hasErrors) checkDeclared(context.graph, found);
  if (!found.hasErrors) found.addAll(context.graph.cycles.loops.map(describe));
  for (const diagnostic of found.all) if (!isError(diagnostic)) context.diagnostics.warnOnce(diagnostic);
  return found.all.filter(isError);
}

type RunningProvider = (source: string) => Provider | undefined;

class AbstractValues implements ResourceValues {
  readonly salvages = false;
  readonly abstract = true;
  readonly functions: FunctionContext;
  readonly checks: CheckLog;
  readonly #providers = new Map<string, Promise<Provider>>();

  /** `examines` says which blocks are checked; the others only give their type. A plan gives `running`, which saves starting a process. */
  constructor(
    readonly context: EvalContext,
    private readonly examines: (resource: Resource) => boolean,
    private readonly running?: RunningProvider,
  ) {
    this.functions = { ...context.functions, phase: "validate" };
    this.checks = new CheckLog(context.graph);
  }

  provider(source: string): Promise<Provider> {
    return getOrCreate(
      this.#providers,
      source,
      async () => this.running?.(source) ?? this.context.schemas.catalog.start(source),
    );
  }

  async resource(module: ModuleInstance, resource: Resource): Promise<Evaluated> {
    const place = resourceInstance(module, resource, anyInstance(resource.repetition));
    if (resource.lists !== undefined) return this.#list(place, resource.lists);
    const { source } = await providerFor(module, resource, place.instance);
    const { block } = await this.context.schemas.resource(source, resource);
    const attributes = [...block.type.attributes].map(([name, type]): [string, Value] => [name, unknownValue(type)]);
    const self = withMarks(objectValue(attributes), resource.mode === "ephemeral" ? EPHEMERAL : 0);

    if (this.examines(resource)) {
      await module.expand(resource.repetition);
      const bindings = withSelf(place, self);
      // Whether an instance may refer to its fellows depends on how many there are, which only a plan knows.
      const node = this.context.graph.resource(module.node, resource);
      const own = resource.repetition && !this.running ? { node, value: unknownValue() } : bindings.own;
      const config = valueOf(await module.decode(resource.body, block, { ...place.instance, own }));
      refuseEphemeral(resource, block, config);
      this.context.secrets.learn(markBySchema(config, block));
      const provider = await this.provider(source);
      accepted(this.context, await provider.validate(resource.mode, resource.type, config), subjectOf(place));
      await checkPreconditions(place);
      await checkPostconditions(place, self);
      for (const provisioner of resource.provisioners)
        await provisionerSettings(provisioner, module, { ...bindings, own });
    }
    return { value: resource.repetition ? withMarks(unknownValue(), self.marks) : self, errors: NO_ERRORS };
  }

  async #list(place: ResourceInstance, type: string): Promise<Evaluated> {
    await place.module.expand(place.resource.repetition);
    const { provider, request } = await decodeList(place, type);
    accepted(this.context, await (await this.provider(provider.source)).validateList(request), subjectOf(place));
    return { value: unknownValue(), errors: NO_ERRORS };
  }
}

async function validateProviders(
  abstract: AbstractValues,
  root: ModuleInstance,
  users: readonly ConfigNode[],
): Promise<void> {
  const { context } = abstract;
  // As in a plan, a block that no resource uses is never looked at.
  const used = new Set(
    users.filter(({ kind }) => kind === "resource").flatMap((node) => context.graph.hops(node).map(({ to }) => to)),
  );
  const checks = [...used].map(async (node) => {
    if (node.kind !== "provider") return;
    const { body, name, forEach, range } = node.block;
    const source = context.schemas.catalog.canonical(node.module.module.requiredProviders.get(name)?.source ?? name);
    const [module] = await root.instancesOf(node.module.path);
    const { attributes, blocks } = body.survey();
    // An empty block may be a placeholder for one that is passed in, or be filled from the environment.
    if (!module || attributes.size + blocks.length === 0) return;
    const instance = forEach ? anyInstance({ kind: "for_each", expression: forEach }) : SINGLE;
    const schema = (await context.schemas.provider(source)).settings;
    const settings = valueOf(await module.decode(body, schema, instance));
    context.secrets.learn(markBySchema(settings, schema));
    accepted(context, await (await abstract.provider(source)).validateSettings(settings), { body, range });
  });
  await settleAll(checks);
}

async function validateActions(abstract: AbstractValues, root: ModuleInstance, node: ModuleNode): Promise<void> {
  const [module] = node.module.actions.size > 0 ? await root.instancesOf(node.path) : [];
  if (!module) return;
  const checks = [...node.module.actions].map(async ([address, action]) => {
    const { type, repetition, body, range } = action;
    await module.expand(repetition);
    const { provider, schema, config } = await decodeAction(module, action, {
      ...anyInstance(repetition),
      caller: unknownValue(),
    });
    refuseEphemeral(action, schema, config);
    const reply = await (await abstract.provider(provider.source)).validateAction(type, config);
    accepted(abstract.context, reply, { address, body, range });
  });
  await settleAll(checks);
}

export async function validateConfig(context: EvalContext): Promise<void> {
  throwErrors(staticErrors(context, "validate"));
  await checkAttributeReferences(context);
  const abstract = new AbstractValues(context, () => true);
  const root = new ModuleInstance(abstract);
  await settleAll([
    evaluateAll(root, () => true),
    validateProviders(abstract, root, context.graph.all()),
    ...allModules(context.graph.root).map((node) => validateActions(abstract, root, node)),
  ]);
}

/**
 * A plan evaluates nothing that has no instances, and no provisioner, and only warns of what fails in a check.
 * A mistake in them is still a mistake.
 */
export async function checkUnevaluated(planned: PlannedValues): Promise<void> {
  const { context, instantiated, selection, reader } = planned;
  const { graph } = context;
  const examines = (resource: Resource): boolean => !instantiated.has(resource) || resource.provisioners.length > 0;
  const nodes = new Set<ConfigNode>();
  for (const module of allModules(context.graph.root)) {
    const wanted = [...graph.nodesIn(module).values()].filter((node) => selection.wants(node));
    const hasValues = wanted.some(({ kind }) => kind === "local");
    const isUnused = hasValues && (await planned.root.instancesOf(module.path)).length === 0;
    for (const node of wanted) {
      if (node.kind === "resource" ? examines(node.resource) : isUnused || node.kind === "check") nodes.add(node);
    }
  }
  if (nodes.size === 0) return;

  const abstract = new AbstractValues(context, examines, (source) => reader.clients.pool.running(source));
  const root = new ModuleInstance(abstract);
  await settleAll([
    evaluateAll(root, (node) => node.kind === "call" || nodes.has(node)),
    validateProviders(abstract, root, [...nodes]),
  ]);
}
