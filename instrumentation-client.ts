// Runs in the browser before the app, and fits its libraries to the content security policy.
import { setNonce } from "get-nonce";
import { config } from "zod/v4/core";

// Radix and the editor add style elements.
setNonce(document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? "");
// zod would try `new Function`, which the browser reports as a violation.
config({ jitless: true });
