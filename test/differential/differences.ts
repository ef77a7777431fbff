// Reads plans and states into forms in which only a real difference shows.
type Json = ReturnType<typeof JSON.parse>;

const isEmpty = (value: Json) =>
  value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);

/** Every path at which two JSON values differ. */
export function differences(ours: Json, theirs: Json, path = ""): string[] {
  const kind = (value: Json) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
  if (kind(ours) === kind(theirs) && ["array", "object"].includes(kind(ours))) {
    const isWords = kind(ours) === "array" && [...ours, ...theirs].every((item) => typeof item === "string");
    const keys = [...new Set([...Object.keys(theirs), ...Object.keys(ours)])];
    if (!isWords) return keys.flatMap((key) => differences(ours[key], theirs[key], `${path}.${key}`));
  }
  const [left, right] = [ours, theirs].map((value) => String(JSON.stringify(value)));
  return left === right ? [] : [`${path}: rewild ${left.slice(0, 300)}, tofu ${right.slice(0, 300)}`];
}

/** Providers make up ids, and engines the keys of deposed objects. */
export const withoutRandom = (text: string) =>
  text
    .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, "UUID")
    .replace(/"\d{15,19}"/g, '"ID"')
    .replace(/"(deposed|deposed_key)": ?"[0-9a-f]{8}"/g, '"$1":"KEY"');

const sorted = (list: Json[] = []) => list.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
const filled = (object: Json) => Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmpty(value)));

function keyed(list: Json[] | null | undefined, keyOf: (item: Json) => string, form = (item: Json) => item) {
  const entries: Json = {};
  for (const item of sorted(list ?? [])) entries[keyOf(item) + (keyOf(item) in entries ? " again" : "")] = form(item);
  return entries;
}

const objectKey = (item: Json) => item.address + ((item.deposed ?? item.deposed_key) ? " deposed" : "");

/** tofu keeps blank entries for what is forgotten or ephemeral, and for a check's data source that it could not read. */
const hasValues = (values: Json = {}) => !isEmpty(values) && !("filename" in values && values.id === null);

const without = (field: string, json: Json) =>
  JSON.parse(JSON.stringify(json ?? {}, (key, value) => (key === field ? undefined : value)));

function moduleForm({ resources, child_modules }: Json = {}): Json {
  return filled({
    resources: keyed(
      resources?.filter(({ values }: Json) => hasValues(values)),
      objectKey,
    ),
    children: filled(keyed(child_modules, objectKey, moduleForm)),
  });
}

export const valuesForm = ({ outputs, root_module }: Json = {}) => filled({ outputs, root: moduleForm(root_module) });

export function planForm(text: string): Json {
  const plan = JSON.parse(withoutRandom(text));
  const changeForm = (item: Json) => ({
    ...item,
    change: { ...item.change, replace_paths: sorted(item.change.replace_paths) },
  });
  const shown = ({ address }: Json) => address.to_display;
  return {
    // rewild leaves out an ephemeral variable, for which tofu shows the default.
    variables: Object.fromEntries(
      Object.entries(plan.variables ?? {}).filter(([name]) => !name.startsWith("ephemeral_")),
    ),
    changes: keyed(plan.resource_changes, objectKey, changeForm),
    drift: keyed(plan.resource_drift, objectKey, changeForm),
    outputs: plan.output_changes ?? {},
    // For a replacement, tofu's `sensitive_values` lacks what the schema marks; `after_sensitive` has it.
    planned: valuesForm(without("sensitive_values", plan.planned_values)),
    // tofu mixes the new outputs and dependencies into the prior state.
    prior: valuesForm(without("depends_on", plan.prior_state?.values)).root ?? {},
    checks: keyed(plan.checks, shown, (check) => ({ ...check, instances: keyed(check.instances, shown) })),
  };
}

export function stateForm(text = "{}"): Json {
  const state = JSON.parse(withoutRandom(text));
  const objects = (state.resources ?? []).flatMap(({ instances, ...resource }: Json) =>
    instances
      .filter(({ attributes }: Json) => hasValues(attributes))
      .map((instance: Json) =>
        filled({ ...resource, ...instance, sensitive_attributes: sorted(instance.sensitive_attributes) }),
      ),
  );
  return {
    outputs: state.outputs ?? {},
    objects: keyed(objects, ({ module, mode, type, name, index_key, deposed }) =>
      [module, mode === "managed" ? undefined : mode, type, name, index_key, deposed]
        .filter((part) => part !== undefined)
        .join("."),
    ),
    checks: keyed(
      state.check_results,
      (check) => check.config_addr,
      (check) => ({ ...check, objects: keyed(check.objects, (object) => object.object_addr) }),
    ),
  };
}
