import { Boxes } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Access } from "@/components/mutations/with-cluster";
import { Button } from "@/components/ui/button";
import { Section } from "@/components/ui/card";
import { Segmented } from "@/components/ui/segmented";
import { starters } from "@/lib/mutation/starters";
import { ClusterRules } from "./cluster-rules";
import { EditorBox } from "./editor-box";
import { ObjectPicker } from "./object-picker";
import { describeResults } from "./results";
import type { DraftCheck, Outcome, RuleSource } from "./use-trial";

type Text = { access: Access; value: string; onChange: (value: string) => void };
type RuleProps = Text & { check: DraftCheck; source: RuleSource; onSourceChange: (source: RuleSource) => void };

const sources: { value: RuleSource; label: string }[] = [
  { value: "draft", label: "Draft" },
  { value: "cluster", label: "The cluster's rules" },
];

export function RuleEditor({ access, check, source, onSourceChange, ...text }: RuleProps): ReactNode {
  const starter = starters.find(({ rule }) => rule === text.value);
  return (
    <Section
      title="Rule"
      aside={<Segmented label="Rules to try" value={source} options={sources} onChange={onSourceChange} />}
    >
      {source === "cluster" ? (
        <ClusterRules access={access} />
      ) : (
        <EditorBox
          {...text}
          label="Rule"
          placeholder="Write a MutationRule, or pick one to start from."
          findings={check.findings}
          outdated={check.behind}
          status={starter?.description ?? (check.names.length > 0 ? "No faults." : "No rule yet.")}
        />
      )}
    </Section>
  );
}

export function ObjectEditor({ access, outcome, ...text }: Text & { outcome: Outcome }): ReactNode {
  const [picking, setPicking] = useState(false);
  return (
    <Section
      title="Object"
      aside={
        <Button size="small" onClick={() => setPicking(true)}>
          <Boxes className="size-3.5" /> Pick from the cluster
        </Button>
      }
    >
      <EditorBox
        {...text}
        label="Object"
        placeholder="Paste an object, or several."
        findings={outcome.findings}
        outdated={outcome.updating}
        status={outcome.results ? describeResults(outcome.results) : "Not tried yet."}
      />
      {picking && <ObjectPicker cluster={access.cluster} onPick={text.onChange} onClose={() => setPicking(false)} />}
    </Section>
  );
}
