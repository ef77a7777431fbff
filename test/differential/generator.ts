// Random stacks of resources and module calls, and random edits to them. A seed gives the same ones every time.
import { createHash } from "node:crypto";

const LINKS = ["input", "replace", "depends_on", "local"] as const;
const SHAPES = [
  "",
  "",
  "",
  "count = 0",
  "count = 1",
  "count = 2",
  'for_each = toset(["a", "b"])',
  'for_each = toset(["b"])',
];

type Part = {
  name: string;
  isModule: boolean;
  shape: string;
  newFirst: boolean;
  updates: number;
  replacements: number;
  /** Only those that come earlier in the stack count, so there is never a true loop. */
  links: Map<Part, (typeof LINKS)[number]>;
};

const lifecycle = (newFirst: boolean) => (newFirst ? "lifecycle { create_before_destroy = true }" : "");

const childModule = (newFirst: boolean) => `
variable "input" {}
variable "triggers_replace" {}
resource "terraform_data" "first" {
  triggers_replace = var.triggers_replace
  ${lifecycle(newFirst)}
}
resource "terraform_data" "second" { input = [var.input, terraform_data.first.id] }
output "id" { value = terraform_data.first.id }
output "output" { value = terraform_data.second.id }
`;

export class RandomStack {
  #draws = 0;
  #names = 0;
  #parts: Part[] = [];

  constructor(
    private readonly seed: string,
    size: number,
  ) {
    while (this.#parts.length < size) this.#add();
  }

  edit() {
    const part = this.#pick(this.#parts);
    this.#pick([
      () => part.updates++,
      () => part.replacements++,
      () => part.replacements++,
      () => (part.newFirst = !part.newFirst),
      () => (part.shape = this.#pick(SHAPES)),
      () => part.links.clear(),
      () => part.links.set(this.#pick(this.#parts), this.#pick(LINKS)),
      () => this.#add(),
      () => this.#parts.length > 2 && this.#parts.splice(this.#parts.indexOf(part), 1),
      () => this.#reverse(part),
    ])();
  }

  files(): Record<string, string> {
    return {
      "main.tf": this.#parts.map((part, at) => this.#text(part, this.#parts.slice(0, at))).join(""),
      "plain/main.tf": childModule(false),
      "new-first/main.tf": childModule(true),
    };
  }

  #below(limit: number) {
    return createHash("sha256").update(`${this.seed} ${this.#draws++}`).digest().readUInt32BE() % limit;
  }

  #pick<T>(items: readonly T[]) {
    return items[this.#below(items.length)];
  }

  #add() {
    const links = new Map(
      this.#parts
        .filter(() => this.#below(this.#parts.length) < 1 + this.#below(2))
        .map((to) => [to, this.#pick(LINKS)]),
    );
    const [isModule, newFirst] = [this.#below(4) === 0, this.#below(5) === 0];
    const name = `p${this.#names++}`;
    this.#parts.push({ name, isModule, newFirst, shape: this.#pick(SHAPES), updates: 0, replacements: 0, links });
  }

  #reverse(part: Part) {
    const [other] = [...part.links.keys()].filter((one) => this.#parts.includes(one));
    if (!other) return;
    const [from, to] = [part, other].map((one) => this.#parts.indexOf(one));
    [this.#parts[from], this.#parts[to]] = [other, part];
    other.links.set(part, this.#pick(LINKS));
  }

  #text(part: Part, earlier: readonly Part[]) {
    const address = ({ isModule, name }: Part) => `${isModule ? "module" : "terraform_data"}.${name}`;
    const ids = (one: Part) => (one.shape ? `[for one in ${address(one)} : one.id]` : `${address(one)}.id`);
    const linked = (how: string) => earlier.filter((one) => part.links.get(one) === how);
    const head = part.isModule
      ? `module "${part.name}" {\n  source = "./${part.newFirst ? "new-first" : "plain"}"`
      : `resource "terraform_data" "${part.name}" {\n  ${lifecycle(part.newFirst)}`;
    return `
locals { ${part.name} = [${linked("local").map(ids).join(", ")}] }
${head}
  ${part.shape}
  input            = [${[part.updates, `local.${part.name}`, ...linked("input").map(ids)].join(", ")}]
  triggers_replace = [${[part.replacements, ...linked("replace").map(ids)].join(", ")}]
  depends_on       = [${linked("depends_on").map(address).join(", ")}]
}
output "${part.name}" { value = ${ids(part)} }
`;
  }
}
