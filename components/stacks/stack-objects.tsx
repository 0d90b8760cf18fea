import { PackageOpen } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { listingPath } from "@/components/cluster/listing-path";
import { Badge } from "@/components/ui/badge";
import { Card, Section } from "@/components/ui/card";
import { LongList } from "@/components/ui/long-list";
import { Empty } from "@/components/ui/states";
import { describeTarget, qualifiedName, targetKey } from "@/lib/kube/target";
import type { StackView } from "@/lib/wire/stacks";

export function StackObjects({ stack: { cluster, objects, drift } }: { stack: StackView }): ReactNode {
  if (objects.length === 0) {
    return (
      <Empty icon={PackageOpen} title="This stack holds no objects">
        Edit it to apply manifests again.
      </Empty>
    );
  }
  const drifted = new Map(drift?.objects.map((object) => [targetKey(object.target), object]));
  const sorted = objects.toSorted((a, b) => describeTarget(a).localeCompare(describeTarget(b)));
  return (
    <Section title="Objects">
      <Card>
        <div className="-mt-px">
          <LongList label="The stack's objects" items={sorted} rowHeight={37}>
            {(target) => {
              const found = drifted.get(targetKey(target));
              const href = listingPath(cluster, target);
              return (
                <div className="flex flex-wrap items-center gap-x-3 border-t px-3 py-2 wrap-anywhere">
                  <span className="w-full text-muted sm:w-56">{target.kind}</span>
                  <span className="min-w-0 flex-1 font-medium">
                    {href ? (
                      <Link href={href} prefetch={false} className="link">
                        {qualifiedName(target)}
                      </Link>
                    ) : (
                      qualifiedName(target)
                    )}
                  </span>
                  {found && (
                    <Badge tone={found.missing ? "bad" : "warn"}>{found.missing ? "Missing" : "Drifted"}</Badge>
                  )}
                  <code className="text-xs text-muted max-lg:hidden">{target.apiVersion}</code>
                </div>
              );
            }}
          </LongList>
        </div>
      </Card>
    </Section>
  );
}
