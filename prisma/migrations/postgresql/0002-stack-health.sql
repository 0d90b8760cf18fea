-- AlterTable
ALTER TABLE "Stack" ADD COLUMN     "health" TEXT COLLATE "C",
ADD COLUMN     "healthDueAt" TIMESTAMP(3),
ADD COLUMN     "told" TEXT COLLATE "C";

-- CreateIndex
CREATE INDEX "Stack_healthDueAt_idx" ON "Stack"("healthDueAt");
