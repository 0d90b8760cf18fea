import dynamic from "next/dynamic";

export type { Note } from "./notes";

/** A YAML editor with notes on its lines. It fills its parent, and its code is fetched when it is first shown. */
export const YamlEditor = dynamic(() => import("./code-mirror").then(({ CodeMirror }) => CodeMirror), {
  ssr: false,
  loading: () => (
    <p role="status" aria-busy className="p-3 text-muted">
      Loading the editor…
    </p>
  ),
});
