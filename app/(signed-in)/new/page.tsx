import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewRequest } from "@/components/requests/new-request";

export const metadata: Metadata = { title: "New request" };

export default function NewRequestPage(): ReactNode {
  return <NewRequest />;
}
