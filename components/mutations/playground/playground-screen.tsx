"use client";

import { SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useMutations } from "@/components/api/mutations";
import { MutationsFrame } from "@/components/mutations/mutations-frame";
import { mutationsPath } from "@/components/mutations/paths";
import { WithCluster, type Access } from "@/components/mutations/with-cluster";
import { ButtonLink } from "@/components/ui/button";
import { Empty, Loaded } from "@/components/ui/states";
import { useUrlState } from "@/components/ui/use-url-state";
import type { RuleView } from "@/lib/wire/mutations";
import { Playground } from "./playground";

export function PlaygroundScreen(): ReactNode {
  const name = useUrlState().get("rule");
  return (
    <WithCluster>
      {(access) => (
        <MutationsFrame cluster={access.cluster} tab="playground">
          {name ? <WithRule key={name} access={access} name={name} /> : <Playground access={access} />}
        </MutationsFrame>
      )}
    </WithCluster>
  );
}

function WithRule({ access, name }: { access: Access; name: string }): ReactNode {
  const query = useMutations(access.cluster);
  // Kept once found, so that what is typed outlasts the rule's deletion and a change of cluster.
  const [opened, setOpened] = useState<RuleView>();
  const found = query.data?.rules.find((rule) => rule.name === name);
  if (found && !opened) setOpened(found);
  if (opened) return <Playground access={access} opened={opened} />;
  return (
    <Loaded query={query} what="the rule">
      {() => (
        <Empty
          icon={SearchX}
          title={`${access.cluster} has no rule of that name`}
          action={<ButtonLink href={mutationsPath(access.cluster)}>See its rules</ButtonLink>}
        />
      )}
    </Loaded>
  );
}
