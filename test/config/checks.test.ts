import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { engineEnv, tofu } from "../support/tools.js";
import { errorsIn, hcl, load, optionsFor, scratch } from "./support.js";

const data = (body: string) => `resource "terraform_data" "a" { ${body} }`;
const other = 'resource "terraform_data" "b" {}';
const call = (body: string) => `module "m" { source = "./m"; ${body} }`;
const aliased = 'provider "terraform" { alias = "x" }';
const repeated = 'provider "terraform" { alias = "x"; for_each = toset(["k"]) }';
const required = (entry: string) => `terraform { required_providers { ${entry} } }`;
const builtIn = required('terraform = { source = "terraform.io/builtin/terraform" }');
const needsAlias = required(
  'terraform = { source = "terraform.io/builtin/terraform"; configuration_aliases = [terraform.y] }',
);

type Row = [main: string, error: string | undefined, more?: Record<string, string>];

const filesOf = ([main, , more = {}]: Row) =>
  Object.fromEntries(Object.entries({ "main.tf": main, ...more }).map(([name, text]) => [name, hcl(text)]));

const SAME_AS_TOFU: Row[] = [
  ['variable "a" {}; variable "a" {}', "Duplicate variable declaration"],
  ['variable "count" {}', "Invalid variable name"],
  ['variable "a" { type = "map" }', "Invalid quoted type constraints"],
  ['variable "a" { type = list; default = [1] }', undefined],
  ['variable "a" { type = number; default = "x" }', "Invalid default value for variable"],
  ['variable "a" { nullable = false; default = null }', "Invalid default value for variable"],
  ['variable "a" { deprecated = " " }', "Invalid `deprecated` value"],
  ['variable "a" { validation { condition = true; error_message = "x" } }', "Invalid validation expression"],
  ["locals { a = 1 }; locals { a = 2 }", "Duplicate local value definition"],
  ['output "a" {}', "Missing required argument"],
  ['output "1a" { value = 1 }', "Invalid output name"],
  [`${other}; ${other}`, 'Duplicate resource "terraform_data" configuration'],
  [data("count = 1; for_each = {}"), 'Invalid combination of "count" and "for_each"'],
  [data("count = 1; lifecycle { enabled = true }"), 'Invalid combination of "count" and "enabled"'],
  [data("lifecycle {}; lifecycle {}"), "Duplicate lifecycle block"],
  [data('lifecycle { prevent_destroy = "true"; ignore_changes = ["input"] }'), undefined],
  [data('lifecycle { ignore_changes = ["*"] }'), "Invalid ignore_changes wildcard"],
  [
    `variable "v" {}; ${data("lifecycle { replace_triggered_by = [var.v] }")}`,
    "Invalid replace_triggered_by expression",
  ],
  [`${other}; ${data('depends_on = ["terraform_data.b"]')}`, undefined],
  [`${other}; ${data("depends_on = [terraform_data.b.id]")}`, "Invalid depends_on reference"],
  [data("locals {}"), "Reserved block type name in resource block"],
  [data('_ { input = 1 }; connection { host = "h" }'), undefined],
  [data('provisioner "local-exec" { when = "destroy"; command = "${self.id} ${path.module}" }'), undefined],
  [data('provisioner "local-exec" { when = later; command = "x" }'), 'Invalid "when" keyword'],
  [
    `variable "v" {}; ${data('provisioner "local-exec" { when = destroy; command = var.v }')}`,
    "Invalid reference from destroy provisioner",
  ],
  [
    'data "terraform_remote_state" "a" { lifecycle { prevent_destroy = true } }',
    "Invalid data resource lifecycle argument",
  ],
  ['check "a" {}', "Zero assert blocks"],
  ["moved { from = module.a; to = terraform_data.b }", 'Invalid "moved" addresses'],
  ["removed { from = terraform_data.a[0] }", 'Invalid "removed" block'],
  ["removed { from = terraform_data.a; lifecycle { destroy = false } }", undefined],
  ['import { to = data.a.b; id = "x" }', "Invalid import address expression"],
  ['terraform { required_version = "< 1.0" }', "Unsupported OpenTofu Core version"],
  ['terraform { required_version = "~> 1.11.0" }', undefined],
  ['terraform { required_version = "newest" }', "Invalid version constraint"],
  ["terraform { experiments = [a] }", "Unknown experiment keyword"],
  ['terraform { backend "local" {}; backend "local" {} }', "Duplicate backend configuration"],
  [required('a = { source = "a/b/c/d" }'), "Invalid provider source string"],
  [required('a = { versoin = "1" }'), "Invalid required_providers object"],
  ['provider "terraform" {}; provider "terraform" {}', "Duplicate provider configuration"],
  ['provider "terraform" { for_each = {} }', 'Alias required when using "for_each"'],
  [`${aliased}; ${data('provider = "terraform.x"')}`, undefined],
  [data("provider = terraform.x"), "Provider configuration not present"],
  [`${repeated}; ${data('provider = terraform.x["k"]')}`, undefined],
  [`${repeated}; ${data("provider = terraform.x")}`, "Invalid provider configuration reference"],
  [`${aliased}; ${data('provider = terraform.x["k"]')}`, "Invalid provider configuration reference"],
  [call("a = 1"), "Unsupported argument", { "m/main.tf": "" }],
  [call("count = 1"), "Missing required argument", { "m/main.tf": 'variable "a" {}' }],
  [call('version = "1"'), "Invalid version constraint", { "m/main.tf": "" }],
  ['module "m" { source = "m" }', "Invalid module source address"],
  [call("count = 1"), "Unreadable module directory"],
  [call("count = 1"), "Missing required provider configuration", { "m/main.tf": needsAlias }],
  [
    `${builtIn}; ${aliased}; ${call("providers = { terraform.y = terraform.x }")}`,
    undefined,
    { "m/main.tf": needsAlias },
  ],
  [
    `${aliased}; ${call("providers = { terraform.y = terraform.x }")}`,
    undefined,
    { "m/main.tf": data("provider = terraform.y") },
  ],
  [
    call("providers = { terraform.y = terraform.x }"),
    "Provider configuration not present",
    { "m/main.tf": needsAlias },
  ],
  [call("providers = { null = terraform }"), "Provider type mismatch", { "m/main.tf": "" }],
  [
    call("count = 1"),
    "Module is incompatible with count, for_each, enabled and depends_on",
    { "m/main.tf": 'provider "null" { a = 1 }' },
  ],
  ['locals { to = "./m" }; module "m" { source = local.to }', undefined, { "m/main.tf": "" }],
  [`${other}; module "m" { source = terraform_data.b.id }`, "Dynamic value in static context"],
  ['variable "s" { sensitive = true; default = "./m" }; module "m" { source = var.s }', "Unsuitable value type"],
  ["", "Missing resource to override", { "override.tf": other }],
  [
    `${other}; ${data("input = 1")}`,
    "Unsupported override",
    { "a_override.tf": data("depends_on = [terraform_data.b]") },
  ],
  [
    "",
    "Duplicate backend configuration",
    { "override.tf": 'terraform { backend "local" {} }; terraform { backend "local" {} }' },
  ],
  ["not hcl", undefined, { "main.tofu": other, ".hidden.tf": "not hcl" }],
];

describe("loading agrees with tofu", () => {
  test.each(SAME_AS_TOFU)("%s", (...row) => {
    const dir = scratch(filesOf([row[0], row[1], row[2]]));
    expect(errorsIn(loadConfig(optionsFor(dir)).problems)[0]).toBe(row[1]);
    const run = (command: string) => spawnSync(tofu, [command], { cwd: dir, env: engineEnv(dir) }).status === 0;
    expect((!row[0].includes('module "') || run("get")) && run("validate")).toBe(row[1] === undefined);
  });
});

test.each<Row>([
  ['variable "a" { const = true }; output "a" { type = string; value = "x" }', undefined],
  ['terraform { required_version = ">= 1.14" }', undefined],
  [`${other}; import { to = terraform_data.b; identity = { id = "x" } }`, undefined],
  [`${other}; removed { from = terraform_data.b }`, "Removed resource block still exists"],
  [
    `${required("null = { configuration_aliases = [null.x] }")}; resource "null_resource" "a" { provider = null.x }`,
    undefined,
  ],
  ['module "m" { source = "./" }', "Module calls itself"],
  ['module "m" { source = "git::https://example.com/a.git" }', "Module not installed"],
  ['locals { a = local.b; b = local.a }; module "m" { source = local.a }', "Circular reference"],
  [call("count = 1"), undefined, { "m/main.tf": `${other}; import { to = terraform_data.b; id = "x" }` }],
  [`locals { a = path.root }; ${call("a = local.a")}`, undefined, { "m/main.tf": 'variable "a" { const = true }' }],
  [
    `${other}; locals { a = terraform_data.b.id }; ${call("a = local.a")}`,
    "Dynamic value for a constant variable",
    { "m/main.tf": 'variable "a" { const = true }' },
  ],
  ['variable "a" { const = false; default = "./m" }; module "m" { source = var.a }', "Dynamic value in static context"],
  ['language { edition = tofu2024; experiments = []; compatible_with { opentofu = ">= 1.12"; other = 1 } }', undefined],
  ['language { compatible_with { opentofu = ">= 1.15" } }', "Unsupported OpenTofu Core version"],
  ["language { edition = tofu2099 }", "Unsupported language edition"],
])("beyond tofu validate: %s", (...row) => {
  expect(errorsIn(load(filesOf([row[0], row[1], row[2]])).problems)[0]).toBe(row[1]);
});

test.each([
  [data('provisioner "chef" { run_list = [] }'), "chef"],
  [data('provisioner "file" { connection { type = "winrm" } }'), "WinRM"],
  [data("lifecycle { prevent_destory = true }"), 'Did you mean "prevent_destroy"?'],
])("the error names what is wrong: %s", (text, words) => {
  expect(load(hcl(text)).problems[0]?.detail).toContain(words);
});
