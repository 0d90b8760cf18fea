"use client";

import { useEffect } from "react";
import { goToSignIn } from "@/components/api/request";

/** A layout cannot see the address that was asked for, and the browser can, so the redirect is made there. */
export function SendToSignIn(): null {
  useEffect(goToSignIn, []);
  return null;
}
