import { useQuery } from "@tanstack/react-query";
import { createContext, use, type ReactNode } from "react";
import { request } from "@/components/api/request";
import type { Me } from "@/lib/wire/accounts";

const MeContext = createContext<Me | null>(null);

export function MeProvider({ me, children }: { me: Me; children: ReactNode }): ReactNode {
  // Groups and grants can change while a page is open.
  const { data } = useQuery({
    queryKey: ["me"],
    queryFn: () => request<Me>("/me"),
    initialData: me,
    staleTime: 30_000,
    refetchInterval: 60_000,
  });
  return <MeContext value={data}>{children}</MeContext>;
}

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error("useMe needs a MeProvider above it.");
  return me;
}
