import { useState, type ReactNode } from "react";
import type { Access } from "@/components/mutations/with-cluster";
import { useRequest } from "@/components/requests/use-request";
import { useUrlState } from "@/components/ui/use-url-state";
import { starters } from "@/lib/mutation/starters";
import type { RuleView } from "@/lib/wire/mutations";
import { ObjectEditor, RuleEditor } from "./editors";
import { Proposal } from "./proposal";
import { ProposeButton } from "./propose-button";
import { Results } from "./results";
import { StarterBar } from "./starter-bar";
import { useTrial, type RuleSource } from "./use-trial";

export function Playground({ access, opened }: { access: Access; opened?: RuleView }): ReactNode {
  const { cluster } = access;
  const [rule, setRule] = useState(opened?.yaml ?? starters[0]?.rule ?? "");
  const [object, setObject] = useState(starters[0]?.sample ?? "");
  const [source, setSource] = useState<RuleSource>("draft");
  const { check, outcome } = useTrial(access, source, { rule, object });

  // The proposal has an address, so that the browser's Back returns to the text. A reload has no text to propose.
  const url = useUrlState();
  const [proposed, setProposed] = useState(false);
  const proposing = proposed && url.get("step") === "propose";
  const request = useRequest(proposing ? { type: "mutation-rule-apply", cluster, rule } : undefined);
  function propose(): void {
    url.set({ step: undefined });
    history.pushState(null, "", url.hrefWith({ step: "propose" }));
    setProposed(true);
  }

  return (
    <>
      {proposing && <Proposal cluster={cluster} request={request} name={check.names[0]} opened={opened?.name} />}
      <div hidden={proposing} className="space-y-4">
        <div className="flex flex-wrap items-center gap-x-6 gap-y-3">
          {opened ? (
            <p className="min-w-0 text-muted wrap-anywhere">
              A draft of <span className="font-medium text-ink">{opened.name}</span>. Nothing here changes the cluster.
            </p>
          ) : (
            <StarterBar
              texts={{ rule, object }}
              inUse={source === "draft"}
              onChange={(texts) => {
                setRule(texts.rule);
                setObject(texts.object);
                setSource("draft");
              }}
            />
          )}
          <ProposeButton access={access} source={source} check={check} onPropose={propose} />
        </div>
        <div className="grid gap-4 lg:grid-cols-[3fr_2fr]">
          <RuleEditor {...{ access, check, source }} value={rule} onChange={setRule} onSourceChange={setSource} />
          <ObjectEditor access={access} outcome={outcome} value={object} onChange={setObject} />
        </div>
        <Results outcome={outcome} />
      </div>
    </>
  );
}
