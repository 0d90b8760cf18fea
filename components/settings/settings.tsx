"use client";

import type { ReactNode } from "react";
import { useMe } from "@/components/shell/me";
import { Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import { useUrlState } from "@/components/ui/use-url-state";
import { Access } from "./access";
import { Clusters } from "./clusters";
import { Password } from "./password";
import { Receivers } from "./receivers";
import { Tokens } from "./tokens";
import { Users } from "./users";

const panels = [
  { tab: "users", label: "Users", Panel: Users, forOperators: true },
  { tab: "tokens", label: "API tokens", Panel: Tokens },
  { tab: "password", label: "Password", Panel: Password },
  { tab: "clusters", label: "Clusters", Panel: Clusters },
  { tab: "notifications", label: "Notifications", Panel: Receivers, forOperators: true },
  { tab: "access", label: "Access", Panel: Access },
];

export function Settings(): ReactNode {
  const { isOperator } = useMe();
  const url = useUrlState();
  const offered = panels.filter(({ forOperators }) => isOperator || !forOperators);
  const current = offered.find(({ tab }) => tab === url.get("tab")) ?? offered[0];
  return (
    <Page title="Settings">
      <Tabs
        label="Settings"
        tabs={offered.map(({ tab, label }) => ({ label, href: `/settings?tab=${tab}`, current: tab === current?.tab }))}
      />
      <div className="space-y-8 pt-1">{current && <current.Panel />}</div>
    </Page>
  );
}
