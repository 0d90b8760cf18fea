import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NewServiceScreen } from "@/components/new-service/new-service";

export const metadata: Metadata = { title: "New service" };

export default function NewServicePage(): ReactNode {
  return <NewServiceScreen />;
}
