// Text enters the page only as text nodes, so nothing in a name or a message is ever markup.
export type Child = Node | string | undefined | false;

const present = (children: readonly Child[]): (Node | string)[] =>
  children.filter((child) => child !== undefined && child !== false);

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...present(children));
  return made;
}

export function shape<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Readonly<Record<string, string | number>>,
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...present(children));
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...present(children));
}

export function button(className: string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

const PAGE_OF_ITEMS = 50;

/** A list that draws its items fifty at a time. */
export function longList<T>(items: readonly T[], draw: (item: T) => Child[]): HTMLElement {
  const list = element("ul");
  const extend = (from: number): void => {
    const end = from + PAGE_OF_ITEMS;
    list.append(...items.slice(from, end).map((item) => element("li", "", ...draw(item))));
    if (end >= items.length) return;
    const showMore = (): void => {
      more.remove();
      extend(end);
    };
    const more = element("li", "", button("link", showMore, `Show more (${items.length - end} left)`));
    list.append(more);
  };
  extend(0);
  return list;
}

export function seconds(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${Math.round(ms / 100) / 10} s`;
  const whole = Math.round(ms / 1000);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}
