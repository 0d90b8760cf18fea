import type { ReactNode } from "react";
import { resetUser, unlinkUser } from "@/app/actions/accounts";
import { valueOf } from "@/components/api/request";
import { ConfirmButton } from "@/components/ui/confirm-button";
import type { ResetLink, UserView } from "@/lib/wire/accounts";

type Props = {
  user: UserView;
  passwords: boolean;
  /** What has been changed in the form around the buttons. It is saved with either of them. */
  edit: () => unknown;
  onDone: (link?: ResetLink) => Promise<void>;
};

export function ResetButtons({ user: { email, sso }, passwords, edit, onDone }: Props): ReactNode {
  if (!passwords && !sso) return null;
  return (
    <div className="flex flex-wrap items-center gap-2 border-t pt-3">
      <p className="flex-1 text-muted">Locked out, or in the wrong hands?</p>
      {passwords && (
        <ConfirmButton
          label="Reset"
          subject={email}
          consequence={`Their ${sso ? "link to single sign-on" : "password"}, sessions and tokens end now. You get a link on which they choose a new password. Changes that you both act on will say so. Your edits in the form are saved too.`}
          onConfirm={() => valueOf(resetUser(edit())).then(onDone)}
        />
      )}
      {sso && (
        <ConfirmButton
          label="Unlink"
          subject={email}
          consequence="Their sessions and tokens end now. Whoever next signs in at the provider with this email gets the account. Your edits in the form are saved too."
          onConfirm={() => valueOf(unlinkUser(edit())).then(() => onDone())}
        />
      )}
    </div>
  );
}
