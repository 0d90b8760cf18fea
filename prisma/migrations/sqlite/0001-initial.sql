-- CreateTable
CREATE TABLE "Change" (
    "number" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "version" INTEGER NOT NULL DEFAULT 0,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "type" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "cluster" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "statusDetail" TEXT,
    "risk" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "needsAdmin" BOOLEAN NOT NULL,
    "terms" TEXT NOT NULL,
    "breakGlass" TEXT,
    "awaitsReview" BOOLEAN NOT NULL DEFAULT false,
    "reason" TEXT NOT NULL,
    "searchText" TEXT NOT NULL,
    "requesterId" TEXT NOT NULL,
    "onBehalfOfId" TEXT,
    "signIn" TEXT,
    "authors" TEXT,
    "run" TEXT NOT NULL,
    "dueAt" DATETIME,
    "expiresAt" DATETIME NOT NULL,
    "cancelRequested" BOOLEAN NOT NULL DEFAULT false,
    "leaseId" TEXT,
    "leaseUntil" DATETIME,
    "finishedAt" DATETIME,
    "health" TEXT,
    "healthDetail" TEXT,
    "healthCheckAt" DATETIME,
    "healthyAt" DATETIME,
    "idempotencyKey" TEXT,
    "submissionDigest" TEXT,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Change_requesterId_fkey" FOREIGN KEY ("requesterId") REFERENCES "User" ("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "Change_onBehalfOfId_fkey" FOREIGN KEY ("onBehalfOfId") REFERENCES "User" ("id") ON DELETE SET NULL ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ChangePlace" (
    "changeId" TEXT NOT NULL,
    "cluster" TEXT NOT NULL,
    "namespace" TEXT NOT NULL,

    PRIMARY KEY ("changeId", "cluster", "namespace"),
    CONSTRAINT "ChangePlace_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ChangeKey" (
    "key" TEXT NOT NULL,
    "number" INTEGER NOT NULL,

    PRIMARY KEY ("key", "number")
);

-- CreateTable
CREATE TABLE "WordEnding" (
    "ending" TEXT NOT NULL,
    "word" TEXT NOT NULL,

    PRIMARY KEY ("ending", "word")
);

-- CreateTable
CREATE TABLE "ChangeTarget" (
    "changeId" TEXT NOT NULL,
    "key" TEXT NOT NULL,

    PRIMARY KEY ("changeId", "key"),
    CONSTRAINT "ChangeTarget_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ChangeDocument" (
    "changeId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "sealed" TEXT NOT NULL,

    PRIMARY KEY ("changeId", "kind", "revision"),
    CONSTRAINT "ChangeDocument_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Approval" (
    "changeId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "approverId" TEXT NOT NULL,
    "standing" TEXT NOT NULL,
    "signIn" TEXT,
    "digest" TEXT NOT NULL,
    "at" DATETIME NOT NULL,

    PRIMARY KEY ("changeId", "revision", "approverId"),
    CONSTRAINT "Approval_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "Approval_approverId_fkey" FOREIGN KEY ("approverId") REFERENCES "User" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "StepRun" (
    "changeId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "stepId" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "message" TEXT,
    "sealedAttempt" TEXT,
    "uid" TEXT,
    "at" DATETIME NOT NULL,

    PRIMARY KEY ("changeId", "revision", "stepId"),
    CONSTRAINT "StepRun_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Stack" (
    "number" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "cluster" TEXT NOT NULL,
    "namespace" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "clusterIdentity" TEXT NOT NULL,
    "places" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "deleted" BOOLEAN NOT NULL,
    "lastChangeId" TEXT NOT NULL,
    "driftSummary" TEXT,
    "sealedDrift" TEXT,
    "driftDueAt" DATETIME,
    CONSTRAINT "Stack_lastChangeId_fkey" FOREIGN KEY ("lastChangeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "StackObject" (
    "stackNumber" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "uid" TEXT,

    PRIMARY KEY ("stackNumber", "key"),
    CONSTRAINT "StackObject_stackNumber_fkey" FOREIGN KEY ("stackNumber") REFERENCES "Stack" ("number") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "StackRevision" (
    "stackNumber" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "changeId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "objectCount" INTEGER NOT NULL,
    "source" TEXT,
    "sealed" TEXT NOT NULL,

    PRIMARY KEY ("stackNumber", "number"),
    CONSTRAINT "StackRevision_stackNumber_fkey" FOREIGN KEY ("stackNumber") REFERENCES "Stack" ("number") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "StackRevision_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "TrackedRef" (
    "stack" TEXT NOT NULL PRIMARY KEY,
    "settings" TEXT NOT NULL,
    "sealed" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Proposal" (
    "changeId" TEXT NOT NULL PRIMARY KEY,
    "stack" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "contents" TEXT NOT NULL,
    CONSTRAINT "Proposal_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "AuditEntry" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "at" DATETIME NOT NULL,
    "action" TEXT NOT NULL,
    "actorId" TEXT,
    "actorName" TEXT,
    "actorEmail" TEXT,
    "changeId" TEXT,
    "details" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    CONSTRAINT "AuditEntry_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE SET NULL ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "OutboxMessage" (
    "number" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "receiver" TEXT,
    "type" TEXT NOT NULL,
    "changeId" TEXT,
    "message" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "dueAt" DATETIME NOT NULL,
    "heldUntil" DATETIME,
    "attemptedAt" DATETIME,
    "error" TEXT,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Fact" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "RateCount" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL,
    "endsAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Token" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "start" TEXT NOT NULL,
    "handovers" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "lastUsedAt" DATETIME,
    CONSTRAINT "Token_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "tokenHash" TEXT NOT NULL,
    "email" TEXT,
    "groups" TEXT NOT NULL,
    "issuerId" TEXT,
    "handovers" TEXT NOT NULL DEFAULT '[]',
    "purpose" TEXT NOT NULL DEFAULT 'password',
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "User" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "groups" TEXT NOT NULL DEFAULT '[]',
    "disabled" BOOLEAN NOT NULL DEFAULT false,
    "isService" BOOLEAN NOT NULL DEFAULT false,
    "handovers" TEXT NOT NULL DEFAULT '[]',
    "ssoIssuer" TEXT,
    "ssoSubject" TEXT,
    "ssoGroups" TEXT NOT NULL DEFAULT '[]',
    "ssoAt" DATETIME,
    "linkedAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "userId" TEXT NOT NULL,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" DATETIME,
    "refreshTokenExpiresAt" DATETIME,
    "scope" TEXT,
    "password" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL,
    CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL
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
