import fc from "fast-check";

// The same inputs on every run, so a failure can be repeated. SEED explores others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225), numRuns: 200 });
