import { ArrowUpRight, Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { stackPath } from "@/components/api/stacks";
import { ServiceButton } from "@/components/new-service/reopen-service";
import { useMe } from "@/components/shell/me";
import { ButtonLink } from "@/components/ui/button";
import type { StackView } from "@/lib/wire/stacks";
import { hasRole } from "@/lib/workflow/grants";

export function StackButtons({ stack }: { stack: StackView }): ReactNode {
  if (!hasRole(useMe(), "requester", stack)) return null;
  return (
    <div className="flex flex-wrap gap-2">
      {!stack.deleted && (
        <ButtonLink href={stackPath(stack, "/delete")} variant="quiet">
          <Trash2 /> Delete
        </ButtonLink>
      )}
      {stack.revision > 0 && (
        <ButtonLink href={stackPath(stack, "/promote")}>
          <ArrowUpRight /> Promote
        </ButtonLink>
      )}
      <ServiceButton stack={stack} />
      <ButtonLink href={stackPath(stack, "/edit")} variant="primary">
        <Pencil /> Edit
      </ButtonLink>
    </div>
  );
}
