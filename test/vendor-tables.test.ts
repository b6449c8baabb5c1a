/** Our tables of fields and models, against the SDKs that are installed. An upgrade that outdates one fails here. */

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import * as claude from "../src/apis/anthropic/codec/models.js";
import * as gemini from "../src/apis/gemini/codec/models.js";
import * as gpt from "../src/apis/openai/codec/models.js";
import { NOT_IN_BODY, PLACES, SKIPPING } from "./support/request-types.js";

const installed = (path) => fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));

describe("the SDKs' request types", () => {
  // TypeScript 7 has no such API, and the schema generator brings a version that has.
  const ts = createRequire(installed("ts-json-schema-generator/"))("typescript");
  const files = [...new Set(PLACES.map(({ file }) => installed(file)))];
  const program = ts.createProgram(files, { lib: ["lib.es5.d.ts"], types: [], module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  const membersOf = (type) => (type.isUnion() ? type.types : [type]);

  /** The object types at a path such as `Request.tools`, where a list stands for its items. */
  function objectsAt(file, path) {
    const [name, ...properties] = path.split(".");
    const module = checker.getSymbolAtLocation(program.getSourceFile(installed(file)));
    const root = checker.getDeclaredTypeOfSymbol(checker.getExportsOfModule(module).find((one) => one.name === name));
    const objectsIn = (type) =>
      membersOf(type)
        .flatMap((member) => (checker.isArrayType(member) ? objectsIn(checker.getTypeArguments(member)[0]) : member))
        .filter(({ flags }) => flags & ts.TypeFlags.Object);
    const inside = (types, property) =>
      types
        .flatMap((type) => type.getProperty(property) ?? [])
        .flatMap((one) => objectsIn(checker.getTypeOfSymbol(one)));
    return properties.reduce(inside, objectsIn(root));
  }

  function kindsOf(type, tag) {
    const symbol = tag && type.getProperty(tag);
    const kinds = symbol ? membersOf(checker.getTypeOfSymbol(symbol)).flatMap(({ value }) => value ?? []) : [];
    return kinds.length > 0 ? kinds : [undefined];
  }

  /** What the codec refuses at a place for not knowing it: `kind`, `kind.field` or `field`. */
  function refusedAt({ wire, file, path, tag, within }) {
    const objection = (object) => {
      try {
        wire.read(within(object));
        return "";
      } catch (error) {
        return error.message;
      }
    };
    const refusals = objectsAt(file, path).flatMap((type) =>
      kindsOf(type, tag).flatMap((kind) => {
        const base = kind ? { [tag]: kind } : {};
        if (kind && objection(base).includes(`of type ${kind} `)) return kind;
        const isRefused = (name) => objection({ ...base, [name]: "sample" }).includes(`the field ${name} of`);
        // Where not even a made-up field is looked at, the whole object is dropped or refused.
        if (!isRefused("novelty")) return `${kind}.*`;
        const names = type.getProperties().map(({ name }) => name);
        return names
          .filter((name) => name !== tag && !NOT_IN_BODY.includes(name) && isRefused(name))
          .map((name) => (kind ? `${kind}.${name}` : name));
      }),
    );
    return [...new Set(refusals)].sort();
  }

  test.each(PLACES)("in $wire.name, all of $path is carried, dropped or listed as skipping", (place) => {
    expect(objectsAt(place.file, place.path)).not.toEqual([]);
    expect(refusedAt(place)).toEqual((SKIPPING[place.wire.name][place.path] ?? "").split(/\s+/).filter(Boolean).sort());
  });
});

/** The current text models in a catalogue, which its package does not export. */
function catalogue(vendor) {
  const entryPoints = [installed(`@ai-sdk/${vendor}/src/${vendor}-model-catalog.ts`)];
  const [bundle] = buildSync({ entryPoints, bundle: true, format: "cjs", write: false, logLevel: "error" }).outputFiles;
  const module = { exports: {} };
  new Function("module", bundle.text)(module);
  const models = Object.entries(module.exports[`${vendor}ModelCatalog`])
    .filter(([, { capabilities, discontinued }]) => capabilities.language?.tools.usage && !discontinued)
    .filter(([id]) => !/image|banana/.test(id))
    .map(([id, entry]) => ({
      id,
      ...entry.capabilities.language,
      ...entry.requestConfig.language,
      options: entry.providerOptions.language,
    }));
  expect(models.length).toBeGreaterThan(8);
  return { models, definitions: module.exports[`${vendor}ModelDefinitions`] };
}

describe("the AI SDK's catalogues", () => {
  test("agree on Claude", () => {
    for (const { id, reasoning, tools, sampling, options, maxOutputTokens } of catalogue("anthropic").models) {
      expect.soft(claude.traitsOf(id), id).toMatchObject({
        maxOutput: maxOutputTokens,
        efforts: reasoning.efforts,
        thinking: [reasoning.adaptive && "adaptive", reasoning.budget && "enabled"].filter(Boolean),
        mustThink: !reasoning.canDisable,
        ...(reasoning.canDisable && { thinksForHighEffort: !reasoning.canDisableAboveHighEffort }),
        thinksBetweenTools: reasoning.betweenTools,
        forcedTools: tools.forcedChoice,
        sampling: sampling.temperature !== false,
        systemTurns: options.midConversationSystemMessages !== false,
        fastMode: options.speed !== false,
        inferenceGeo: options.inferenceGeo !== false,
        compaction: options.compaction !== false,
        taskBudget: options.taskBudget !== false,
      });
    }
  });

  test("agree on GPT", () => {
    const { models, definitions } = catalogue("openai");
    for (const { id, reasoning, promptCache, endpoints, configurationUpdates } of models) {
      const isOnlyInResponses = !definitions[id].endpoints.includes("chat");
      const features = ["cacheOptions", "noCacheRetention", "configurationUpdates", "toolsNeedResponses"];
      const ours = Object.fromEntries(features.map((feature) => [feature, gpt.has(id, feature)]));
      expect
        .soft({ ...ours, efforts: gpt.traitsOf(id)?.efforts, isOnlyInResponses: gpt.isOnlyInResponses(id) }, id)
        .toMatchObject({
          efforts: reasoning.efforts ?? [],
          isOnlyInResponses,
          cacheOptions: promptCache.options,
          noCacheRetention: !promptCache.retention,
          configurationUpdates,
          ...(!isOnlyInResponses && { toolsNeedResponses: !endpoints.chat.functionToolsWithReasoning }),
        });
    }
  });

  test("agree on Gemini", () => {
    for (const { id, reasoning, tools, thinkingFormat } of catalogue("google").models) {
      expect.soft(gemini.traitsOf(id), id).toMatchObject({
        levels: thinkingFormat === "level" ? reasoning.efforts : [],
        mostBudget: reasoning.maxBudget,
        ...(thinkingFormat === "budget" && { leastBudget: reasoning.minBudget }),
        mixesTools: tools.mixed,
      });
    }
  });
});
