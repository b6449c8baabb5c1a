import { narrowest } from "../config/narrowest.js";
import type { ClientOptions } from "../config/options.js";
import { type CallConfig, clientSchema } from "../config/schema.js";
import { invalidOptions, validate } from "../config/validate.js";
import { LlmRequest } from "../llm/request.js";
import { formatTags, type Tags, tagsProblem } from "../spend/tags.js";
import type { HttpRequest } from "../transport/transport.js";

interface Labels {
  readonly tenant?: string | undefined;
  readonly tags?: Tags | undefined;
  readonly priority?: number | undefined;
}

/** What `jib.with()` puts on each of its calls. */
export class Client {
  readonly #config: CallConfig | undefined;
  readonly #labels: Labels;

  constructor(config?: CallConfig, labels: Labels = {}) {
    this.#config = config;
    this.#labels = labels;
  }

  /** Throws a `StormjibError` that names any unknown key or bad value. */
  with(options: ClientOptions): Client {
    const { tenant, tags, priority, ...config } = validate(clientSchema, options);
    const labels = narrowest(this.#labels, { tenant, tags, priority });
    const problem = labels.tags && tagsProblem(labels.tags);
    if (problem) throw invalidOptions([{ path: ["tags"], message: problem }]);
    return new Client(Object.keys(config).length > 0 ? narrowest(this.#config, config) : this.#config, labels);
  }

  request(http: HttpRequest): LlmRequest {
    const { headers } = http;
    const { tenant, tags, priority } = this.#labels;
    if (tenant !== undefined) headers["x-stormjib-tenant"] ||= tenant;
    if (priority !== undefined) headers["x-stormjib-priority"] ||= String(priority);
    // Of two tags with one name, the later holds.
    if (tags) headers["x-stormjib-tags"] = `${formatTags(tags)},${headers["x-stormjib-tags"] ?? ""}`;
    const request = new LlmRequest(http);
    request.client = this.#config;
    return request;
  }
}
