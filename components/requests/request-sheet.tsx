import type { ReactNode } from "react";
import type { FindingActions } from "@/components/plans/findings";
import { PreviewPane } from "./preview-pane";
import { SubmitFields } from "./submit-fields";
import type { Request } from "./use-request";

type Props = {
  cluster: string;
  request: Request;
  head: ReactNode;
  wide?: boolean;
  actions?: FindingActions;
  children?: ReactNode;
};

/** A request's fields and reason, with the preview beside them. */
export function RequestSheet({ cluster, request, head, wide, actions, children }: Props): ReactNode {
  return (
    <form
      noValidate
      onSubmit={request.onSubmit}
      className={`grid gap-x-8 gap-y-4 lg:grid-rows-[auto_auto_1fr] ${wide ? "lg:grid-cols-2" : "lg:grid-cols-[22rem_minmax(0,1fr)]"}`}
    >
      <div className="min-w-0 border-b pb-4 lg:col-span-2">{head}</div>
      {children && <div className="min-w-0 space-y-4">{children}</div>}
      <div className="min-w-0 lg:col-start-2 lg:row-span-2 lg:row-start-2">
        <PreviewPane cluster={cluster} preview={request.preview} actions={actions} />
      </div>
      <SubmitFields request={request} />
    </form>
  );
}
