import type { ReactNode } from "react";
import { useDirectory } from "@/components/api/accounts";
import { Notice } from "@/components/ui/notice";

/** For operators only, as the directory is. */
export function StrandedNotice(): ReactNode {
  const stranded = useDirectory().data?.stranded ?? [];
  if (stranded.length === 0) return null;
  return (
    <Notice tone="warn" title="The file's grants replace the built-in ones, and leave these people out">
      <ul className="my-1 space-y-1">
        {stranded.map(({ group, role, emails }) => (
          <li key={group}>
            Without the {role} role: {emails.join(", ")}. Move them to another group, or add{" "}
            <code className="text-xs">{`{ role: ${role}, groups: ["${group}"] }`}</code> to the grants.
          </li>
        ))}
      </ul>
    </Notice>
  );
}
