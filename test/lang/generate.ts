// Random expressions that mostly have the type that their place needs.
import fc from "fast-check";

type Text = fc.Arbitrary<string>;

/** Fills the holes of a template literal with generated text. */
const form = (strings: TemplateStringsArray, ...holes: Text[]): Text =>
  fc.tuple(...holes).map((parts) => String.raw(strings, ...parts));
const oneOf = (list: string): Text => fc.constantFrom(...list.split(" "));
const series = (item: Text, glue: string): Text => fc.array(item, { maxLength: 3 }).map((items) => items.join(glue));

const LEAVES = {
  number: oneOf('0 1 2 3 0.5 1e2 "1" local.n local.d (local.b?1:2) tonumber(null)'),
  bool: oneOf('true false true false "true" local.b local.d tobool(null)'),
  string: oneOf('"a" "b" "" "0" "id-" local.s local.d tostring(null)'),
  sequence: oneOf('[] [1,2] ["a","b"] [{a=1},{a="x"}] tolist(["a"]) toset([2,1]) local.l local.t local.z local.d'),
  mapping: oneOf('{} {a=1,b="x"} {a={a=1}} tomap({a=1}) tomap({a=[1]}) local.o local.m local.d'),
};

function deeper(inner: Record<keyof typeof LEAVES, Text>): Record<keyof typeof LEAVES, Text> {
  const any = fc.oneof(...Object.values(inner), oneOf("null [][0] local.d.a"));
  const mostly = (wanted: Text) => fc.oneof({ arbitrary: wanted, weight: 12 }, { arbitrary: any, weight: 1 });
  const [number, bool, string, sequence, mapping] = Object.values(inner).map(mostly);
  const collection = fc.oneof(sequence, mapping);
  const element = fc.oneof(any, oneOf('k v v [k,v] v.a "${k}" v==1'));
  const filter = fc.oneof(fc.constant(""), form`if ${fc.oneof(bool, oneOf("v!=null k!=0"))}`);
  const step = fc.oneof(
    oneOf('.a [0] [1] .0 ["a"] [*] [*].a .*.a [*][0] .*.a[0]'),
    form`[${fc.oneof(number, string)}]`,
  );
  const [open, directive] = [oneOf("${ ${~"), oneOf("%{ %{~")];
  const close = oneOf("} ~}");
  const text = fc.constantFrom("a", " ", " b-", "$$ ", "\\n", "% ");
  const part = fc.oneof(
    text,
    form`${open} ${string} ${close}`,
    form`${directive} if ${bool} ${close}${text}${directive} else ${close}${open}${number}}%{ endif }`,
    form`${directive} for k, v in ${collection} ${close}${text}${open}${oneOf("k v")}}${directive} endfor }`,
  );
  const shared = (same: Text) => [
    same,
    form`sensitive(${same})`,
    form`(${bool} ? ${same} : ${same})`,
    form`try(${any}${step}, ${same})`,
    form`[${same}, ${any}][${oneOf("0 0 local.n sensitive(0)")}]`,
  ];
  const [arithmetic, logic] = [oneOf("+ - * / %"), oneOf("&& ||")];
  return {
    number: fc.oneof(
      ...shared(number),
      form`(${number} ${arithmetic} ${number} ${arithmetic} ${number})`,
      form`(-${number})`,
      form`max(1, ${sequence}...)`,
    ),
    bool: fc.oneof(
      ...shared(bool),
      form`(${bool} ${logic} ${bool})`,
      form`(${bool} ${logic} !${bool} ${logic} ${bool})`,
      form`(${number} ${oneOf("< <= > >=")} ${number})`,
      form`(${any} ${oneOf("== !=")} ${any})`,
      form`can(${collection}${step})`,
    ),
    string: fc.oneof(...shared(string), form`"${series(part, "")}"`, form`"${series(part, "")}"`),
    sequence: fc.oneof(
      ...shared(sequence),
      form`[${series(any, ", ")}]`,
      form`[for k, v in ${collection} : ${element} ${filter}]`,
      form`(${any}${oneOf("[*] .* [*].a .*.a [*][0] .*[0] [*].*")})`,
    ),
    mapping: fc.oneof(
      ...shared(mapping),
      form`{ ${series(form`${fc.oneof(oneOf('a b "c"'), form`(${string})`)} = ${any}`, ", ")} }`,
      form`{ for k, v in ${collection} : ${fc.oneof(oneOf("k v"), string)} => ${element} ${fc.constantFrom("", "...")} ${filter} }`,
      form`(${collection}${step})`,
    ),
  };
}

export function randomExpressions(seed: number, count: number): string[] {
  const shallow = deeper(LEAVES);
  const deep = deeper(shallow);
  const expression = fc.oneof(...[shallow, deep, deeper(deep)].flatMap((level) => Object.values(level)));
  return [...new Set(fc.sample(expression, { seed, numRuns: count, unbiased: true }))];
}
