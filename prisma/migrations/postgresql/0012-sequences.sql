-- AlterTable
ALTER TABLE "Change" ADD COLUMN     "betweenStages" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "onFailure" TEXT COLLATE "C" NOT NULL DEFAULT 'stop',
ADD COLUMN     "paused" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "requests" TEXT COLLATE "C",
ADD COLUMN     "stage" INTEGER;

-- AlterTable
ALTER TABLE "ChangeTarget" ADD COLUMN "cluster" TEXT COLLATE "C";
UPDATE "ChangeTarget" SET "cluster" = "Change"."cluster" FROM "Change" WHERE "id" = "changeId";
ALTER TABLE "ChangeTarget" DROP CONSTRAINT "ChangeTarget_pkey",
ALTER COLUMN "cluster" SET NOT NULL,
ADD CONSTRAINT "ChangeTarget_pkey" PRIMARY KEY ("changeId", "cluster", "key");

-- AlterTable
ALTER TABLE "JournalEntry" ADD COLUMN "cluster" TEXT COLLATE "C";
UPDATE "JournalEntry" SET "cluster" = "Change"."cluster" FROM "Change" WHERE "id" = "changeId";
ALTER TABLE "JournalEntry" ALTER COLUMN "cluster" SET NOT NULL;

-- AlterTable
ALTER TABLE "StackRevision" ADD COLUMN     "deletedAt" TIMESTAMP(3),
ADD COLUMN     "deletedById" TEXT COLLATE "C";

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
