import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { isMutationAction } from "@/components/mutations/mutation-actions";
import { MutationRequest } from "@/components/mutations/mutation-request";

export const metadata: Metadata = { title: "Change mutations" };

export default async function MutationRequestPage({
  params,
}: {
  params: Promise<{ action: string }>;
}): Promise<ReactNode> {
  const { action } = await params;
  return isMutationAction(action) ? <MutationRequest action={action} /> : notFound();
}
