import { useMutation } from "@tanstack/react-query";
import { ArrowRight, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { signInAsDemo } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { Avatar } from "@/components/ui/avatar";
import { ErrorNotice } from "@/components/ui/notice";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { DemoAccount } from "@/lib/wire/accounts";

export function DemoAccounts({ accounts, onSignedIn }: { accounts: DemoAccount[]; onSignedIn: () => void }): ReactNode {
  const hydrated = useHydrated();
  const signIn = useMutation({ mutationFn: (key: string) => valueOf(signInAsDemo(key)), onSuccess: onSignedIn });
  return (
    <div className="space-y-4">
      <ul aria-label="Demo accounts" className="divide-y overflow-clip rounded-lg border">
        {accounts.map(({ key, name, description }) => (
          <li key={key}>
            <button
              type="button"
              disabled={!hydrated || signIn.isPending}
              onClick={() => signIn.mutate(key)}
              className="flex w-full items-center gap-3 px-3 py-2.5 text-left -outline-offset-2 hover:bg-sunken"
            >
              <Avatar name={name} />
              <span className="flex-1">
                <span className="block font-medium">{name}</span>
                <span className="block text-xs text-muted">{description}</span>
              </span>
              {signIn.isPending && signIn.variables === key ? (
                <LoaderCircle className="animate-spin text-muted" />
              ) : (
                <ArrowRight className="text-muted" />
              )}
            </button>
          </li>
        ))}
      </ul>
      <ErrorNotice error={signIn.error} />
    </div>
  );
}
