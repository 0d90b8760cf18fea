import { useCallback, useState } from "react";
import { applyFix } from "@/lib/manifests/fix";
import type { ManifestFile } from "@/lib/manifests/manifest";
import type { Finding, Fix } from "@/lib/plan/finding";
import { withFiles, withReplaced, type Clash } from "./add-files";

/** The files in the editor, and the one that is open. There is always at least one. */
export type Files = {
  all: ManifestFile[];
  open: ManifestFile;
  goTo: { line: number } | undefined;
  show: (place: Pick<Finding, "file" | "line">) => void;
  edit: (content: string) => void;
  add: (files: ManifestFile[]) => void;
  /** Of the files that were added last. */
  clashes: Clash[];
  settleClashes: (choice: "replace" | "keep both") => void;
  removeOpen: () => void;
  fix: (fix: Fix) => void;
};

const blank: ManifestFile = { path: "", content: "" };
const orBlank = (files: ManifestFile[]): ManifestFile[] => (files.length > 0 ? files : [blank]);

export function useFiles(start: ManifestFile[] = []): Files {
  const [all, setAll] = useState(orBlank(start));
  const [place, setPlace] = useState<{ path: string; goTo?: { line: number } }>({ path: "" });
  const [clashes, setClashes] = useState<Clash[]>([]);
  const open = all.find(({ path }) => path === place.path) ?? all[0] ?? blank;
  const paths = new Set(all.map(({ path }) => path));
  return {
    all,
    open,
    goTo: place.goTo,
    show: ({ file = "", line }) => setPlace({ path: file, goTo: line ? { line } : undefined }),
    edit: (content) => setAll((files) => files.map((file) => (file.path === open.path ? { ...file, content } : file))),
    add(added) {
      const result = withFiles(all, added);
      setAll(result.files);
      setClashes(result.clashes);
      setPlace({ path: result.clashes[0]?.as ?? added[0]?.path ?? "" });
    },
    clashes: clashes.filter(({ path, as }) => paths.has(path) && paths.has(as)),
    settleClashes(choice) {
      setClashes([]);
      if (choice === "keep both") return;
      setAll((files) => withReplaced(files, clashes));
      setPlace({ path: clashes[0]?.path ?? "" });
    },
    removeOpen() {
      setAll((files) => orBlank(files.filter(({ path }) => path !== open.path)));
      setPlace({ path: "" });
    },
    fix: useCallback((fix) => setAll((files) => applyFix(files, fix)), []),
  };
}
