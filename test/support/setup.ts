import fc from "fast-check";

// A developer's real keys, endpoints, collectors and proxies must never take part in a test.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC|OPENAI|GEMINI|GOOGLE|AZURE|AWS|LANGSMITH|LANGCHAIN|OTEL)_|_PROXY$/i.test(name))
    delete process.env[name];
}

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270104) });

// Whatever a test leaves out, AWS's credential chain must not look for a metadata address.
process.env.AWS_EC2_METADATA_DISABLED = "true";
