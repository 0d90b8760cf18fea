import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ClusterBrowser } from "@/components/cluster/cluster-browser";

export const metadata: Metadata = { title: "Cluster" };

export default function ClusterPage(): ReactNode {
  return <ClusterBrowser />;
}
