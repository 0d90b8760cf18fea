-- CreateTable
CREATE TABLE "Change" (
    "number" SERIAL NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "version" INTEGER NOT NULL DEFAULT 0,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "type" TEXT COLLATE "C" NOT NULL,
    "title" TEXT COLLATE "C" NOT NULL,
    "cluster" TEXT COLLATE "C" NOT NULL,
    "status" TEXT COLLATE "C" NOT NULL,
    "statusDetail" TEXT COLLATE "C",
    "risk" TEXT COLLATE "C" NOT NULL,
    "digest" TEXT COLLATE "C" NOT NULL,
    "needsAdmin" BOOLEAN NOT NULL,
    "terms" TEXT COLLATE "C" NOT NULL,
    "breakGlass" TEXT COLLATE "C",
    "awaitsReview" BOOLEAN NOT NULL DEFAULT false,
    "reason" TEXT COLLATE "C" NOT NULL,
    "searchText" TEXT COLLATE "C" NOT NULL,
    "requesterId" TEXT COLLATE "C" NOT NULL,
    "onBehalfOfId" TEXT COLLATE "C",
    "signIn" TEXT COLLATE "C",
    "authors" TEXT COLLATE "C",
    "run" TEXT COLLATE "C" NOT NULL,
    "dueAt" TIMESTAMP(3),
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "cancelRequested" BOOLEAN NOT NULL DEFAULT false,
    "leaseId" TEXT COLLATE "C",
    "leaseUntil" TIMESTAMP(3),
    "finishedAt" TIMESTAMP(3),
    "health" TEXT COLLATE "C",
    "healthDetail" TEXT COLLATE "C",
    "healthCheckAt" TIMESTAMP(3),
    "healthyAt" TIMESTAMP(3),
    "idempotencyKey" TEXT COLLATE "C",
    "submissionDigest" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Change_pkey" PRIMARY KEY ("number")
);

-- CreateTable
CREATE TABLE "ChangePlace" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "cluster" TEXT COLLATE "C" NOT NULL,
    "namespace" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "ChangePlace_pkey" PRIMARY KEY ("changeId","cluster","namespace")
);

-- CreateTable
CREATE TABLE "ChangeKey" (
    "key" TEXT COLLATE "C" NOT NULL,
    "number" INTEGER NOT NULL,

    CONSTRAINT "ChangeKey_pkey" PRIMARY KEY ("key","number")
);

-- CreateTable
CREATE TABLE "WordEnding" (
    "ending" TEXT COLLATE "C" NOT NULL,
    "word" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "WordEnding_pkey" PRIMARY KEY ("ending","word")
);

-- CreateTable
CREATE TABLE "ChangeTarget" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "ChangeTarget_pkey" PRIMARY KEY ("changeId","key")
);

-- CreateTable
CREATE TABLE "ChangeDocument" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "kind" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "sealed" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "ChangeDocument_pkey" PRIMARY KEY ("changeId","kind","revision")
);

-- CreateTable
CREATE TABLE "Approval" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "approverId" TEXT COLLATE "C" NOT NULL,
    "standing" TEXT COLLATE "C" NOT NULL,
    "signIn" TEXT COLLATE "C",
    "digest" TEXT COLLATE "C" NOT NULL,
    "at" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Approval_pkey" PRIMARY KEY ("changeId","revision","approverId")
);

-- CreateTable
CREATE TABLE "StepRun" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "stepId" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "message" TEXT COLLATE "C",
    "sealedAttempt" TEXT COLLATE "C",
    "uid" TEXT COLLATE "C",
    "at" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "StepRun_pkey" PRIMARY KEY ("changeId","revision","stepId")
);

-- CreateTable
CREATE TABLE "Stack" (
    "number" SERIAL NOT NULL,
    "cluster" TEXT COLLATE "C" NOT NULL,
    "namespace" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "clusterIdentity" TEXT COLLATE "C" NOT NULL,
    "places" TEXT COLLATE "C" NOT NULL,
    "revision" INTEGER NOT NULL,
    "deleted" BOOLEAN NOT NULL,
    "lastChangeId" TEXT COLLATE "C" NOT NULL,
    "driftSummary" TEXT COLLATE "C",
    "sealedDrift" TEXT COLLATE "C",
    "driftDueAt" TIMESTAMP(3),

    CONSTRAINT "Stack_pkey" PRIMARY KEY ("number")
);

-- CreateTable
CREATE TABLE "StackObject" (
    "stackNumber" INTEGER NOT NULL,
    "key" TEXT COLLATE "C" NOT NULL,
    "target" TEXT COLLATE "C" NOT NULL,
    "uid" TEXT COLLATE "C",

    CONSTRAINT "StackObject_pkey" PRIMARY KEY ("stackNumber","key")
);

-- CreateTable
CREATE TABLE "StackRevision" (
    "stackNumber" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "changeId" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "objectCount" INTEGER NOT NULL,
    "source" TEXT COLLATE "C",
    "sealed" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "StackRevision_pkey" PRIMARY KEY ("stackNumber","number")
);

-- CreateTable
CREATE TABLE "TrackedRef" (
    "stack" TEXT COLLATE "C" NOT NULL,
    "settings" TEXT COLLATE "C" NOT NULL,
    "sealed" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "TrackedRef_pkey" PRIMARY KEY ("stack")
);

-- CreateTable
CREATE TABLE "Proposal" (
    "changeId" TEXT COLLATE "C" NOT NULL,
    "stack" TEXT COLLATE "C" NOT NULL,
    "commit" TEXT COLLATE "C" NOT NULL,
    "contents" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Proposal_pkey" PRIMARY KEY ("changeId")
);

-- CreateTable
CREATE TABLE "AuditEntry" (
    "seq" INTEGER NOT NULL,
    "at" TIMESTAMP(3) NOT NULL,
    "action" TEXT COLLATE "C" NOT NULL,
    "actorId" TEXT COLLATE "C",
    "actorName" TEXT COLLATE "C",
    "actorEmail" TEXT COLLATE "C",
    "changeId" TEXT COLLATE "C",
    "details" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "AuditEntry_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "OutboxMessage" (
    "number" SERIAL NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "state" TEXT COLLATE "C" NOT NULL,
    "receiver" TEXT COLLATE "C",
    "type" TEXT COLLATE "C" NOT NULL,
    "changeId" TEXT COLLATE "C",
    "message" TEXT COLLATE "C" NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "dueAt" TIMESTAMP(3) NOT NULL,
    "heldUntil" TIMESTAMP(3),
    "attemptedAt" TIMESTAMP(3),
    "error" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "OutboxMessage_pkey" PRIMARY KEY ("number")
);

-- CreateTable
CREATE TABLE "Fact" (
    "name" TEXT COLLATE "C" NOT NULL,
    "value" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Fact_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "RateCount" (
    "key" TEXT COLLATE "C" NOT NULL,
    "count" INTEGER NOT NULL,
    "endsAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "RateCount_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Token" (
    "id" TEXT COLLATE "C" NOT NULL,
    "hash" TEXT COLLATE "C" NOT NULL,
    "userId" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "start" TEXT COLLATE "C" NOT NULL,
    "handovers" TEXT COLLATE "C" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "lastUsedAt" TIMESTAMP(3),

    CONSTRAINT "Token_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT COLLATE "C" NOT NULL,
    "tokenHash" TEXT COLLATE "C" NOT NULL,
    "email" TEXT COLLATE "C",
    "groups" TEXT COLLATE "C" NOT NULL,
    "issuerId" TEXT COLLATE "C",
    "handovers" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "purpose" TEXT COLLATE "C" NOT NULL DEFAULT 'password',
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Invitation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT COLLATE "C" NOT NULL,
    "name" TEXT COLLATE "C" NOT NULL,
    "email" TEXT COLLATE "C" NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT COLLATE "C",
    "groups" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "disabled" BOOLEAN NOT NULL DEFAULT false,
    "isService" BOOLEAN NOT NULL DEFAULT false,
    "handovers" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "ssoIssuer" TEXT COLLATE "C",
    "ssoSubject" TEXT COLLATE "C",
    "ssoGroups" TEXT COLLATE "C" NOT NULL DEFAULT '[]',
    "ssoAt" TIMESTAMP(3),
    "linkedAt" TIMESTAMP(3),
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT COLLATE "C" NOT NULL,
    "token" TEXT COLLATE "C" NOT NULL,
    "userId" TEXT COLLATE "C" NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "ipAddress" TEXT COLLATE "C",
    "userAgent" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT COLLATE "C" NOT NULL,
    "accountId" TEXT COLLATE "C" NOT NULL,
    "providerId" TEXT COLLATE "C" NOT NULL,
    "userId" TEXT COLLATE "C" NOT NULL,
    "accessToken" TEXT COLLATE "C",
    "refreshToken" TEXT COLLATE "C",
    "idToken" TEXT COLLATE "C",
    "accessTokenExpiresAt" TIMESTAMP(3),
    "refreshTokenExpiresAt" TIMESTAMP(3),
    "scope" TEXT COLLATE "C",
    "password" TEXT COLLATE "C",
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Account_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT COLLATE "C" NOT NULL,
    "identifier" TEXT COLLATE "C" NOT NULL,
    "value" TEXT COLLATE "C" NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Verification_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Change_id_key" ON "Change"("id");

-- CreateIndex
CREATE INDEX "Change_status_number_idx" ON "Change"("status", "number");

-- CreateIndex
CREATE INDEX "Change_requesterId_number_idx" ON "Change"("requesterId", "number");

-- CreateIndex
CREATE INDEX "Change_onBehalfOfId_number_idx" ON "Change"("onBehalfOfId", "number");

-- CreateIndex
CREATE INDEX "Change_healthCheckAt_idx" ON "Change"("healthCheckAt");

-- CreateIndex
CREATE INDEX "Change_awaitsReview_number_idx" ON "Change"("awaitsReview", "number");

-- CreateIndex
CREATE UNIQUE INDEX "Change_requesterId_idempotencyKey_key" ON "Change"("requesterId", "idempotencyKey");

-- CreateIndex
CREATE INDEX "StepRun_at_idx" ON "StepRun"("at");

-- CreateIndex
CREATE INDEX "Stack_driftDueAt_idx" ON "Stack"("driftDueAt");

-- CreateIndex
CREATE UNIQUE INDEX "Stack_cluster_namespace_name_key" ON "Stack"("cluster", "namespace", "name");

-- CreateIndex
CREATE INDEX "Proposal_stack_commit_idx" ON "Proposal"("stack", "commit");

-- CreateIndex
CREATE INDEX "AuditEntry_changeId_seq_idx" ON "AuditEntry"("changeId", "seq");

-- CreateIndex
CREATE INDEX "AuditEntry_changeId_action_seq_idx" ON "AuditEntry"("changeId", "action", "seq");

-- CreateIndex
CREATE INDEX "AuditEntry_action_seq_idx" ON "AuditEntry"("action", "seq");

-- CreateIndex
CREATE INDEX "AuditEntry_actorEmail_seq_idx" ON "AuditEntry"("actorEmail", "seq");

-- CreateIndex
CREATE INDEX "AuditEntry_actorId_changeId_seq_idx" ON "AuditEntry"("actorId", "changeId", "seq");

-- CreateIndex
CREATE INDEX "AuditEntry_at_idx" ON "AuditEntry"("at");

-- CreateIndex
CREATE UNIQUE INDEX "OutboxMessage_id_key" ON "OutboxMessage"("id");

-- CreateIndex
CREATE INDEX "OutboxMessage_state_receiver_number_idx" ON "OutboxMessage"("state", "receiver", "number");

-- CreateIndex
CREATE INDEX "OutboxMessage_receiver_attemptedAt_idx" ON "OutboxMessage"("receiver", "attemptedAt");

-- CreateIndex
CREATE INDEX "RateCount_endsAt_idx" ON "RateCount"("endsAt");

-- CreateIndex
CREATE UNIQUE INDEX "Token_hash_key" ON "Token"("hash");

-- CreateIndex
CREATE INDEX "Token_userId_idx" ON "Token"("userId");

-- CreateIndex
CREATE UNIQUE INDEX "Invitation_tokenHash_key" ON "Invitation"("tokenHash");

-- CreateIndex
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");

-- CreateIndex
CREATE UNIQUE INDEX "User_ssoIssuer_ssoSubject_key" ON "User"("ssoIssuer", "ssoSubject");

-- CreateIndex
CREATE UNIQUE INDEX "Session_token_key" ON "Session"("token");

-- CreateIndex
CREATE INDEX "Session_userId_idx" ON "Session"("userId");

-- CreateIndex
CREATE INDEX "Account_userId_idx" ON "Account"("userId");

-- CreateIndex
CREATE INDEX "Verification_identifier_idx" ON "Verification"("identifier");

-- AddForeignKey
ALTER TABLE "Change" ADD CONSTRAINT "Change_requesterId_fkey" FOREIGN KEY ("requesterId") REFERENCES "User"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Change" ADD CONSTRAINT "Change_onBehalfOfId_fkey" FOREIGN KEY ("onBehalfOfId") REFERENCES "User"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ChangePlace" ADD CONSTRAINT "ChangePlace_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ChangeTarget" ADD CONSTRAINT "ChangeTarget_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ChangeDocument" ADD CONSTRAINT "ChangeDocument_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Approval" ADD CONSTRAINT "Approval_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Approval" ADD CONSTRAINT "Approval_approverId_fkey" FOREIGN KEY ("approverId") REFERENCES "User"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "StepRun" ADD CONSTRAINT "StepRun_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Stack" ADD CONSTRAINT "Stack_lastChangeId_fkey" FOREIGN KEY ("lastChangeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "StackObject" ADD CONSTRAINT "StackObject_stackNumber_fkey" FOREIGN KEY ("stackNumber") REFERENCES "Stack"("number") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "StackRevision" ADD CONSTRAINT "StackRevision_stackNumber_fkey" FOREIGN KEY ("stackNumber") REFERENCES "Stack"("number") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "StackRevision" ADD CONSTRAINT "StackRevision_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Proposal" ADD CONSTRAINT "Proposal_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AuditEntry" ADD CONSTRAINT "AuditEntry_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Token" ADD CONSTRAINT "Token_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Account" ADD CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;
