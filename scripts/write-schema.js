// Writes schema.json, which editors check stormjib.yaml against, from the options' types and their comments.
import { writeFileSync } from "node:fs";
import { createGenerator } from "ts-json-schema-generator";

const VARIABLE = { type: "string", pattern: "\\$\\{\\w+\\}" };

const schema = createGenerator({
  path: "src/config/options.ts",
  type: "StormjibOptions",
  topRef: false,
  functions: "hide",
  skipTypeCheck: true,
}).createSchema("StormjibOptions");

// A file cannot hold a function.
delete schema.properties.fetch;
delete schema.properties.accept;
delete schema.definitions.RouteOptions.properties.accept;
delete schema.definitions.Accept;
delete schema.definitions.TokenSource;
const { properties } = schema.definitions.ProviderOptions;
properties.apiKey = { type: "string", description: properties.apiKey.description };
properties.credentials = { $ref: "#/definitions/AwsCredentials", description: properties.credentials.description };

// In a file, a variable may stand for any value.
const widened = JSON.parse(JSON.stringify(schema), (_key, node) => {
  if (!(node?.type === "number" || node?.type === "boolean" || Array.isArray(node?.enum))) return node;
  const { description, ...rule } = node;
  return { description, anyOf: [rule, VARIABLE] };
});
writeFileSync("schema.json", `${JSON.stringify({ title: "Stormjib", ...widened }, null, 2)}\n`);
