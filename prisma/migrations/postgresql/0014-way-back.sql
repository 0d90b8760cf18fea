-- AlterTable
ALTER TABLE "Change" ADD COLUMN     "revertDueAt" TIMESTAMP(3);

-- CreateIndex
CREATE INDEX "Change_revertDueAt_idx" ON "Change"("revertDueAt");
