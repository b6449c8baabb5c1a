# Points the three predefined providers at the simulated one that run.js starts.
providers:
  anthropic: { baseUrl: "${SIMULATED_URL}", apiKey: any }
  openai: { baseUrl: "${SIMULATED_URL}/v1", apiKey: any }
  gemini: { baseUrl: "${SIMULATED_URL}", apiKey: any }
