import { ApiClient } from "@/sandbox/api-client";
import type { Access } from "@/sandbox/kubeconfig";
import type { Log } from "@/sandbox/log";
import { follow, type Reconciler } from "./follow";
import { kubelet } from "./kubelet";
import { ingressController, loadBalancers } from "./load-balancers";
import { serveLogs, type KeyPair, type LogServer } from "./logs";
import { registerNodes } from "./nodes";
import type { Metadata } from "./objects";
import { provisioner, reclaimer, registerStorageClass, type CreateVolume } from "./storage";

/** Stands in for all that a cluster has beyond its control plane: nodes, kubelets, storage and load balancers. */
export class Simulation {
  private readonly client: ApiClient;
  private readonly stopping = new AbortController();
  private readonly loops: Promise<void>[] = [];
  private logServer: LogServer | undefined;

  constructor(
    access: Access,
    private readonly log: Log,
  ) {
    this.client = new ApiClient(access, "kubelet");
  }

  async startNodes(keyPair: KeyPair): Promise<void> {
    this.logServer = await serveLogs(this.client, keyPair);
    await registerNodes(this.client, this.logServer.port);
    this.run(kubelet(this.client));
  }

  /** What a cloud would provide, which a real node lacks too. */
  async startProviders(createVolume: CreateVolume): Promise<void> {
    const { client } = this;
    await registerStorageClass(client);
    this.run(provisioner(client, createVolume));
    this.run(reclaimer(client));
    this.run(loadBalancers(client));
    this.run(ingressController(client));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.logServer?.close();
    this.client.close();
    await Promise.all(this.loops);
  }

  private run<T extends { metadata: Metadata }>(reconciler: Reconciler<T>): void {
    this.loops.push(follow(reconciler, { client: this.client, log: this.log, signal: this.stopping.signal }));
  }
}
