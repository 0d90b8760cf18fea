import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AuditTrail } from "@/components/audit/audit-trail";

export const metadata: Metadata = { title: "Audit" };

export default function AuditPage(): ReactNode {
  return <AuditTrail />;
}
