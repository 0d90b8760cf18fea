-- AlterTable
ALTER TABLE "Change" ADD COLUMN "revertDueAt" DATETIME;

-- CreateIndex
CREATE INDEX "Change_revertDueAt_idx" ON "Change"("revertDueAt");
