import type { Provider } from "./provider.js";

/** The calls of a provider that stands in front of others. `forward` says which of them takes each call. */
export abstract class Forwarding {
  protected abstract forward<T>(call: (provider: Provider) => Promise<T>): Promise<T>;

  validate: Provider["validate"] = (...given) => this.forward((to) => to.validate(...given));
  upgrade: Provider["upgrade"] = (...given) => this.forward((to) => to.upgrade(...given));
  read: Provider["read"] = (...given) => this.forward((to) => to.read(...given));
  plan: Provider["plan"] = (...given) => this.forward((to) => to.plan(...given));
  import: Provider["import"] = (...given) => this.forward((to) => to.import(...given));
  move: Provider["move"] = (...given) => this.forward((to) => to.move(...given));
  readData: Provider["readData"] = (...given) => this.forward((to) => to.readData(...given));
  validateList: Provider["validateList"] = (...given) => this.forward((to) => to.validateList(...given));
  list: Provider["list"] = (...given) => this.forward((to) => to.list(...given));
  validateAction: Provider["validateAction"] = (...given) => this.forward((to) => to.validateAction(...given));
  planAction: Provider["planAction"] = (...given) => this.forward((to) => to.planAction(...given));
  invokeAction: Provider["invokeAction"] = (...given) => this.forward((to) => to.invokeAction(...given));
  configuredFunction: Required<Provider>["configuredFunction"] = (name) =>
    this.forward(async (to) => (await to.configuredFunction?.(name)) ?? { diagnostics: [] });
  callFunction: Provider["callFunction"] = (...given) => this.forward((to) => to.callFunction(...given));
}
