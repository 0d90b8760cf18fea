import { ApiClient } from "@/sandbox/api-client";
import type { Access } from "@/sandbox/kubeconfig";
import type { Log } from "@/sandbox/log";
import { follow } from "./follow";
import { kubelet } from "./kubelet";
import { ingressController, loadBalancers } from "./load-balancers";
import { serveLogs, type KeyPair, type LogServer } from "./logs";
import { registerNodes } from "./nodes";
import { provisioner, reclaimer, registerStorageClass } from "./storage";

/** Stands in for all that a cluster has beyond its control plane: nodes, kubelets, storage and load balancers. */
export class Simulation {
  private readonly client: ApiClient;
  private readonly stopping = new AbortController();
  private loops: Promise<void>[] = [];
  private logServer: LogServer | undefined;

  constructor(
    access: Access,
    private readonly log: Log,
  ) {
    this.client = new ApiClient(access, "kubelet");
  }

  async start(keyPair: KeyPair): Promise<void> {
    const { client, log } = this;
    this.logServer = await serveLogs(client, keyPair);
    await registerNodes(client, this.logServer.port);
    await registerStorageClass(client);
    const context = { client, log, signal: this.stopping.signal };
    this.loops = [
      follow(kubelet(client), context),
      follow(provisioner(client), context),
      follow(reclaimer(client), context),
      follow(loadBalancers(client), context),
      follow(ingressController(client), context),
    ];
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.logServer?.close();
    this.client.close();
    await Promise.all(this.loops);
  }
}
