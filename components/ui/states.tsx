import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import { Notice } from "./notice";

export function Loading({ what, rows = 3 }: { what: string; rows?: number }): ReactNode {
  return (
    <div role="status" aria-busy className="animate-pulse divide-y rounded-lg border">
      <span className="sr-only">Loading {what}</span>
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="space-y-2 px-4 py-3.5">
          <div className="h-3 rounded bg-hover" style={{ width: `${48 - (row % 3) * 9}%` }} />
          <div className="h-2.5 w-1/5 rounded bg-sunken" />
        </div>
      ))}
    </div>
  );
}

type EmptyProps = { icon: LucideIcon; title: string; action?: ReactNode; children?: ReactNode };

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="flex flex-col items-center rounded-lg border border-dashed px-6 py-12 text-center">
      <span className="mb-3 rounded-full bg-sunken p-2.5 text-muted">
        <Icon className="size-5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <p className="mt-0.5 max-w-md text-muted">{children}</p>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

type LoadedProps<Data> = {
  query: { data: Data | undefined; error: Error | null; isFetching: boolean; refetch: () => unknown };
  /** Completes "Loading …" and "Could not load …". */
  what: string;
  rows?: number;
  children: (data: Data) => ReactNode;
};

/** The loading and error states of a query. When a refresh fails, what was loaded stays on screen. */
export function Loaded<Data>({ query, what, rows, children }: LoadedProps<Data>): ReactNode {
  const { data, error } = query;
  const retry = (
    <Button size="small" busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      {error && (
        <Notice tone="bad" title={`Could not ${data === undefined ? "load" : "refresh"} ${what}`} action={retry}>
          {error.message}
        </Notice>
      )}
      {data === undefined ? !error && <Loading what={what} rows={rows} /> : children(data)}
    </>
  );
}

export function LoadMore({ query }: { query: UseInfiniteQueryResult<unknown> }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="flex justify-center">
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        Load more
      </Button>
    </div>
  );
}
