-- AlterTable
ALTER TABLE "StackRevision" ADD COLUMN "deletedAt" DATETIME;
ALTER TABLE "StackRevision" ADD COLUMN "deletedById" TEXT;
ALTER TABLE "Change" ADD COLUMN "onFailure" TEXT NOT NULL DEFAULT 'stop';
ALTER TABLE "Change" ADD COLUMN "requests" TEXT;
ALTER TABLE "Change" ADD COLUMN "stage" INTEGER;
ALTER TABLE "Change" ADD COLUMN "betweenStages" BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE "Change" ADD COLUMN "paused" BOOLEAN NOT NULL DEFAULT false;

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_ChangeTarget" (
    "changeId" TEXT NOT NULL,
    "cluster" TEXT NOT NULL,
    "key" TEXT NOT NULL,

    PRIMARY KEY ("changeId", "cluster", "key"),
    CONSTRAINT "ChangeTarget_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);
INSERT INTO "new_ChangeTarget" ("changeId", "key", "cluster")
SELECT "changeId", "key", (SELECT "cluster" FROM "Change" WHERE "id" = "changeId") FROM "ChangeTarget";
DROP TABLE "ChangeTarget";
ALTER TABLE "new_ChangeTarget" RENAME TO "ChangeTarget";
CREATE TABLE "new_JournalEntry" (
    "changeId" TEXT NOT NULL,
    "runNumber" INTEGER NOT NULL,
    "taskId" TEXT NOT NULL,
    "cluster" TEXT NOT NULL,
    "stepId" TEXT,
    "state" TEXT NOT NULL,
    "message" TEXT,
    "sealedAttempt" TEXT,
    "uid" TEXT,
    "at" DATETIME NOT NULL,

    PRIMARY KEY ("changeId", "runNumber", "taskId"),
    CONSTRAINT "JournalEntry_changeId_fkey" FOREIGN KEY ("changeId") REFERENCES "Change" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);
INSERT INTO "new_JournalEntry" ("at", "changeId", "message", "runNumber", "sealedAttempt", "state", "stepId", "taskId", "uid", "cluster")
SELECT "at", "changeId", "message", "runNumber", "sealedAttempt", "state", "stepId", "taskId", "uid",
  (SELECT "cluster" FROM "Change" WHERE "id" = "changeId") FROM "JournalEntry";
DROP TABLE "JournalEntry";
ALTER TABLE "new_JournalEntry" RENAME TO "JournalEntry";
CREATE INDEX "JournalEntry_at_idx" ON "JournalEntry"("at");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

UPDATE "StackRevision" SET "deletedById" = (
  SELECT deletion."id" FROM "Stack" stack, "Change" deletion, "ChangeTarget" target
  WHERE stack."number" = "StackRevision"."stackNumber" AND deletion."cluster" = stack."cluster"
    AND deletion."type" = 'stack-delete' AND deletion."status" = 'succeeded'
    AND deletion."finishedAt" > "StackRevision"."createdAt"
    AND target."changeId" = deletion."id" AND target."key" = 'stack ' || stack."namespace" || '/' || stack."name"
  ORDER BY deletion."finishedAt" LIMIT 1
) WHERE "stackNumber" IN (
  SELECT stack."number" FROM "Change" deletion, "ChangeTarget" target, "Stack" stack
  WHERE deletion."type" = 'stack-delete' AND target."changeId" = deletion."id"
    AND target."key" = 'stack ' || stack."namespace" || '/' || stack."name"
);
UPDATE "StackRevision" SET "deletedAt" = (SELECT "finishedAt" FROM "Change" WHERE "id" = "StackRevision"."deletedById")
WHERE "deletedById" IS NOT NULL;
