import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useSettings } from "@/components/api/accounts";
import { useMe } from "@/components/shell/me";
import { Section } from "@/components/ui/card";
import { Notice } from "@/components/ui/notice";
import { Empty, Loaded } from "@/components/ui/states";
import { Cell, Table } from "@/components/ui/table";
import type { Grant } from "@/lib/workflow/grants";
import { GroupList } from "./groups";
import { PolicyInForce } from "./policy";
import { StrandedNotice } from "./stranded";

export function Access(): ReactNode {
  const { isOperator } = useMe();
  const settings = useSettings();
  return (
    <Loaded query={settings} what="the grants and the policy">
      {({ grants, policy, config }) => (
        <>
          {config?.error && (
            <Notice tone="bad" title="The newest edit of the configuration is not in force">
              <p className="prose-text">{config.error}</p>
            </Notice>
          )}
          {config?.isSettling && (
            <Notice tone="neutral" title="The configuration has just been edited">
              What the edit restricts is in force. The rest follows once the file has settled, and runs wait until then.
            </Notice>
          )}
          {isOperator && <StrandedNotice />}
          <Section
            title={isOperator ? "Grants" : "Your grants"}
            lead="Each role includes those before it: viewer, requester, approver, admin."
          >
            <Grants grants={grants} />
          </Section>
          <Section title="Policy" lead="Nobody approves their own change, admins included.">
            <PolicyInForce policy={policy} />
          </Section>
          {config && (
            <p className="text-muted wrap-anywhere">
              {config.file ? (
                <>
                  These come from <code className="text-xs text-ink">{config.file}</code>, which is read again whenever
                  it changes.
                </>
              ) : (
                "These are the defaults. To change them, point COUNTERSIGN_CONFIG at a YAML file."
              )}
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

function Grants({ grants }: { grants: Grant[] }): ReactNode {
  if (grants.length === 0) {
    return (
      <Empty icon={Lock} title="You have no grants">
        Ask an admin to add you to a group that has one.
      </Empty>
    );
  }
  return (
    <Table label="Grants" stacked headings={[{ label: "Role" }, { label: "Given to" }, { label: "Where" }]}>
      {grants.map(({ role, users, groups, clusters, namespaces, logs }, index) => (
        <tr key={index}>
          <Cell className="wrap-normal">
            <span className="font-medium capitalize">{role}</span>
            {logs && <span className="text-muted"> with logs</span>}
          </Cell>
          <Cell>
            <GroupList groups={groups} />
            {users.join(", ")}
          </Cell>
          <Cell>
            {namespaces?.join(", ") ?? "Everything"}{" "}
            <span className="text-muted">on {clusters.includes("*") ? "every cluster" : clusters.join(", ")}</span>
          </Cell>
        </tr>
      ))}
    </Table>
  );
}
