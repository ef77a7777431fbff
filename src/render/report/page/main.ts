import type { PageData } from "../data.js";
import { element, longList, type Child } from "./dom.js";
import { GraphView } from "./graph-view.js";
import { inspector } from "./inspector.js";
import { Model } from "./model.js";
import { drawMessage, survivors } from "./survivors.js";
import { timeline } from "./timeline.js";

const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as PageData;
const model = new Model(data);
const graph = new GraphView(model, data.stacks.length > 0 ? "all stacks" : "root module");

function section(heading: string, content: Child): Child {
  return content && element("section", "", element("h2", "", heading), content);
}

const figures = data.figures.map(([label, figure]) => element("div", "figure", element("strong", "", figure), label));

document.title = `${data.title} · rewild`;
document.body.append(
  element(
    "main",
    "",
    element(
      "header",
      "",
      element(
        "div",
        "",
        element("h1", data.outcome, data.title),
        element("div", "note", `rewild report. ${data.subtitle}`),
        element(
          "div",
          "where",
          ...data.where.map(([label, text]) => element("span", "", `${label}: `, element("strong", "", text))),
        ),
      ),
      element("div", "figures", ...figures),
    ),
    section(
      "Errors and warnings",
      data.messages.length > 0 && longList(data.messages, (message) => [drawMessage(message)]),
    ),
    section(
      "Stacks",
      data.stacks.length > 0 && longList(data.stacks, ([dir, outcome]) => [element("strong", "", dir), ` ${outcome}`]),
    ),
    section("Survivors", survivors(model)),
    ...data.leftovers.map(({ title, rows }) =>
      section(
        title,
        longList(rows, ([subject, remark]) => [element("strong", "", subject), ` ${remark}`]),
      ),
    ),
    section(
      "Order",
      data.steps.length > 0 ? element("div", "explorer", graph.root, inspector(model)) : "There are no steps.",
    ),
    section("Timeline", timeline(model)),
  ),
);
graph.show();
