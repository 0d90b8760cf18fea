import { ArrowUpRight, Pencil, Rocket, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useClusters } from "@/components/api/clusters";
import { stackPath } from "@/components/api/stacks";
import { ServiceButton } from "@/components/new-service/reopen-service";
import { useMe } from "@/components/shell/me";
import { ButtonLink } from "@/components/ui/button";
import type { StackView } from "@/lib/wire/stacks";
import { grantsOn, hasRole } from "@/lib/workflow/grants";

export function StackButtons({ stack }: { stack: StackView }): ReactNode {
  const me = useMe();
  const hasTargets = useClusters().data?.some(
    ({ name }) => name !== stack.cluster && grantsOn(me, "requester", name).length > 0,
  );
  if (!hasRole(me, "requester", stack)) return null;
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
      {stack.revision > 0 && hasTargets && (
        <ButtonLink href={stackPath(stack, "/release")}>
          <Rocket /> Release to…
        </ButtonLink>
      )}
      <ServiceButton stack={stack} />
      <ButtonLink href={stackPath(stack, "/edit")} variant="primary">
        <Pencil /> Edit
      </ButtonLink>
    </div>
  );
}
